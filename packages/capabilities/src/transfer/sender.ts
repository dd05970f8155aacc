import { hash } from "node:crypto";
import { closeSync, constants, fstatSync, readSync, type Stats } from "node:fs";
import type { Pipe } from "@tool-host/protocol";
import { pacer, requireRegular, wasWritten } from "@tool-host/system";
import { missized, sourceChanged } from "./errors.ts";
import { LargeSender } from "./large-file.ts";
import type { Tree } from "./tree.ts";
import {
  DIGEST_BYTES,
  type Entry,
  LANE,
  LaneWriter,
  misspoken,
  receivePages,
  SMALL_BYTES,
  Wanted,
} from "./wire.ts";

/** Small files share a packet of this size. */
const PACKET_BYTES = 256 * 1024;

type Sent = [sha256: string, stats: Stats];

/** Reads and sends the files that the receiver asks for. */
export class Sender {
  private readonly pace: () => Promise<void>;
  private readonly data: LaneWriter;
  private readonly large: LargeSender;
  private packet = Buffer.allocUnsafe(PACKET_BYTES);
  private used = 0;

  constructor(
    private readonly tree: Tree,
    private readonly entries: readonly Entry[],
    private readonly pipe: Pipe,
    signal: AbortSignal,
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
        const entry = this.entries[index];
        const size = entry?.[1];
        if (!entry || typeof size !== "number") throw misspoken("asked for a file that was not announced");
        await this.pace();
        if (size > SMALL_BYTES || this.used + size + DIGEST_BYTES > PACKET_BYTES) await this.sendPacked();
        // The digest is the receiver's leave to commit, so it goes only for a file that stayed the same throughout.
        const [sha256, stats] =
          size > SMALL_BYTES ? await this.sendLarge(entry, blocks) : this.pack(entry, size);
        this.onSent?.(index, sha256, stats);
      }
    } finally {
      // The files before a failure still arrive.
      await this.sendPacked()
        .then(() => this.data.flush())
        .catch(() => undefined);
    }
  }

  /** Reads a small file straight into the next packet, and puts its digest after it. */
  private pack(entry: Entry, size: number): Sent {
    const [{ tree, packet, used }, [path]] = [this, entry];
    let fd: number | undefined;
    try {
      const { folder, name } = tree.reach(path);
      const opened = (fd = folder.openEntry(name, constants.O_RDONLY));
      const stats = this.requireAnnounced(entry, fstatSync(fd));
      let [length, count] = [0, 0];
      // One byte more is asked for, to find a file that is longer than the system says.
      do length += count = readSync(fd, packet, used + length, size + 1 - length, length);
      while (count > 0 && length < size);
      const hasChanged = () => wasWritten(opened, stats);
      if (length !== size) throw missized({ hasChanged }, tree.shown(path));
      if (hasChanged()) throw sourceChanged(tree.shown(path));
      const sha256 = hash("sha256", packet.subarray(used, used + size));
      this.used += size + packet.write(sha256, used + size, "hex");
      return [sha256, stats];
    } catch (error) {
      throw tree.errorAt(path, error);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  private async sendPacked(): Promise<void> {
    if (this.used === 0) return;
    const full = this.packet.subarray(0, this.used);
    // A packet that waits holds its whole buffer, which another end could multiply by asking for small files between large ones.
    const bytes = this.used < PACKET_BYTES / 2 ? Buffer.from(full) : full;
    if (bytes === full) this.packet = Buffer.allocUnsafe(PACKET_BYTES);
    this.used = 0;
    await this.data.write(bytes);
    await this.data.flush();
  }

  private async sendLarge(entry: Entry, blocks: number): Promise<Sent> {
    const shown = this.tree.shown(entry[0]);
    const [digest, stats] = await this.tree.withFile(entry[0], async (file) => {
      this.requireAnnounced(entry, file.stats);
      const sent = await this.large.send(file, shown, blocks);
      if (file.hasChanged()) throw sourceChanged(shown);
      return [sent, file.stats] as const;
    });
    await this.data.write(digest);
    return [digest.toString("hex"), stats];
  }

  private requireAnnounced([path, size, , mtime]: Entry, stats: Stats): Stats {
    if (stats.isFile() && stats.size === size && stats.mtimeMs === mtime) return stats;
    requireRegular(stats, this.tree.shown(path));
    throw sourceChanged(this.tree.shown(path));
  }
}
