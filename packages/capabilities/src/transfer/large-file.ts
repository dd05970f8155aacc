// Both ends of a file that is larger than `SMALL_BYTES`, and so is never held in one piece.
import { createHash } from "node:crypto";
import type { Pipe } from "@tool-host/protocol";
import { CHUNK_BYTES, isUnchanged, type OpenFile, pacer } from "@tool-host/system";
import { describeBlocks, receiveChunks, sendChunk } from "./blocks.ts";
import type { WantedFile } from "./compare.ts";
import { checksumMismatch, destinationChanged, missized } from "./errors.ts";
import { Tree } from "./tree.ts";
import { DIGEST_BYTES, LANE, LaneReader, LaneWriter } from "./wire.ts";

export class LargeSender {
  private readonly pace: () => Promise<void>;
  private readonly theirBlocks: LaneReader;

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
    for (let position = 0; position < file.stats.size; position += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, file.stats.size - position);
      const chunk = await file.read(position, length);
      if (chunk.length < length) throw missized(file, shown);
      digest.update(chunk);
      await sendChunk(chunk, position, blocks, this.theirBlocks, this.data);
      await this.pace();
    }
    return digest.digest();
  }
}

/** A file's bytes, which throw at their end unless they match the sender's SHA-256. */
export interface Verified {
  content: Iterable<Buffer> | AsyncIterable<Buffer>;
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
    return { content: content(), sha256: () => sha256 };
  }
}
