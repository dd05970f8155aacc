import { hash } from "node:crypto";
import type { Stats } from "node:fs";
import type { Pipe } from "@tool-host/protocol";
import { type OpenFile, pacer } from "@tool-host/system";
import { missized, sourceChanged } from "./errors.ts";
import { LargeSender } from "./large-file.ts";
import type { Tree } from "./tree.ts";
import { type Entry, LANE, LaneWriter, misspoken, receivePages, SMALL_BYTES, Wanted } from "./wire.ts";

/** Reads and sends the files that the receiver asks for. */
export class Sender {
  private readonly pace: () => Promise<void>;
  private readonly data: LaneWriter;
  private readonly large: LargeSender;

  constructor(
    private readonly tree: Tree,
    private readonly entries: readonly Entry[],
    private readonly pipe: Pipe,
    private readonly signal: AbortSignal,
    /** Told of each file that was sent and stayed the same, with its stats from before the read. */
    private readonly onSent?: (index: number, sha256: string, stats: Stats) => void,
  ) {
    this.pace = pacer(signal);
    this.data = new LaneWriter(pipe, LANE.data);
    this.large = new LargeSender(pipe, this.data, signal);
  }

  async run(): Promise<void> {
    try {
      for (const [index, blocks] of await receivePages(this.pipe, LANE.wanted, Wanted)) {
        // The digest is the receiver's leave to commit, so it goes only for a file that stayed the same throughout.
        const [digest, stats] = await this.withUnchanged(
          index,
          async (file, shown) => [await this.sendFile(file, shown, blocks), file.stats] as const,
        );
        await this.data.write(digest);
        this.onSent?.(index, digest.toString("hex"), stats);
      }
    } finally {
      await this.data.flush().catch(() => undefined); // The files before a failure still arrive.
    }
  }

  private async sendFile(file: OpenFile, shown: string, blocks: number): Promise<Buffer> {
    if (file.stats.size === 0 && (await file.read(0, 1)).length > 0) throw missized(file, shown);
    if (file.stats.size > SMALL_BYTES) return this.large.send(file, shown, blocks);
    const bytes = await file.read(0, file.stats.size);
    if (bytes.length < file.stats.size) throw missized(file, shown);
    await this.data.write(bytes);
    return Buffer.from(hash("sha256", bytes), "hex");
  }

  /** Reads a file that must be as it was announced, both before and after. */
  private async withUnchanged<T>(index: number, read: (file: OpenFile, shown: string) => Promise<T>) {
    const [path, size, , mtime] = this.entries[index] ?? [];
    if (path === undefined || size === null) throw misspoken("asked for a file that was not announced");
    const shown = this.tree.shown(path);
    await this.pace();
    return this.tree.withFile(path, async (file) => {
      if (file.stats.size !== size || file.stats.mtimeMs !== mtime) throw sourceChanged(shown);
      const result = await read(file, shown);
      if (file.hasChanged()) throw sourceChanged(shown);
      return result;
    });
  }
}
