import { endianness } from "node:os";

export type LineEnding = "\n" | "\r\n" | "\r";

const [LF, CR] = [10, 13];
/** `replace` takes dozens of bytes of heap for each match, so a longer text is rewritten outside the heap. */
const LONG_CHARACTERS = 100_000;

export function occurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

/** The ending that most lines of `text` have. A lone CR ends lines only where there is no LF at all. */
export function usualEnding(text: string): LineEnding | undefined {
  if (!text.includes("\n")) return text.includes("\r") ? "\r" : undefined;
  const crlf = occurrences(text, "\r\n");
  return crlf > 0 && crlf * 2 >= occurrences(text, "\n") ? "\r\n" : "\n";
}

/** The character that ends each line of `text`, whatever stands before it. */
export function breakOf(text: string): "\n" | "\r" {
  return !text.includes("\n") && text.includes("\r") ? "\r" : "\n";
}

export function withEnding(text: string, ending: LineEnding): string {
  if (text.length < LONG_CHARACTERS) return text.replace(/\r?\n/g, ending);
  const units = new Uint16Array(2 * text.length);
  let length = 0;
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit === CR && text.charCodeAt(at + 1) === LF) continue;
    if (unit === LF && ending === "\r\n") units[length++] = CR;
    units[length++] = unit === LF && ending === "\r" ? CR : unit;
  }
  const bytes = Buffer.from(units.buffer, 0, 2 * length);
  return (endianness() === "BE" ? bytes.swap16() : bytes).toString("utf16le");
}

/** The lines of `text`, without their endings. */
export function linesOf(text: string, lineBreak = breakOf(text)): string[] {
  const lines = text.split(lineBreak === "\n" && text.includes("\r") ? /\r?\n/ : lineBreak);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** The two texts with LF for an ending that the file has throughout, and keeps. */
export function withPlainEndings(texts: [string, string]): string[] {
  const ending = breakOf(texts[0]) === "\r" ? "\r" : "\r\n";
  const isKept =
    texts[0].includes(ending) && texts.every((text) => !text.replaceAll(ending, "").includes("\n"));
  return isKept ? texts.map((text) => text.replaceAll(ending, "\n")) : texts;
}

/** All of `text` as lines of a diff. */
export function signedLines(sign: "+" | "-", text: string): string[] {
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  return lines.map((line) => sign + line);
}
