import { visible } from "@tool-host/protocol";

/** Of the lines' text, in all. */
const MAX_FOUND_BYTES = 256 * 1024;

export interface FoundLine {
  path: string;
  line: number;
  text: string;
}

type Found = FoundLine & { matches: boolean };

const keyOf = (path: string, line: number) => `${line}:${path}`;
const plain = ({ path, line, text }: Found): FoundLine => ({ path, line, text });

/** The lines that a search will return. Only lines that may be shown come here, so `truncated` tells of no others. */
export class Findings {
  truncated = false;
  private readonly lines = new Map<string, Found>();
  private count = 0;
  private bytes = 0;

  constructor(
    private readonly limit: number,
    private readonly context: number,
  ) {}

  get isEmpty(): boolean {
    return this.count === 0;
  }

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
  report(): { matches: FoundLine[]; context: FoundLine[]; text: string } {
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
