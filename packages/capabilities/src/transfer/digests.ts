// The SHA-256 of the files at both ends. Each end hashes only what its index does not know.
import { setTimeout as sleep } from "node:timers/promises";
import type { Located } from "@tool-host/core";
import { hasCode, type Pipe } from "@tool-host/protocol";
import { type HashIndex, pacer, SETTLE_MS } from "@tool-host/system";
import type { Listing } from "./listing.ts";
import { Tree } from "./tree.ts";
import {
  DIGEST_BYTES,
  type Entry,
  Index,
  LANE,
  LaneReader,
  LaneWriter,
  misspoken,
  receivePages,
  sendPages,
} from "./wire.ts";

/** Opening a file takes as long as hashing this much. */
export const FILE_WEIGHT = 2 ** 14;
/** So much is hashed unasked, in less time than the round trip that asking takes. */
const MAX_VOLUNTEERED_BYTES = 4 * 2 ** 20;
/** The most that is read back after a transfer. The next one hashes the rest. */
const MAX_READ_BACK_BYTES = 256 * 2 ** 20;
/** Reading back lets other calls in this often. */
const READ_BACK_SLICE_MS = 0.5;

/** The hash of a regular file, as it is read. */
export function hashFile(tree: Tree, hashes: HashIndex, path: string, signal: AbortSignal): Promise<string> {
  const readAt = Date.now();
  return tree.withFile(path, async (file) => {
    const known = hashes.get(path, file.stats);
    if (known !== undefined) return known;
    const sha256 = await file.sha256(signal);
    if (!file.hasChanged()) hashes.set(path, file.stats, sha256, readAt);
    return sha256;
  });
}

export function saveHashes(hashes: HashIndex, { entries }: Listing): void {
  hashes.save(entries.length, () => entries.map(([path]) => path));
}

/** The sender's part. What it hashes goes into the listing too, as it does at the other end. */
export class DigestSender {
  private readonly pace: () => Promise<void>;

  constructor(
    private readonly tree: Tree,
    private readonly listing: Listing,
    private readonly hashes: HashIndex,
    private readonly signal: AbortSignal,
  ) {
    this.pace = pacer(signal);
  }

  /** Takes from the listing the hashes of files that have changed since it was made. */
  async dropStale(): Promise<void> {
    const { listing, hashes } = this;
    for (const [index, [path]] of listing.entries.entries()) {
      if (listing.hashOf(index) !== hashes.recall(path)?.sha256) listing.setHash(index, undefined);
      await this.pace();
    }
  }

  /** Completes a listing that lacks only a few hashes. */
  async volunteer(): Promise<void> {
    const [{ listing }, lacking] = [this, [] as number[]];
    let weight = 0;
    listing.entries.forEach(({ 1: size }, index) => {
      if (size === null || listing.hasHash(index)) return;
      weight += size + FILE_WEIGHT;
      lacking.push(index);
    });
    if (weight <= MAX_VOLUNTEERED_BYTES) for (const index of lacking) await this.hash(index);
  }

  async answer(pipe: Pipe): Promise<void> {
    const out = new LaneWriter(pipe, LANE.digests);
    for (const index of await receivePages(pipe, LANE.compare, Index))
      await out.write(Buffer.from(await this.hash(index), "hex"));
    await out.flush();
  }

  private async hash(index: number): Promise<string> {
    const entry = this.listing.entries[index];
    if (!entry || entry[1] === null) throw misspoken("asked for a file that was not announced");
    await this.pace();
    // One that has gone is then asked for, and is reported with those that changed.
    const sha256 = await hashFile(this.tree, this.hashes, entry[0], this.signal).catch((error: unknown) => {
      if (hasCode(error, "FileNotFound")) return "00".repeat(DIGEST_BYTES);
      throw error;
    });
    this.listing.setHash(index, sha256);
    return sha256;
  }
}

/** The receiver's view of the sender's hashes. It can ask only once, so what a rehearsal has asked for must do for the run. */
export class SenderDigests {
  private asked: Set<number> | undefined;
  /** Those of them that the listing lacks. */
  private lacking: readonly number[] = [];
  private answer: Promise<void> | undefined;

  constructor(
    private readonly pipe: Pipe,
    private readonly listing: Listing,
  ) {}

  /** Does nothing the second time. */
  async ask(indexes: readonly number[]): Promise<void> {
    if (this.asked) return;
    this.asked = new Set(indexes);
    this.lacking = indexes.filter((index) => this.of(index) === undefined);
    await sendPages(this.pipe, LANE.compare, this.lacking);
  }

  wasAsked(index: number): boolean {
    return this.asked?.has(index) ?? false;
  }

  of(index: number): string | undefined {
    return this.listing.hashOf(index);
  }

  /** Resolves once `of` knows all that were asked for. */
  async arrival(): Promise<void> {
    if (this.asked) await (this.answer ??= this.read());
  }

  private async read(): Promise<void> {
    const all = await new LaneReader(this.pipe, LANE.digests).exactly(this.lacking.length * DIGEST_BYTES);
    for (const [at, index] of this.lacking.entries())
      this.listing.setHash(index, all.toString("hex", at * DIGEST_BYTES, (at + 1) * DIGEST_BYTES));
  }
}

let readingBack: AbortController | undefined;

/** A transfer has better use for the time. */
export const stopReadingBack = () => readingBack?.abort();

/**
 * Has the index learn the files that a transfer wrote, once that is over. They must be read for it: a program that
 * rewrote one in the tick of its rename, and set its mtime back, left the stamp as the transfer did.
 */
export async function readBack(top: Located, hashes: HashIndex, listing: Listing, written: readonly Entry[]) {
  stopReadingBack();
  const [tree, { signal }] = [new Tree(top), (readingBack = new AbortController())];
  const pace = pacer(signal, READ_BACK_SLICE_MS);
  let room = MAX_READ_BACK_BYTES;
  try {
    await sleep(1.2 * SETTLE_MS, undefined, { signal, ref: false });
    for (const [path, size] of written) {
      await pace();
      if (size === null || size > room) continue;
      const stats = tree.look(path);
      if (!stats?.isFile()) return; // Someone is at work there.
      if (!hashes.wouldKeep(path, stats, Date.now())) continue;
      room -= size;
      await hashFile(tree, hashes, path, signal);
    }
  } catch {
    // The files are their owner's again, who may have moved them. The next transfer hashes what is missing.
  } finally {
    tree.close();
    saveHashes(hashes, listing);
  }
}
