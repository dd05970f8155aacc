import { hash } from "node:crypto";
import { closeSync, constants, fstatSync, readSync, type Stats } from "node:fs";
import { type Pipe, systemCode, unlessMissing } from "@tool-host/protocol";
import { OpenFile, pacer, requireRegular, wasWritten } from "@tool-host/system";
import { MAX_BASIS_BYTES } from "./blocks.ts";
import { missized } from "./errors.ts";
import { LargeSender } from "./large-sender.ts";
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

/** As an entry's mtime, where the receiver gives files a time of its own. */
export const ANY_TIME = -Infinity;

interface Offer {
  tree: Tree;
  entries: readonly Entry[];
  pipe: Pipe;
  signal: AbortSignal;
  /** By how many bytes the files may have grown, in all, since they were announced. */
  growth: number;
  /** Told of each file that was sent, with its stats from before the read. */
  onSent?: (index: number, sha256: string, stats: Stats) => void;
}

/** Reads and sends the files that the receiver asks for. A small one that is not as it was announced goes last, like a large one. */
export class Sender {
  private readonly pace: () => Promise<void>;
  private readonly data: LaneWriter;
  private readonly large: LargeSender;
  private packet = Buffer.allocUnsafe(PACKET_BYTES);
  private used = 0;
  private growth: number;

  constructor(private readonly offer: Offer) {
    this.pace = pacer(offer.signal);
    this.data = new LaneWriter(offer.pipe, LANE.data);
    this.large = new LargeSender(offer.pipe, this.data, offer.signal);
    this.growth = offer.growth;
  }

  async run(): Promise<void> {
    const [{ pipe, entries }, later] = [this.offer, [] as [number, Entry][]];
    try {
      for (const [index, basisBytes] of await receivePages(pipe, LANE.wanted, Wanted)) {
        const entry = entries[index];
        const size = entry?.[1];
        if (!entry || typeof size !== "number") throw misspoken("asked for a file that was not announced");
        if (basisBytes > MAX_BASIS_BYTES) throw misspoken("described too large a basis");
        await this.pace();
        if (size > SMALL_BYTES || this.used + size + DIGEST_BYTES > PACKET_BYTES) await this.sendPacked();
        if (size > SMALL_BYTES) await this.sendLarge(index, entry, basisBytes);
        else if (!this.pack(index, entry, size)) later.push([index, entry]);
      }
      await this.sendPacked();
      for (const [index, entry] of later) await this.sendLarge(index, entry, 0);
    } finally {
      // The files before a failure still arrive.
      await this.sendPacked()
        .then(() => this.data.flush())
        .catch(() => undefined);
    }
  }

  /** Reads a small file straight into the next packet, and puts its digest after it. If it has changed, zeros go there. */
  private pack(index: number, entry: Entry, size: number): boolean {
    const { packet, used } = this;
    const stats = this.read(entry, size);
    this.used += size + DIGEST_BYTES;
    if (!stats) packet.fill(0, used, this.used);
    else {
      const sha256 = hash("sha256", packet.subarray(used, used + size));
      packet.write(sha256, used + size, "hex");
      this.offer.onSent?.(index, sha256, stats);
    }
    return stats !== undefined;
  }

  private read([path, , , mtime]: Entry, size: number): Stats | undefined {
    const [{ packet, used }, { tree }] = [this, this.offer];
    let fd: number | undefined;
    try {
      const { folder, name } = tree.reach(path);
      const stats = fstatSync((fd = folder.openEntry(name, constants.O_RDONLY)));
      if (!stats.isFile()) requireRegular(stats, tree.shown(path));
      if (stats.size !== size || (stats.mtimeMs !== mtime && mtime !== ANY_TIME)) return undefined;
      let [length, count] = [0, 0];
      // One byte more is asked for, to find a file that is longer than the system says.
      do length += count = readSync(fd, packet, used + length, size + 1 - length, length);
      while (count > 0 && length < size);
      if (wasWritten(fd, stats)) return undefined;
      if (length !== size) throw missized(tree.shown(path));
      return stats;
    } catch (error) {
      if (systemCode(error) === "ENOENT") return undefined;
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

  private async sendLarge(index: number, [path, size]: Entry, basisBytes: number): Promise<void> {
    const { tree, onSent } = this.offer;
    let file: OpenFile | undefined;
    try {
      file = unlessMissing(() => {
        const { folder, name } = tree.reach(path);
        return OpenFile.seenIn(folder, name, tree.shown(path));
      });
      const grown = Math.max(0, (file?.stats.size ?? 0) - (size ?? 0));
      const fitting = grown <= this.growth ? file : undefined;
      if (fitting) this.growth -= grown;
      const sha256 = await this.large.send(fitting, tree.shown(path), size ?? 0, basisBytes);
      if (fitting && sha256 !== undefined) onSent?.(index, sha256, fitting.stats);
    } catch (error) {
      throw tree.errorAt(path, error);
    } finally {
      file?.close();
    }
  }
}
