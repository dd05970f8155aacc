// Both ends of a file that is larger than `SMALL_BYTES`, and so is never held in one piece.
import { createHash } from "node:crypto";
import { BULK_PACKET_BYTES, PacketBuffers, type Pipe } from "@tool-host/protocol";
import { CHUNK_BYTES, isUnchanged, type OpenFile, pacer } from "@tool-host/system";
import { describeBlocks, receiveChunks, reusableAt, sendChunk } from "./blocks.ts";
import type { WantedFile } from "./compare.ts";
import { checksumMismatch, destinationChanged, missized } from "./errors.ts";
import { Tree } from "./tree.ts";
import { DIGEST_BYTES, LANE, LaneReader, LaneWriter } from "./wire.ts";

export class LargeSender {
  private readonly pace: () => Promise<void>;
  private readonly theirBlocks: LaneReader;
  private readonly buffers = new PacketBuffers();

  constructor(
    pipe: Pipe,
    private readonly data: LaneWriter,
    signal: AbortSignal,
  ) {
    this.pace = pacer(signal);
    this.theirBlocks = new LaneReader(pipe, LANE.blocks);
  }

  /** Sends the file's bytes, and resolves to their SHA-256. */
  async send(file: OpenFile, shown: string, blocks: number): Promise<Buffer> {
    const digest = createHash("sha256");
    const { size } = file.stats;
    let compared: Buffer | undefined;
    for (let position = 0; position < size;) {
      const isCompared = reusableAt(position, blocks) > 0;
      const buffer = isCompared
        ? (compared ??= Buffer.allocUnsafe(CHUNK_BYTES))
        : this.packetFor(size - position);
      const chunk = buffer.length > size - position ? buffer.subarray(0, size - position) : buffer;
      if ((await file.readInto(chunk, position)).length < chunk.length) throw missized(file, shown);
      digest.update(chunk);
      if (isCompared) await sendChunk(chunk, position, blocks, this.theirBlocks, this.data);
      else await this.data.write(chunk);
      position += chunk.length;
      await this.pace();
    }
    return digest.digest();
  }

  private packetFor(left: number): Buffer {
    return left < BULK_PACKET_BYTES ? Buffer.allocUnsafe(left) : this.buffers.take();
  }
}

/** A file's bytes, which throw at their end unless they match the sender's SHA-256. */
export interface Verified {
  content: Iterable<Buffer> | AsyncIterable<Buffer>;
  size?: number;
  /** Known once all of the content has been taken. */
  sha256: () => string;
}

export class LargeReceiver {
  constructor(
    private readonly tree: Tree,
    private readonly pipe: Pipe,
    private readonly data: LaneReader,
    private readonly advance: (bytes: number) => void,
  ) {}

  /** Tells the sender which blocks the files to be replaced have. */
  async describeOldCopies(jobs: readonly WantedFile[]): Promise<void> {
    const [tree, out] = [new Tree(this.tree.top), new LaneWriter(this.pipe, LANE.blocks)];
    try {
      for (const job of jobs.filter(({ blocks }) => blocks > 0))
        await tree.withFile(job.entry[0], (old) =>
          describeBlocks(this.requireSeen(job, old), job.blocks, out),
        );
    } finally {
      tree.close();
    }
  }

  /** Hands the next file on the link to `write`. */
  receive(job: WantedFile, write: (file: Verified) => Promise<void>): Promise<void> {
    if (job.blocks === 0) return write(this.verified(job));
    return this.tree.withFile(job.entry[0], (old) => write(this.verified(job, this.requireSeen(job, old))));
  }

  private requireSeen(job: WantedFile, old: OpenFile): OpenFile {
    if (isUnchanged(job.replaces, old.stats)) return old;
    throw destinationChanged(this.tree.shown(job.entry[0]));
  }

  private verified({ entry: [path, size], blocks }: WantedFile, old?: OpenFile): Verified {
    const { tree, data, advance } = this;
    let sha256 = "";
    async function* content() {
      const digest = createHash("sha256");
      for await (const chunk of receiveChunks(size ?? 0, blocks, old, data)) {
        digest.update(chunk);
        yield chunk;
        advance(chunk.length);
      }
      sha256 = digest.digest("hex");
      if (sha256 !== (await data.exactly(DIGEST_BYTES)).toString("hex"))
        throw checksumMismatch(tree.shown(path));
    }
    return { content: content(), size: size ?? 0, sha256: () => sha256 };
  }
}
