import { type Failure, visible, visibleJson, visibleLines } from "@tool-host/protocol";

export interface JsonFlag {
  json?: boolean;
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

/** `text`, made safe to print, in a style if `stream` is a terminal that wants colour. */
export function paint(
  style: keyof typeof STYLES,
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  const wanted = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  return wanted ? `\x1b[${STYLES[style]}m${visibleLines(text)}\x1b[0m` : visibleLines(text);
}

/** A line, or what `condition && line` leaves where there is none. */
export type Line = string | false | undefined;

export const present = (lines: Line[]) => lines.filter((line) => typeof line === "string");

/** Prints lines. Whatever they hold shows as text, and cannot begin a line of its own. */
export function print(...lines: Line[]): void {
  const shown = present(lines).map((line) => `${visible(line)}\n`);
  process.stdout.write(shown.join(""));
}

/** Prints a command's result: `data` as the one JSON document, or `lines` for a person. */
export function report({ json }: JsonFlag, data: object, lines: Line[] = []): void {
  if (json) process.stdout.write(`${visibleJson(data, 2)}\n`);
  else print(...lines);
}

/** Progress and warnings go to stderr, so that stdout stays data. */
export function notices(lines: string[]): void {
  process.stderr.write(lines.map((line) => `${visible(line)}\n`).join(""));
}

export const notice = (text: string) => notices([text]);

export const warn = (text: string) => notice(`Warning: ${text}`);

export function showFailure({ message, code }: Failure): void {
  notice(`tool-host: ${message} [${code}]`);
}

/** Rows as lines, with their columns lined up. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(visible));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

/** A table under its header, or the line `none` if it would have no rows. */
export const listing = (header: string[], rows: string[][], none: string) =>
  rows.length > 0 ? table([header, ...rows]) : [none];

/** Indented lines under a title, or nothing if there are none. */
export const section = (title: string, lines: string[]) =>
  lines.length > 0 ? ["", title, ...lines.map((line) => `  ${line}`)] : [];

/** Local time, as 2031-05-04 15:30:00. */
export function localTime(iso: string): string {
  const time = new Date(iso);
  if (Number.isNaN(time.getTime())) return iso;
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 19)
    .replace("T", " ");
}
