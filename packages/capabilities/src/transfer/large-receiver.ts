import { createHash } from "node:crypto";
import { type CallContext, type LeaseContext, locateEntry } from "@tool-host/core";
import { hasCode, orUndefined, type Pipe, recycle } from "@tool-host/protocol";
import { CHUNK_BYTES, isUnchanged, OpenFile, pacer, type WholeFile } from "@tool-host/system";
import { Basis, bitmapBytes, layoutOf, markedRanges, MAX_BASIS_BYTES, type Range } from "./blocks.ts";
import type { WantedFile } from "./compare.ts";
import { checksumMismatch, destinationChanged, outgrown, sourcesChanged } from "./errors.ts";
import { type PartialFile, Partials } from "./partials.ts";
import { Tree } from "./tree.ts";
import {
  DIGEST_BYTES,
  isCount,
  isTime,
  isVoid,
  LANE,
  type LaneReader,
  LaneWriter,
  LITERAL,
  misspoken,
  NOT_SENT,
} from "./wire.ts";

/** A file's bytes, which throw at their end unless they match the sender's SHA-256. */
export interface Verified extends Pick<WholeFile, "content" | "size" | "salvage"> {
  /** Known once all of the content has been taken. */
  sha256: () => string;
}

interface Destination {
  lease: LeaseContext;
  tree: Tree;
  pipe: Pipe;
  context: CallContext;
  /** By how many bytes the files may have grown, in all, since they were announced. */
  growth: number;
}

/** Receives files that are never held in one piece. */
export class LargeReceiver {
  private readonly signatures: LaneWriter;
  private readonly partials: Partials;
  private readonly resumed = new Map<WantedFile, PartialFile>();
  private readonly pace: () => Promise<void>;
  private undescribed: WantedFile[] = [];
  private growth: number;

  constructor(
    private readonly at: Destination,
    private readonly data: LaneReader,
    private readonly advance: (bytes: number) => void,
  ) {
    this.signatures = new LaneWriter(at.pipe, LANE.blocks);
    this.partials = new Partials(at.lease);
    this.pace = pacer(at.context.signal);
    this.growth = at.growth;
  }

  /** Takes the files in the order of their coming, and gives the size of each one's basis. */
  expect(jobs: readonly WantedFile[]): number[] {
    for (const job of jobs) {
      const { real } = this.at.tree.locate(job.entry[0]);
      const partial = this.partials.find(real);
      // It may hold parts of the older copy.
      const isUsable =
        partial && partial.size + job.reusable <= MAX_BASIS_BYTES && this.at.context.mayRead(real);
      if (isUsable) this.resumed.set(job, partial);
    }
    this.undescribed = jobs.filter((job) => this.basisBytes(job) > 0).reverse();
    return jobs.map((job) => this.basisBytes(job));
  }

  /** Describes the next bases beside the receiving, up to one that the sender will ask more about. */
  describeAhead(): void {
    const tree = new Tree(this.at.tree.top);
    const describe = async () => {
      for (let job; (job = this.undescribed.pop());) {
        const { first, fine } = this.layoutOf(job);
        await this.describe(tree, job, [[0, this.basisBytes(job)]], first);
        if (fine !== undefined) return;
      }
    };
    // If that fails, no more data will come.
    describe()
      .catch((error: unknown) => this.data.fail(error))
      .finally(() => tree.close());
  }

  /** Hands the next file on the link to `write`, with its size and time as they now are. False if it changed on the way. */
  async receive(
    job: WantedFile,
    write: (job: WantedFile, file: Verified) => Promise<void>,
  ): Promise<boolean> {
    const [{ tree }, [path, announced, mode], layout] = [this.at, job.entry, this.layoutOf(job)];
    const basisBytes = this.basisBytes(job);
    if (basisBytes > 0 && layout.fine !== undefined) {
      const bitmap = await this.data.exactly(bitmapBytes(basisBytes, layout));
      await this.describe(tree, job, markedRanges(bitmap, basisBytes, layout), layout.fine);
      this.describeAhead();
    }
    const [size, mtime] = await this.data.pair();
    if (size === NOT_SENT) return false;
    if (!isCount(size) || !isTime(mtime)) throw misspoken("gave a file an impossible size or time");
    if ((this.growth -= Math.max(0, size - (announced ?? 0))) < 0) throw outgrown(tree.shown(path));
    const changed = sourcesChanged([tree.shown(path)]);
    try {
      await this.withBasis(tree, job, (basis) =>
        write({ ...job, entry: [path, size, mode, mtime] }, this.verified(job, size, basis, changed)),
      );
    } catch (error) {
      if (error === changed) return false;
      throw error;
    }
    const partial = this.partials.find(tree.locate(path).real);
    if (partial) this.partials.drop(partial);
    return true;
  }

