import { visible } from "@tool-host/protocol";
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

/** Lines under their numbers, the first being `first`. */
export function numbered(lines: readonly string[], first: number): string {
  return lines.map((line, index) => `${first + index}\t${clipped(line, LINE_CHARS)}`).join("\n");
}

/** A result's text: its body, then each note in brackets so that none is taken for a line of a file. */
export function withNotes(body: string, notes: readonly (string | false)[]): string {
  return [body, ...notes.map((note) => note && `[${note}]`)].filter(Boolean).join("\n");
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
