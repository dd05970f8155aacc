import { visible } from "@tool-host/protocol";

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

const NUMBERS = /^(\d+)(?::(\d+):|-)/;
const MAX_NUMBERS_BYTES = 64;

/** Reads records of the form `NUMBERS LINE LF` in constant memory, however long a line is. */
export class HitParser {
  private unread: Buffer = Buffer.alloc(0);
  private heading: Heading | undefined;
  private kept: Buffer[] = [];
  private length = 0;

  *push(chunk: Buffer): Generator<Hit> {
    this.unread = this.unread.length > 0 ? Buffer.concat([this.unread, chunk]) : chunk;
    while ((this.heading ??= this.readHeading())) {
      const end = this.unread.indexOf(10);
      const piece = end < 0 ? this.unread : this.unread.subarray(0, end);
      this.unread = this.unread.subarray(piece.length + 1);
      this.keep(piece, this.heading.column);
      if (end < 0) return;
      yield this.finish(this.heading);
    }
  }

  private readHeading(): Heading | undefined {
    const numbers = NUMBERS.exec(this.unread.toString("latin1", 0, MAX_NUMBERS_BYTES));
    if (!numbers) return undefined;
    const [all, line, column] = numbers;
    this.unread = this.unread.subarray(all.length);
    return { line: Number(line), matches: column !== undefined, column: Number(column ?? 1) - 1 };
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

type Found = Hit & { path: string };

const keyOf = (path: string, line: number) => `${line}:${path}`;
const plain = ({ path, line, text }: Found) => ({ path, line, text });

/** The lines that a search will return. Only lines that may be shown come here, so `truncated` tells of no others. */
export class Findings {
  truncated = false;
  count = 0;
  private readonly lines = new Map<string, Found>();
  private bytes = 0;

  constructor(
    private readonly limit: number,
    private readonly context: number,
  ) {}

  add(found: Found): void {
    const key = keyOf(found.path, found.line);
    const known = this.lines.get(key);
    if (known && (known.matches || !found.matches)) return;
    this.bytes += Buffer.byteLength(found.text);
    if (found.matches) this.count++;
    if (this.count > this.limit || this.bytes > MAX_FOUND_BYTES) this.truncated = true;
    else this.lines.set(key, found);
  }

  /** In order of path and line: as data, and as grep prints them. */
  report() {
    const lines = [...this.lines.values()]
      .filter((found) => this.isNearMatch(found))
      .sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
    const rows = lines.map(({ path, line, text, matches }, index) => {
      const previous = lines[index - 1];
      const apart = this.context > 0 && previous && (previous.path !== path || previous.line !== line - 1);
      return (apart ? "--\n" : "") + [visible(path), line, text].join(matches ? ":" : "-");
    });
    return {
      matches: lines.filter((found) => found.matches).map(plain),
      context: lines.filter((found) => !found.matches).map(plain),
      text: rows.join("\n"),
    };
  }

  /** Context is left over where its match was cut off, or lay in the next file of a recoded stream. */
  private isNearMatch({ path, line }: Found): boolean {
    for (let near = line - this.context; near <= line + this.context; near++)
      if (this.lines.get(keyOf(path, near))?.matches) return true;
    return false;
  }
}
