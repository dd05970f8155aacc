import { ToolHostError, visible } from "@tool-host/protocol";
import type { Located } from "./paths/locate.ts";

export const LINE_CHARS = 2000;

/** `path` for messages, where a line break in a name must not start a line. `data` takes the name as it is. */
export const printable = (path: Located): Located => ({ ...path, shown: visible(path.shown) });

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** `text` from `start` to `end`, less any character that the cut would halve. */
export function sliceWhole(text: string, start: number, end: number): string {
  return text.slice(start, end).replace(/^[\uDC00-\uDFFF]|[\uD800-\uDBFF]$/g, "");
}

export function clipped(line: string, most: number): string {
  if (line.length <= most) return line;
  const kept = sliceWhole(line, 0, most);
  return `${kept}… [${line.length - kept.length} more characters]`;
}

/** Lines under their numbers, the first being `first`, and each cut at `most` characters. */
export function numbered(lines: readonly string[], first: number, most = LINE_CHARS): string[] {
  return lines.map((line, index) => `${first + index}\t${clipped(line, most)}`);
}

/** A result's text: its body, then each note in brackets so that none is taken for a line of a file. */
export function withNotes(body: string, notes: readonly (string | false)[]): string {
  return [body, ...notes.map((note) => note && `[${note}]`)].filter(Boolean).join("\n");
}

/**
 * The most text that every known MCP client passes on whole. Codex cuts at 40,000 bytes, Gemini CLI at 40,000
 * characters, and opencode at 2,000 lines.
 */
export const RESULT_BYTES = 39_000;
export const RESULT_LINES = 2000;
/** For what is added to a page: where to go on, its place, and what a client puts around it. */
const [SPARE_BYTES, SPARE_LINES] = [1000, 12];

/** As JSON, since some clients measure a result in that form. */
export const resultBytes = (text: string) => Buffer.byteLength(JSON.stringify(text));

/** How many of the first `rows` a model can be given beside `notes`. */
export function rowsThatFit(rows: readonly string[], notes: readonly (string | false)[] = []): number {
  const said = withNotes("", notes);
  let bytes = RESULT_BYTES - SPARE_BYTES - resultBytes(said);
  let lines = RESULT_LINES - SPARE_LINES - said.split("\n").length;
  const over = rows.findIndex((row) => {
    bytes -= resultBytes(row);
    lines -= row.includes("\n") ? row.split("\n").length : 1;
    return bytes < 0 || lines < 0;
  });
  return over < 0 ? rows.length : over;
}

/** The most of `count` things that `fits`, and at least one. It takes fewer to fit better. */
export function mostThatFit(count: number, fits: (count: number) => boolean): number {
  if (count <= 1 || fits(count)) return count;
  let [low, high] = [1, count];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** How long a start of `text` is within `bytes` and a result's lines. It ends with a line, unless that wastes half. */
export function fittingLength(text: string, bytes: number): number {
  let [length, lines] = [0, RESULT_LINES - SPARE_LINES];
  for (const character of text) {
    bytes -= resultBytes(character) - 2;
    if (bytes < 0 || lines === 0) {
      const lineEnd = text.lastIndexOf("\n", length - 1) + 1;
      return lineEnd > length / 2 ? lineEnd : length;
    }
    length += character.length;
    if (character === "\n") lines--;
  }
  return length;
}

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power] ?? ""}`;
}

/** As `toLocaleString`, whose first use takes 30 ms. */
export const grouped = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export function describeFiles(files: number, bytes: number): string {
  return `${grouped(files)} ${files === 1 ? "file" : "files"} (${formatBytes(bytes)})`;
}

const TEXT_PAGE_BYTES = 24_000;

/** The part of a long text that begins at the character `offset`, with a note on how to go on. */
export function textPage(whole: string, offset: number, notes: string[] = [], bytes = TEXT_PAGE_BYTES) {
  if (offset > 0 && offset >= whole.length)
    throw new ToolHostError(
      "InvalidInput",
      `The text has only ${whole.length} characters. Give a smaller offset.`,
    );
  const end = offset + fittingLength(whole.slice(offset, offset + bytes + 1), bytes);
  const nextOffset = end < whole.length ? end : undefined;
  const more =
    nextOffset !== undefined && `${grouped(whole.length - end)} more characters. Go on with offset ${end}.`;
  return { text: withNotes(whole.slice(offset, end), [...notes, more]), nextOffset };
}
