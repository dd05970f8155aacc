import { createHash } from "node:crypto";
import { closeSync, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { throwIfAborted } from "@tool-host/protocol";
import type { AuditLog } from "../audit-log.ts";
import { type LogFile, openingOf, openLogFile, segmentsIn } from "../segments.ts";

/** This much fits the processor's cache, and holds any entry. */
const READ_BYTES = 256 * 1024;
/** Calls are served this often. Reads in the thread pool would take twice the processor time. */
const TURN_MS = 2;
const NEWLINE = 10;

/** A place between two lines. `file` counts from the oldest, and holds for one `LogFiles` only. */
export interface Position {
  file: number;
  offset: number;
}

/** Whole lines, good until the next piece is asked for. What is longer than a read is no entry, and comes in parts. */
export interface Piece extends Position {
  bytes: Buffer;
}

/** The files of the log as they are now. Rotation takes nothing from under a reader, who holds no lock. */
export class LogFiles {
  private readonly files: (LogFile & { id: string })[] = [];
  private turnBegan = performance.now();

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
    const from = Math.max(0, last.size - READ_BYTES);
    const tail = await this.read(last, Buffer.allocUnsafe(last.size - from), from, last.size);
    return { file, offset: from + tail.lastIndexOf(NEWLINE) + 1 };
  }

  /** What lies between two positions, the newest piece first. */
  async *backward(before: Position, after: Position = { file: 0, offset: 0 }): AsyncGenerator<Piece> {
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    for (const [file, opened] of [...this.files.entries()].slice(after.file, before.file + 1).reverse()) {
      const least = file === after.file ? after.offset : 0;
      for (let to = file === before.file ? before.offset : opened.size; to > least;) {
        const from = Math.max(least, to - READ_BYTES);
        const bytes = await this.read(opened, buffer, from, to);
        const first = from === least ? 0 : bytes.subarray(0, -1).indexOf(NEWLINE) + 1;
        to = from + first;
        yield { file, offset: to, bytes: bytes.subarray(first) };
      }
    }
  }

  /** The first line from `start` on that holds each of `needles`, of which the first should be the rarest. */
  async lineAfter(start: Position, [needle = "", ...others]: string[]): Promise<string | undefined> {
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    for (const [file, opened] of [...this.files.entries()].slice(start.file))
      for (let from = file === start.file ? start.offset : 0; from < opened.size;) {
        const block = await this.read(opened, buffer, from, Math.min(opened.size, from + READ_BYTES));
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

  private async read({ file }: LogFile, buffer: Buffer, from: number, to: number): Promise<Buffer> {
    if (performance.now() - this.turnBegan > TURN_MS) {
      await setImmediate();
      this.turnBegan = performance.now();
    }
    throwIfAborted(this.signal);
    return buffer.subarray(0, readSync(file, buffer, 0, to - from, from));
  }

  private add(path: string): void {
    const opened = openLogFile(path);
    if (!opened) return;
    const id = createHash("sha256").update(openingOf(opened)).digest("hex").slice(0, 12);
    if (opened.size > 0) this.files.push({ ...opened, id });
    else closeSync(opened.file);
  }
}
