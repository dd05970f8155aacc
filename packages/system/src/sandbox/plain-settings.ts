// An editor's settings that can run nothing, whoever wrote them.
import { isRecord } from "@tool-host/core";
import { parseSettings } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import type { Part } from "./contents.ts";

/**
 * How text looks and is saved, and which files are listed. Nothing here names a program, a file to load, a formatter or
 * an action, and nothing turns one on: with `editor.formatOnSave`, a formatter would run the project's own code.
 */
const PLAIN_KEYS = new RegExp(
  `^(${[
    "editor\\.(tabSize|indentSize|insertSpaces|detectIndentation|rulers|wordWrap|wordWrapColumn|lineNumbers|lineHeight)",
    "editor\\.(fontSize|fontWeight|fontLigatures|renderWhitespace|renderLineHighlight|cursorStyle|trimAutoWhitespace)",
    "editor\\.(minimap|stickyScroll|bracketPairColorization)\\.enabled|editor\\.guides\\.(indentation|bracketPairs)",
    "files\\.(eol|insertFinalNewline|trimFinalNewlines|trimTrailingWhitespace|exclude|watcherExclude)",
    "search\\.(exclude|useIgnoreFiles)|explorer\\.(compactFolders|sortOrder)|window\\.zoomLevel",
    "workbench\\.(colorTheme|iconTheme|colorCustomizations)|cSpell\\.(words|ignoreWords|language)",
  ].join("|")})$`,
);
/** Settings for some languages only, such as `[javascript][typescript]`. */
const FOR_LANGUAGES = /^(\[[\w+#.-]+\])+$/;

function arePlain(settings: unknown): boolean {
  if (!isRecord(settings)) return false;
  return Object.entries(settings).every(([key, value]) =>
    FOR_LANGUAGES.test(key) ? arePlain(value) : PLAIN_KEYS.test(key),
  );
}

export function isPlainSettings(path: string, [part]: Part[]): boolean {
  if (!path.endsWith("/.vscode/settings.json") || part?.kind !== "file") return false;
  const text = part.bytes.toString().replace(/^\uFEFF/, "");
  // Parsers disagree on where these end a comment.
  if (/[\u2028\u2029\u0085\uFFFD\0]/.test(text)) return false;
  return text.trim() === "" || arePlain(orUndefined(() => parseSettings(part.bytes)));
}
