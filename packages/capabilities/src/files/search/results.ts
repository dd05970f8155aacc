import { counted } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import type { Section } from "@tool-host/system";

/** How much of a long line is shown. */
export const EXCERPT_BYTES = 500;
/** How much of that comes before the match. */
const LEAD_BYTES = 150;

/** The arguments that make ripgrep print what `HitParser` reads. Its JSON would have us hold each line whole. */
export const HIT_FORMAT = ["--no-filename", "--line-number", "--column", "--no-context-separator", "--crlf"];

/** One line that ripgrep printed. */
interface Hit {
  line: number;
  /** False for a line of context. */
  matches: boolean;
  /** Of a long line, the part around its first match, with an ellipsis in place of each cut. */
  text: string;
}

interface Heading extends Omit<Hit, "text"> {
  /** Where the first match starts in the line. */
  column: number;
}

const [LF, CR, ZERO, NINE, COLON] = [10, 13, 48, 57, 58];

/** Reads records of the form `NUMBER:COLUMN:LINE LF`, or for context `NUMBER-LINE LF`, in constant memory however long a line is. */
export class HitParser {
  private unread: Buffer = Buffer.alloc(0);
  /** How much of `unread` has been taken. */
  private at = 0;
  private heading: Heading | undefined;
  private kept: Buffer[] = [];
  private length = 0;
  private lastMatch = -1;

  constructor(private readonly multiline = false) {}

  *push(chunk: Buffer): Generator<Hit> {
    const rest = this.unread.subarray(this.at);
    [this.unread, this.at] = [rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk, 0];
    while ((this.heading ??= this.readHeading())) {
      const { unread, at: start, heading } = this;
      const end = unread.indexOf(LF, start);
      this.at = end < 0 ? unread.length : end + 1;
      if (end >= 0 && this.length === 0 && end - start <= EXCERPT_BYTES) {
        this.heading = undefined;
        const text = unread.toString("utf8", start, unread[end - 1] === CR ? end - 1 : end);
        yield { line: heading.line, matches: heading.matches, text };
        continue;
      }
      this.keep(unread.subarray(start, end < 0 ? undefined : end), heading.column);
      if (end < 0) return;
      yield this.finish(heading);
    }
  }

  /** Takes a number and the sign after it. Undefined if they are not all there yet. */
  private readNumber(): number | undefined {
    for (let value = 0, byte; (byte = this.unread[this.at++]) !== undefined; value = 10 * value + byte - ZERO)
      if (byte < ZERO || byte > NINE) return value;
    return undefined;
  }

  private readHeading(): Heading | undefined {
    const start = this.at;
    const line = this.readNumber();
    const matches = this.unread[this.at - 1] === COLON;
    const column = matches ? this.readNumber() : 1;
    if (line === undefined || column === undefined) {
      this.at = start;
      return undefined;
    }
    // Each line of a match that spans several comes with the column of the first.
    const goesOn = this.multiline && line === this.lastMatch + 1;
    if (matches) this.lastMatch = line;
    return { line, matches, column: goesOn ? 0 : column - 1 };
  }

  /** Keeps an excerpt's worth on each side of the match, since the line's length is not known yet. */
  private keep(piece: Buffer, column: number): void {
    const [from, to] = [column - EXCERPT_BYTES - this.length, column + EXCERPT_BYTES - this.length];
    if (from < piece.length && to > 0) this.kept.push(piece.subarray(Math.max(0, from), to));
    this.length += piece.length;
  }

  private finish({ column, ...heading }: Heading): Hit {
    const start = Math.max(0, Math.min(column - LEAD_BYTES, this.length - EXCERPT_BYTES));
    const skip = start - Math.max(0, column - EXCERPT_BYTES);
    const excerpt = Buffer.concat(this.kept).subarray(skip, skip + EXCERPT_BYTES);
    const cutAfter = start + excerpt.length < this.length;
    [this.heading, this.kept, this.length] = [undefined, [], 0];
    // A cut may halve a character.
    const text = start > 0 ? excerpt.toString().replace(/^\uFFFD{0,3}/, "…") : excerpt.toString();
    return { ...heading, text: cutAfter ? text.replace(/\uFFFD?$/, "…") : text.replace(/\r$/, "") };
  }
}

/** Of the lines' text, in all. */
const MAX_FOUND_BYTES = 256 * 1024;

/** `times` is how many matches it stands for, if not one. */
type Found = Hit & { path: string; times?: number; section?: Pick<Section, "kind" | "name"> };

const keyOf = (path: string, line: number) => `${line}:${path}`;
const isMatch = ({ matches }: Found) => matches;
const plain = ({ path, line, text, section }: Found) => ({
  path,
  line,
  text,
  ...(section && { [section.kind]: section.kind === "sheet" ? section.name : Number(section.name) }),
});

export const inPathOrder = (a: { path: string }, b: { path: string }) => (a.path < b.path ? -1 : 1);

