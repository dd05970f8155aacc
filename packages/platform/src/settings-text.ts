import {
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";

/** Far more than settings need, and far less than the stack holds. */
const MAX_DEPTH = 200;

export const lineAt = (text: string, offset: number) => text.slice(0, offset).split(/\r\n|\r|\n/).length;

/** UTF-8 or UTF-16, without its byte-order mark. */
export function decodeSettings(bytes: Buffer): string {
  const bigEndian = (bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1] !== 0);
  const littleEndian = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] !== 0 && bytes[1] === 0);
  const encoding = bigEndian ? "utf-16be" : littleEndian ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    const lossy = new TextDecoder(encoding).decode(bytes);
    const line = lineAt(lossy, lossy.indexOf("\ufffd"));
    throw new Error(`line ${line}: it is neither UTF-8 nor UTF-16 text. Save it as UTF-8`, { cause: error });
  }
}

/** A key that stands twice: JSON would keep the last and silently drop the other. */
function repeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = node.type === "object" ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    seen.add(key?.value);
    const deeper = repeatedKey(child);
    if (deeper) return deeper;
  }
  return undefined;
}

function requireShallow(text: string): void {
  let depth = 0;
  const enter = (offset: number) => {
    if (++depth > MAX_DEPTH) throw new Error(`line ${lineAt(text, offset)}: it is nested too deeply`);
  };
  const leave = () => (depth -= 1);
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

const TWICE = "write each \\ twice";
const ESCAPES: Record<string, string> = {
  "\b": "\\b as a backspace",
  "\f": "\\f as a form feed",
  "\n": "\\n as a line break",
  "\r": "\\r as a carriage return",
  "\t": "\\t as a tab",
};

/** `C:\Users` is no JSON, but `C:\tools` is. Says so, to follow the name of a value that holds such a character. */
export function strayEscape(value: string): string | undefined {
  const read = ESCAPES[/[\b\f\n\r\t]/.exec(value)?.[0] ?? ""];
  return read && `holds a control character, since JSON reads ${read}: ${TWICE}`;
}

/** What people type or paste in place of JSON, by how the faulty word begins. */
const HINTS: [RegExp, string][] = [
  [/^['‘’“”„]/, 'only straight double quotes (") will do'],
  [/^```/, "remove the ``` lines around the JSON"],
  [/^(NaN|-?Infin)/, "JSON has no NaN or Infinity"],
  [/^#/, "a comment begins with //"],
  [/^[^\S \t\r\n]|^\u200b/, "there is an invisible character, such as a no-break space"],
  [/^[，：]/, "a comma or colon is full-width"],
  [/^(True|False|TRUE|FALSE|None)\b/, "true, false and null are written in lower case"],
];

function causeOf({ error, offset }: ParseError, text: string): string {
  const name = printParseErrorCode(error);
  const hint = /^Invalid(EscapeCharacter|Unicode)$/.test(name)
    ? TWICE
    : HINTS.find(([start]) => start.test(text.slice(offset, offset + 6)))?.[1];
  return name.replace(/(?<=.)[A-Z]/g, " $&").toLowerCase() + (hint === undefined ? "" : `: ${hint}`);
}

export interface SettingsText {
  value: unknown;
  /** The line of the key or item at `path`. For one that is missing, that of the nearest above it. */
  lineOf(path: readonly PropertyKey[]): number;
}

function offsetOf(node: Node, [step, ...rest]: readonly PropertyKey[], found = node.offset): number {
  const entry =
    node.type === "array"
      ? node.children?.[Number(step)]
      : node.children?.find((property) => property.children?.[0]?.value === step);
  const inner = node.type === "array" ? entry : entry?.children?.[1];
  return entry && inner ? offsetOf(inner, rest, entry.offset) : found;
}

/**
 * Reads JSON as editors save it: with a byte-order mark, in UTF-16, with comments or trailing commas.
 * An error gives the line and the cause, and never quotes a value, which may be a secret.
 */
export function readSettings(bytes: Buffer): SettingsText {
  const text = decodeSettings(bytes);
  const errors: ParseError[] = [];
  requireShallow(text);
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const refuse = (offset: number, cause: string) => new Error(`line ${lineAt(text, offset)}: ${cause}`);
  if (!tree) throw refuse(0, "it holds no JSON");
  if (errors[0]) throw refuse(errors[0].offset, causeOf(errors[0], text));
  const repeated = repeatedKey(tree);
  if (repeated) throw refuse(repeated.offset, `the key ${String(repeated.value)} stands twice`);
  return { value: getNodeValue(tree), lineOf: (path) => lineAt(text, offsetOf(tree, path)) };
}

export const parseSettings = (bytes: Buffer): unknown => readSettings(bytes).value;
