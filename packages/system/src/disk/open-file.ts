import { createHash, hash } from "node:crypto";
import { closeSync, constants, fstatSync, lstatSync, read, readSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { Located } from "@tool-host/core";
import { throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { DiskSteps } from "./disk-steps.ts";
import { entryName, PinnedFolder } from "./pinned-folder.ts";

export const CHUNK_BYTES = 1024 * 1024;

const readAsync = promisify(read);

export function requireRegular(stats: Stats, shown: string): void {
  if (stats.isFile()) return;
  if (stats.isSymbolicLink())
    throw new ToolHostError(
      "LinkRefused",
      `${visible(shown)} became a link after it was checked. Try again.`,
    );
  const special = stats.isFIFO() ? "FIFO" : stats.isSocket() ? "socket" : "device";
  const kind = stats.isDirectory() ? "folder" : special;
  throw new ToolHostError("NotAFile", `${visible(shown)} is a ${kind}. Name a regular file.`);
}

/** Whether anything was written to an open file since it had these stats. */
export function wasWritten(fd: number, { size, mtimeMs, ctimeMs }: Stats): boolean {
  const now = fstatSync(fd);
  return now.size !== size || now.mtimeMs !== mtimeMs || now.ctimeMs !== ctimeMs;
}

/** A regular file, opened for reading through its pinned folder. */
export class OpenFile {
  private start: Buffer | undefined;
  private readonly steps = new DiskSteps();

  private constructor(
    private readonly fd: number,
    readonly stats: Stats,
  ) {}

  static in(folder: PinnedFolder, name: string, shown: string): OpenFile {
    // Merely opening a device or a FIFO has effects, so it is looked at first.
    requireRegular(lstatSync(folder.at(name)), shown);
    return OpenFile.seenIn(folder, name, shown);
  }

  /** As `in`, for a caller that has already looked. */
  static seenIn(folder: PinnedFolder, name: string, shown: string): OpenFile {
    const fd = folder.openEntry(name, constants.O_RDONLY);
    try {
      const stats = fstatSync(fd);
      requireRegular(stats, shown);
      return new OpenFile(fd, stats);
    } catch (error) {
      closeSync(fd);
      throw error;
    }
  }

  static at({ real, shown }: Located): OpenFile {
    return PinnedFolder.open(dirname(real)).use((folder) => OpenFile.in(folder, entryName(real), shown));
  }

  /** The first chunk, which is all of most files. It is read once, and later reads agree with it. */
  async head(): Promise<Buffer> {
    // Files such as those in /proc claim to be empty.
    const length = Math.min(this.stats.size || CHUNK_BYTES, CHUNK_BYTES);
    return (this.start ??= await this.readInto(Buffer.allocUnsafe(length), 0));
  }

  /** Shorter than `length` only at the end of the file. */
  async read(position: number, length: number): Promise<Buffer> {
    const { start } = this;
    if (start && (start.length < CHUNK_BYTES || position + length <= start.length))
      return start.subarray(position, position + length);
    return this.readInto(Buffer.allocUnsafe(length), position);
  }

  /** The file from `position` on. Each chunk is valid only until the next is asked for. */
  async *chunks(position: number, signal: AbortSignal): AsyncGenerator<Buffer> {
    const head = await this.head();
    if (position < head.length) yield head.subarray(position);
    if (head.length < CHUNK_BYTES) return;
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let at = Math.max(position, head.length); ; at += CHUNK_BYTES) {
      throwIfAborted(signal);
      const chunk = await this.readInto(buffer, at);
      if (chunk.length > 0) yield chunk;
      if (chunk.length < CHUNK_BYTES) return;
    }
  }

  async sha256(signal: AbortSignal): Promise<string> {
    const head = await this.head();
    if (head.length < CHUNK_BYTES) return hash("sha256", head);
    const digest = createHash("sha256");
    for await (const chunk of this.chunks(0, signal)) digest.update(chunk);
    return digest.digest("hex");
  }

  /** Whether anything was written to it since it was opened. */
  hasChanged(): boolean {
    return wasWritten(this.fd, this.stats);
  }

  close(): void {
    closeSync(this.fd);
  }

  /** The part of `buffer` that was filled, which is all of it except at the end of the file. */
  async readInto(buffer: Buffer, position: number): Promise<Buffer> {
    let filled = 0;
    while (filled < buffer.length) {
      const request = [this.fd, buffer, filled, buffer.length - filled, position + filled] as const;
      const count = await this.steps.take(
        buffer.length,
        () => readSync(...request),
        async () => (await readAsync(...request)).bytesRead,
      );
      if (count === 0) break;
      filled += count;
    }
    return buffer.subarray(0, filled);
  }
}