/** A page of what a search found. */
interface Report {
  rows: string[];
  data: Record<string, unknown>;
  /** How many matches or files it has. */
  shown: number;
  /** More were found than that. */
  more: boolean;
  note?: string;
}

/** What a search will return. Only lines that may be shown come here, so it tells of no others. */
export interface Findings {
  /** The search can stop. */
  readonly isFull: boolean;
  readonly isEmpty: boolean;
  add(found: Found): void;
  /** `fitting` says how many of these rows there is room for. */
  report(fitting: (rows: string[]) => number): Report;
}

interface Range {
  offset: number;
  limit: number;
}

/** Matching lines, and those around them. */
export class FoundLines implements Findings {
  isFull = false;
  private count = 0;
  private readonly lines = new Map<string, Found>();
  private bytes = 0;
  private lastSkipped: string | undefined;

  constructor(
    private readonly range: Range,
    private readonly context: number,
  ) {}

  get isEmpty(): boolean {
    return this.count === 0;
  }

  add(found: Found): void {
    const { offset, limit } = this.range;
    const key = keyOf(found.path, found.line);
    const known = this.lines.get(key);
    if (key === this.lastSkipped || (known && (known.matches || !found.matches))) return;
    this.bytes += Buffer.byteLength(found.text);
    if (found.matches && ++this.count <= offset) {
      this.lines.clear();
      [this.bytes, this.lastSkipped] = [0, key];
    } else if (this.count > offset + limit || this.bytes > MAX_FOUND_BYTES) this.isFull = true;
    else this.lines.set(key, found);
  }

  /** In order of path and line: as data, and as grep prints them. */
  report(fitting: (rows: string[]) => number): Report {
    const all = [...this.lines.values()]
      .filter((found) => this.isNearMatch(found))
      .sort((a, b) => (a.path === b.path ? a.line - b.line : inPathOrder(a, b)));
    const firstOf = (lines: Found[]) => lines.slice(0, fitting(this.rowsOf(lines)));
    let lines = firstOf(all);
    // Context must not crowd out the first match, or paging would never advance.
    if (!lines.some(isMatch)) lines = firstOf(all.slice(all.findIndex(isMatch)));
    const matches = lines.filter(isMatch).map(plain);
    const context = lines.filter((found) => !found.matches).map(plain);
    return {
      rows: this.rowsOf(lines),
      data: { matches, ...(this.context > 0 && { context }) },
      shown: matches.length,
      more: this.isFull || matches.length < all.filter(isMatch).length,
    };
  }

  private rowsOf(lines: Found[]): string[] {
    return lines.map(({ path, line, text, matches, section }, index) => {
      const previous = lines[index - 1];
      const apart = this.context > 0 && previous && (previous.path !== path || previous.line !== line - 1);
      const where = section && matches ? `[${section.kind} ${visible(section.name)}] ` : "";
      return (apart ? "--\n" : "") + [visible(path), line, where + text].join(matches ? ":" : "-");
    });
  }

  /** Context is left over where its match was cut off, or lay in the next file of a recoded stream. */
  private isNearMatch({ path, line }: Found): boolean {
    for (let near = line - this.context; near <= line + this.context; near++)
      if (this.lines.get(keyOf(path, near))?.matches) return true;
    return false;
  }
}

/** The files that match. With `counts` it is never full, so that its total is that of the whole search. */
export class FoundFiles implements Findings {
  private readonly files = new Map<string, { count: number; line: number }>();

  constructor(
    private readonly range: Range,
    private readonly counts: boolean,
  ) {}

  get isFull(): boolean {
    return !this.counts && this.files.size > this.range.offset + this.range.limit;
  }

  get isEmpty(): boolean {
    return this.files.size === 0;
  }

  add({ path, line, times = 1 }: Found): void {
    const known = this.files.get(path);
    // A very long line is searched in parts, and may match in each.
    if (!known) this.files.set(path, { count: times, line });
    else if (known.line !== line) [known.count, known.line] = [known.count + times, line];
  }

  report(fitting: (rows: string[]) => number): Report {
    const { offset, limit } = this.range;
    const all = [...this.files].map(([path, { count }]) => ({ path, count })).sort(inPathOrder);
    const page = all.slice(offset, offset + limit);
    const rows = page.map(({ path, count }) => visible(path) + (this.counts ? `:${count}` : ""));
    page.length = rows.length = fitting(rows);
    const paging = { rows, shown: rows.length, more: all.length > offset + rows.length };
    if (!this.counts) return { ...paging, data: { files: page.map(({ path }) => path) } };
    const total = all.reduce((sum, { count }) => sum + count, 0);
    const note = `${counted(total, "match", "matches")} in ${counted(all.length, "file")}.`;
    return { ...paging, data: { counts: page, total }, ...(total > 0 && { note }) };
  }
}
