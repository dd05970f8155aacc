import { createHash } from "node:crypto";
import { closeSync, read } from "node:fs";
import { promisify } from "node:util";
import { throwIfAborted } from "@tool-host/protocol";
import type { AuditLog } from "../audit-log.ts";
import { type LogFile, openingOf, openLogFile, segmentsIn } from "../segments.ts";

/** Working through this much takes about a millisecond, and calls are served in between. */
const READ_BYTES = 1024 * 1024;
/** V8 puts a longer string in a space of its own, which makes a search five times slower. */
const PIECE_BYTES = 96 * 1024;
const NEWLINE = 10;

/** A place between two lines. `file` counts from the oldest, and holds for one `LogFiles` only. */
export interface Position {
  file: number;
  offset: number;
}

/** Whole lines, a character for each byte. What is longer than a read is no entry, and comes in parts. */
export interface Piece extends Position {
  text: string;
}

async function readAt({ file }: LogFile, buffer: Buffer, from: number, to: number): Promise<Buffer> {
  const { bytesRead } = await promisify(read)(file, buffer, 0, to - from, from);
  return buffer.subarray(0, bytesRead);
}

/** The files of the log as they are now. Rotation takes nothing from under a reader, who holds no lock. */
export class LogFiles {
  private readonly files: (LogFile & { id: string })[] = [];

  constructor(
    log: AuditLog,
    private readonly signal?: AbortSignal,
  ) {
    try {
      // Opened first: if it becomes a segment meanwhile, the list has it too.
      this.add(log.path);
      const current = this.files[0];
      for (const { path } of segmentsIn(log.folder)) this.add(path);
      const isListed = this.files.some((each) => each !== current && each.id === current?.id);
      if (current) this.files.shift();
      if (current && isListed) closeSync(current.file);
      else if (current) this.files.push(current);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    for (const { file } of this.files) closeSync(file);
  }

  /** A text for a position that stays good through rotation, since a file is known by how it begins. */
  mark({ file, offset }: Position): string {
    return `${this.files[file]?.id ?? ""}:${offset}`;
  }

  /** Undefined if its file has been dropped, or cut short. */
  find(mark: string): Position | undefined {
    const [id, offset] = mark.split(":");
    const file = this.files.findIndex((each) => each.id === id);
    return Number(offset) <= (this.files[file]?.size ?? -1) ? { file, offset: Number(offset) } : undefined;
  }

  /** After the last whole line: one that is being written is left for the next reader. */
  async end(): Promise<Position> {
    const [file, last] = [this.files.length - 1, this.files.at(-1)];
    if (!last) return { file, offset: 0 };
    const from = Math.max(0, last.size - PIECE_BYTES);
    const tail = await readAt(last, Buffer.allocUnsafe(last.size - from), from, last.size);
    return { file, offset: from + tail.lastIndexOf(NEWLINE) + 1 };
  }

  /** What lies between two positions, the newest piece first. */
  async *backward(before: Position, after: Position = { file: 0, offset: 0 }): AsyncGenerator<Piece> {
    let [buffer, spare] = [Buffer.allocUnsafe(READ_BYTES), Buffer.allocUnsafe(READ_BYTES)];
    for (const [file, opened] of [...this.files.entries()].slice(after.file, before.file + 1).reverse()) {
      const least = file === after.file ? after.offset : 0;
      const readUpTo = async (to: number) => {
        const from = Math.max(least, to - READ_BYTES);
        [buffer, spare] = [spare, buffer];
        return to > least ? { from, bytes: await readAt(opened, buffer, from, to) } : undefined;
      };
      let reading = readUpTo(file === before.file ? before.offset : opened.size);
      try {
        for (let block; (block = await reading);) {
          throwIfAborted(this.signal);
          const { from, bytes } = block;
          const first = from === least ? 0 : bytes.subarray(0, -1).indexOf(NEWLINE) + 1;
          reading = readUpTo(from + first);
          for (let end = bytes.length, start; end > first; end = start) {
            start = end - first > PIECE_BYTES ? bytes.lastIndexOf(NEWLINE, end - PIECE_BYTES) + 1 : first;
            start = Math.max(start, first);
            yield { file, offset: from + start, text: bytes.toString("latin1", start, end) };
          }
        }
      } finally {
        await reading.catch(() => undefined); // Its file is about to be closed.
      }
    }
  }

  /** The first line from `start` on that holds each of `needles`, of which the first should be the rarest. */
  async lineAfter(start: Position, [needle = "", ...others]: string[]): Promise<string | undefined> {
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    for (const [file, opened] of [...this.files.entries()].slice(start.file))
      for (let from = file === start.file ? start.offset : 0; from < opened.size;) {
        throwIfAborted(this.signal);
        const block = await readAt(opened, buffer, from, Math.min(opened.size, from + READ_BYTES));
        const bytes = block.subarray(0, block.lastIndexOf(NEWLINE) + 1);
        for (let at = 0, end; (at = bytes.indexOf(needle, at)) >= 0; at = end) {
          end = bytes.indexOf(NEWLINE, at);
          const line = bytes.toString("utf8", bytes.lastIndexOf(NEWLINE, at) + 1, end);
          if (others.every((other) => line.includes(other))) return line;
        }
        from += bytes.length || READ_BYTES;
      }
    return undefined;
  }

  private add(path: string): void {
    const opened = openLogFile(path);
    if (!opened) return;
    const id = createHash("sha256").update(openingOf(opened)).digest("hex").slice(0, 12);
    if (opened.size > 0) this.files.push({ ...opened, id });
    else closeSync(opened.file);
  }
}
