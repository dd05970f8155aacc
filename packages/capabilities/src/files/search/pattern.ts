/** Whether `pattern` has a character beyond ASCII, or an escape that can stand for one. */
export const reachesBeyondAscii = (pattern: string) => /[^\0-\x7f]|\\[pPuUx]/.test(pattern);

/** Replaces each `atom` of `pattern`. Escapes, and all that may be inside a class, are left alone. */
function rewritten(pattern: string, atom: RegExp, replace: (found: string) => string): string {
  const parts = new RegExp(String.raw`\\.|\[.*\]|(${atom.source})`, "gsu");
  return pattern.replace(parts, (part, found?: string) => (found === undefined ? part : replace(found)));
}

/** The bytes of a character beyond ASCII, in any legacy encoding. */
const LEGACY_CHARACTER = String.raw`(?-u:[\x80-\xff][\x30-\xff]{0,3})`;
const ESCAPE_CLASS_OR_DOT = /\\b\{[a-z-]+\}|\\.|\[\^?\]?(?:\\.|\[:\^?[a-z]+:\]|[^\\\]])*\]|\./gs;

/**
 * A pattern that also matches the raw bytes of any legacy text that the ASCII `pattern` matches, and some others.
 * Undefined if it has what is not worth parsing here: a class in a class, or flags that change how it is read.
 */
export function alsoInLegacyBytes(pattern: string): string | undefined {
  if (reachesBeyondAscii(pattern) || /\(\?[\w-]*[xu]/.test(pattern)) return undefined;
  const parts = pattern.match(ESCAPE_CLASS_OR_DOT) ?? [];
  if (parts.some((part) => /^\[.*(?<!\\)\[(?!:)/s.test(part))) return undefined;
  return pattern.replace(ESCAPE_CLASS_OR_DOT, (part) => {
    // The second byte of a character may look like a letter.
    if (/^\\[bB<>]/.test(part)) return "(?:)";
    return /^\.|^\[.*\^|\\[wWsSdD]/s.test(part) ? `(?:${part}|${LEGACY_CHARACTER})` : part;
  });
}

/** ripgrep's walk refuses to look for a NUL. It need not, since it hands over every file that has one. */
export function withoutNul(pattern: string): string {
  return pattern.replace(/(\\x00|\\u0000|\\[xu]\{0+\})|\\./gs, (part, nul?: string) =>
    nul ? "\\x01" : part,
  );
}

/** Lets an accent match whether it is stored with its letter or after it. */
export function inEitherForm(pattern: string): string {
  return rewritten(pattern, /\p{L}\p{M}*/u, (letter) => {
    const forms = new Set([letter, letter.normalize("NFC"), letter.normalize("NFD")]);
    return forms.size === 1 ? letter : `(?:${[...forms].join("|")})`;
  });
}
