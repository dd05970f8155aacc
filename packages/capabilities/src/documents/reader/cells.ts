// How a sheet is written: a line for each row, in which each cell has its address. Any line can be read by itself.
import { toCol } from "@borgar/fx";
import { orUndefined } from "@tool-host/protocol";
import { format as formatNumber, isDateFormat } from "numfmt";
import type { Markdown } from "./markdown.ts";

export interface Cell {
  /** Counting from 0. */
  column: number;
  /** `literal` needs no quotes, as an error or a number that is too long for a double. */
  value: string | number | boolean | { literal: string } | undefined;
  format?: string;
  formula?: string;
  /** Its producer works nothing out, and stores a placeholder. */
  isDoubtful?: boolean;
  isStruck?: boolean;
}

/** Text that could pass for another kind of value, for a mark, or for more than one cell. */
const NEEDS_QUOTES =
  /^$|^[\s"#[(=]|\s$|[|\p{Cc}]|\((?:\{?=|shown as)|^[-+.\d][-+.\deE:T ]*$|^(?:TRUE|FALSE)$/u;
const quoted = (text: string) =>
  JSON.stringify(text).replace(
    /\p{Cc}/gu,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
const textOf = (text: string) => (NEEDS_QUOTES.test(text) ? quoted(text) : text);

const DAY_MS = 86_400_000;
/** The serial numbers of 1970-01-01, and of the last day that a sheet can show. */
const [UNIX_EPOCH, UNIX_EPOCH_1904, LAST_DAY] = [25_569, 24_107, 2_958_465];

/** The built-in formats that a workbook does not spell out, and that are dates or times in Chinese, Japanese, Korean and Thai. */
export const LOCAL_DATE_FORMATS = new Map(
  Array.from({ length: 82 }, (_, id) => [id, "yyyy-mm-dd hh:mm:ss"] as const).filter(
    ([id]) => (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || id >= 71,
  ),
);

type Show = (value: number) => string;

function showDate(is1904: boolean, hasDay: boolean): Show {
  return (serial) => {
    if (!(serial >= 0 && serial <= LAST_DAY)) return `${serial} (formatted as a date)`;
    // Sheets count a 29 February 1900, which never was.
    if (!is1904 && Math.floor(serial) === 60) return "1900-02-29";
    const days = is1904 ? serial - UNIX_EPOCH_1904 : serial - UNIX_EPOCH + (serial < 60 ? 1 : 0);
    const ms = Math.round(days * DAY_MS);
    const iso = new Date(ms).toISOString();
    const [day, time] = [iso.slice(0, 10), iso.slice(11, ms % 1000 === 0 ? 19 : 23)];
    if (serial < 1 && !(hasDay && is1904)) return time;
    return time === "00:00:00" ? day : `${day} ${time}`;
  };
}

/** A number is given unrounded. What its format adds, such as a unit, a percent sign or leading zeros, goes beside it. */
export function showFor(format: string, is1904: boolean): Show {
  const bare = format.replace(/"[^"]*"|\\.|[_*].|\[(?![hms]+\]|\$[^-])[^\]]*\]/gi, (part) =>
    /^["\\]/.test(part) && /[^"\\\s()-]/.test(part) ? "x" : "",
  );
  if (/^(General|@)?$/i.test(bare) || (/^[#0?,.;()\s@-]*$/.test(bare) && !/(^|;)00|0-0|,(;|$)/.test(bare)))
    return String;
  const shown = (value: number, pattern: string) =>
    orUndefined(() => formatNumber(pattern, value, { nbsp: false }).trim());
  if (/\[(h+|m+|s+)\]/i.test(bare)) return (value) => `${shown(value, "[h]:mm:ss")} (${value} days)`;
  if (orUndefined(() => isDateFormat(format))) return showDate(is1904, /[dy]/i.test(bare));
  return (value) => {
    const text = shown(value, format)?.replace(/[|\p{Cc}]/gu, " ");
    return text && text !== String(value) ? `${value} (shown as ${text})` : String(value);
  };
}

const MAX_REMEMBERED = 20_000;

/** Formatting is slow, and dates and prices repeat. */
function remembering(show: Show): Show {
  const shown = new Map<number, string>();
  if (show === String) return show;
  return (value) => {
    const text = shown.get(value) ?? show(value);
    if (shown.size < MAX_REMEMBERED) shown.set(value, text);
    return text;
  };
}

export class SheetWriter {
  private readonly shows = new Map<string, Show>();
  private readonly letters: string[] = [];
  private hiddenColumns: [first: number, last: number][] = [];

  constructor(
    private readonly out: Markdown,
    private readonly is1904: boolean,
  ) {}

  begin(name: string, isHidden: boolean): void {
    this.out.section(`Sheet: ${name}${isHidden ? " [hidden sheet]" : ""}`, {
      kind: "sheet",
      name,
      ...(isHidden && { isHidden }),
    });
    this.hiddenColumns = [];
  }

  hideColumns(first: number, last: number): void {
    this.hiddenColumns.push([first, last]);
  }

  addressOf(column: number, row: number): string {
    return `${(this.letters[column] ??= toCol(column))}${row}`;
  }

  /** `row` counts from 1. */
  row(row: number, isHidden: boolean, cells: Cell[]): void {
    let line = "";
    for (const cell of cells) {
      const { column, value, formula } = cell;
      if (formula === undefined && (value === undefined || value === "")) continue;
      const mark = this.hiddenColumns.some(([first, last]) => column >= first && column <= last)
        ? " [hidden column]"
        : "";
      line += `${line && " | "}${this.addressOf(column, row)}${mark}${cell.isStruck ? " [struck out]" : ""}: ${this.contentOf(cell)}`;
    }
    if (line !== "") this.out.line(isHidden ? `[hidden row] ${line}` : line);
  }

  private contentOf({ value, format, formula, isDoubtful }: Cell): string {
    const source = formula?.replace(/_xl(fn|ws|pm)\./g, "").replace(/\p{Cc}/gu, " ");
    if (value === undefined) return `(${source}, no stored value)`;
    if (isDoubtful)
      return `(${source}, no stored value but ${this.valueOf(value)}, which may be a placeholder)`;
    return source === undefined ? this.valueOf(value, format) : `${this.valueOf(value, format)} (${source})`;
  }

  private valueOf(value: NonNullable<Cell["value"]>, format = ""): string {
    if (typeof value === "string") return textOf(value);
    if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
    if (typeof value === "object") return value.literal.replace(/[|\p{Cc}]/gu, " ");
    let show = this.shows.get(format);
    if (!show) this.shows.set(format, (show = remembering(showFor(format, this.is1904))));
    return show(value);
  }
}
