import { closeSync, fstatSync, openSync, readdirSync, readSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileError, withFileErrors } from "@tool-host/platform";
import { orUndefined, systemCode } from "@tool-host/protocol";

// A job's output is a series of parts, each named after the offset of its first byte. A part only ever grows, so a
// reader needs no lock, and what was dropped shows as a gap between two parts.

const PARTS = 8;

const partIn = (folder: string, start: number) => join(folder, `output-${start}`);

/** Keeps the first part and the latest ones, in `limit` bytes. It never throws: a full disk must not stop the job. */
export class OutputWriter {
  private readonly partBytes: number;
  private readonly starts: number[] = [];
  private part: { fd: number; end: number } | undefined;
  private offset = 0;

  constructor(
    private readonly folder: string,
    limit: number,
  ) {
    this.partBytes = Math.max(1, Math.floor(limit / PARTS));
  }

  write(bytes: Buffer): void {
    const end = this.offset + bytes.length;
    try {
      while (this.offset < end) {
        const part = (this.part ??= this.begin());
        const piece = bytes.subarray(this.offset - end).subarray(0, part.end - this.offset);
        writeFileSync(part.fd, piece);
        this.offset += piece.length;
        if (this.offset === part.end) this.close();
      }
    } catch {
      this.offset = end;
      this.close();
    }
  }

  close(): void {
    const { part } = this;
    this.part = undefined;
    // A network disk may report a failed write only now.
    if (part) orUndefined(() => closeSync(part.fd));
  }

  private begin() {
    const [dropped] = this.starts.length === PARTS ? this.starts.splice(1, 1) : [];
    if (dropped !== undefined) rmSync(partIn(this.folder, dropped), { force: true });
    const fd = openSync(partIn(this.folder, this.offset), "wx", 0o600);
    this.starts.push(this.offset);
    return { fd, end: this.offset + this.partBytes };
  }
}

export interface Piece {
  /** Later than was asked for when the bytes between were dropped. */
  offset: number;
  bytes: Buffer;
}

/** Undefined if the part has been dropped since it was listed. */
function inPart<T>(folder: string, start: number, use: (fd: number) => T): T | undefined {
  let fd: number | undefined;
  try {
    return use((fd = openSync(partIn(folder, start), "r")));
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw fileError(error, "The job's output");
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function startsIn(folder: string): number[] {
  const names = withFileErrors("The job's output", () => readdirSync(folder));
  const starts = names.flatMap((name) => /^output-(\d+)$/.exec(name)?.[1] ?? []);
  return starts.map(Number).sort((a, b) => a - b);
}

/** How many bytes the job has printed, with those that were dropped. */
export function outputLength(folder: string): number {
  const last = startsIn(folder).at(-1) ?? 0;
  return last + (inPart(folder, last, (fd) => fstatSync(fd).size) ?? 0);
}

/** The first kept bytes at or after `from`, up to `most` and up to the next gap. */
export function readOutput(folder: string, from: number, most: number): Piece {
  const starts = startsIn(folder);
  const pieces: Buffer[] = [];
  let [offset, length] = [from, 0];
  for (const start of starts.filter((_, index) => (starts[index + 1] ?? Infinity) > from)) {
    if (length === most || (length > 0 && start !== offset + length)) break;
    const [at, buffer] = [Math.max(start, from), Buffer.allocUnsafe(most - length)];
    const count = inPart(folder, start, (fd) => readSync(fd, buffer, 0, buffer.length, at - start)) ?? 0;
    if (length === 0 && count > 0) offset = at;
    pieces.push(buffer.subarray(0, count));
    length += count;
  }
  return { offset, bytes: Buffer.concat(pieces) };
}