  private basisBytes(job: WantedFile): number {
    return (this.resumed.get(job)?.size ?? 0) + job.reusable;
  }

  private layoutOf(job: WantedFile) {
    return layoutOf(this.basisBytes(job), job.entry[1] ?? 0);
  }

  private describe(tree: Tree, job: WantedFile, ranges: readonly Range[], blockBytes: number): Promise<void> {
    return this.withBasis(tree, job, (basis) =>
      basis.describe(ranges, blockBytes, this.signatures, this.pace),
    );
  }

  private async withBasis(tree: Tree, job: WantedFile, work: (basis: Basis) => Promise<void>): Promise<void> {
    const [[path], partial] = [job.entry, this.resumed.get(job)];
    const start = partial && orUndefined(() => OpenFile.at(locateEntry(this.at.lease.root, partial.real)));
    const run = (old?: OpenFile) => {
      if (old && !isUnchanged(job.replaces, old.stats)) throw destinationChanged(tree.shown(path));
      return work(
        new Basis([
          [start, partial?.size ?? 0],
          [old, job.reusable],
        ]),
      );
    };
    await (job.reusable > 0 ? tree.withFile(path, run) : run()).finally(() => start?.close());
  }

  private verified(job: WantedFile, size: number, basis: Basis, changed: Error): Verified {
    const { data, advance, partials } = this;
    const [{ tree, context }, [path]] = [this.at, job.entry];
    const parts = this.parts(size, basis, this.basisBytes(job), changed);
    const hasBasis = this.basisBytes(job) > 0;
    let [sha256, isStopped] = ["", false];
    async function* content() {
      const digest = createHash("sha256");
      try {
        for await (const chunk of parts) {
          digest.update(chunk);
          yield chunk;
          advance(chunk.length);
        }
      } catch (error) {
        isStopped = hasCode(error, "Cancelled");
        throw error;
      }
      const theirs = await data.exactly(DIGEST_BYTES);
      if ((sha256 = digest.digest("hex")) === theirs.toString("hex")) return;
      // Either end's file may have changed after its blocks were compared.
      throw isVoid(theirs) || hasBasis ? changed : checksumMismatch(tree.shown(path));
    }
    const salvage = (at: string) => {
      if (isStopped || context.signal.aborted) partials.keep(tree.locate(path).real, at);
    };
    return { content: content(), size, sha256: () => sha256, salvage };
  }

  /** The file's bytes in order. Each chunk is valid until the next is asked for. */
  private async *parts(
    size: number,
    basis: Basis,
    basisBytes: number,
    changed: Error,
  ): AsyncGenerator<Buffer> {
    let buffer: Buffer | undefined;
    for (let left = size; left > 0;) {
      const [from, length] = await this.data.pair();
      if (length === 0) throw changed;
      const isHere = from === LITERAL || (isCount(from) && from + length <= basisBytes);
      if (!isCount(length) || length > left || !isHere)
        throw misspoken("sent a part that does not fit its file");
      left -= length;
      for (let done = 0; done < length;) {
        const chunk =
          from === LITERAL
            ? await this.data.some(length - done)
            : await basis.fill(
                (buffer ??= Buffer.allocUnsafe(CHUNK_BYTES)).subarray(0, length - done),
                from + done,
              );
        done += chunk.length;
        yield chunk;
        if (from === LITERAL) recycle(chunk);
        else await this.pace();
      }
    }
  }
}
