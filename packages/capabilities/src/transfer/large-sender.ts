import { createHash, type Hash } from "node:crypto";
import { BULK_PACKET_BYTES, PacketBuffers, type Pipe } from "@tool-host/protocol";
import { CHUNK_BYTES, type OpenFile, pacer } from "@tool-host/system";
import { bitmapBytes, layoutOf, markedRanges, offsetsIn, type Range, SIGNATURE_BYTES } from "./blocks.ts";
import { missized } from "./errors.ts";
import { type Match, Matcher } from "./matcher.ts";
import { DIGEST_BYTES, LANE, LaneReader, type LaneWriter, LITERAL, NOT_SENT, pairOf } from "./wire.ts";

/** A file that shrinks is padded to the end of its part, so this is the most that can be sent in vain. */
const PART_BYTES = 16 * 2 ** 20;

/** The ranges of a file of `size` bytes that `matches` leave. */
const gapsOf = (matches: readonly Match[], size: number): Range[] =>
  [...matches, { start: size }].map(({ start }, at) => [matches[at - 1]?.end ?? 0, start]);

/** Sends a file that is never held in one piece, as it stood when it was opened. */
export class LargeSender {
  private readonly pace: () => Promise<void>;
  private readonly signatures: LaneReader;
  private readonly buffers = new PacketBuffers();
  private chunk: Buffer | undefined;

  constructor(
    pipe: Pipe,
    private readonly data: LaneWriter,
    signal: AbortSignal,
  ) {
    this.pace = pacer(signal);
    this.signatures = new LaneReader(pipe, LANE.blocks);
  }

  /** Resolves to the SHA-256, or to undefined if there is no file or it changed. The receiver then stores nothing. */
  async send(file: OpenFile | undefined, shown: string, announced: number, basisBytes: number) {
    const matches = basisBytes > 0 ? await this.match(file, announced, basisBytes) : [];
    await this.data.write(pairOf(file?.stats.size ?? NOT_SENT, file?.stats.mtimeMs ?? 0));
    if (!file) return undefined;
    const digest = createHash("sha256");
    if (!(await this.sendParts(file, matches, digest))) {
      if (!file.hasChanged()) throw missized(shown);
      await this.data.write(pairOf(LITERAL, 0));
      return undefined;
    }
    const sha256 = digest.digest();
    // Two readings that agree show the file as it was between them, however it has grown.
    const isSteady = !file.hasChanged() || sha256.equals(await this.hashAgain(file));
    await this.data.write(isSteady ? sha256 : Buffer.alloc(DIGEST_BYTES));
    return isSteady ? sha256.toString("hex") : undefined;
  }

  private async match(file: OpenFile | undefined, announced: number, basisBytes: number): Promise<Match[]> {
    const [layout, size, matches] = [layoutOf(basisBytes, announced), file?.stats.size ?? 0, [] as Match[]];
    await this.data.flush();
    const first = await this.matcherFor([[0, basisBytes]], layout.first);
    if (file) await first.search(file, [0, size], matches, this.pace);
    if (layout.fine === undefined) return matches;

    const { fine } = layout;
    const gaps = gapsOf(matches, size).filter(([start, end]) => end - start >= fine);
    const bitmap = Buffer.alloc(bitmapBytes(basisBytes, layout), gaps.length > 0 ? 255 : 0);
    first.used.forEach((isUsed, at) =>
      bitmap.writeUInt8(bitmap.readUInt8(at >> 3) & ~(isUsed << (at & 7)), at >> 3),
    );
    await this.data.write(bitmap);
    await this.data.flush();
    const [second, finer] = [
      await this.matcherFor(markedRanges(bitmap, basisBytes, layout), fine),
      [] as Match[],
    ];
    if (file) for (const gap of gaps) await second.search(file, gap, finer, this.pace);
    return matches.concat(finer).sort((a, b) => a.start - b.start);
  }

  private async matcherFor(ranges: readonly Range[], blockBytes: number): Promise<Matcher> {
    const offsets = offsetsIn(ranges, blockBytes);
    return new Matcher(blockBytes, offsets, await this.signatures.exactly(offsets.length * SIGNATURE_BYTES));
  }

  /** False if the file ended early. */
  private async sendParts(file: OpenFile, matches: readonly Match[], digest: Hash): Promise<boolean> {
    for (const [at, [start, end]] of gapsOf(matches, file.stats.size).entries()) {
      for (let position = start; position < end; position += PART_BYTES)
        if (!(await this.sendLiteral(file, [position, Math.min(end, position + PART_BYTES)], digest)))
          return false;
      const match = matches[at];
      if (!match) break;
      for (let position = match.start; position < match.end; position += PART_BYTES) {
        const length = Math.min(match.end - position, PART_BYTES);
        if (!(await this.hash(file, [position, position + length], digest))) return false;
        await this.data.write(pairOf(match.from + position - match.start, length));
        // The receiver copies this part while the next is hashed.
        if (length === PART_BYTES) await this.data.flush();
      }
    }
    return true;
  }

  private async sendLiteral(file: OpenFile, [start, end]: Range, digest: Hash): Promise<boolean> {
    let isWhole = true;
    await this.data.write(pairOf(LITERAL, end - start));
    for (let position = start; position < end; position += BULK_PACKET_BYTES) {
      const chunk =
        end - position < BULK_PACKET_BYTES ? Buffer.allocUnsafe(end - position) : this.buffers.take();
      const { length } = await file.readInto(chunk, position);
      if (length < chunk.length) isWhole = false;
      digest.update(chunk.fill(0, length));
      await this.data.write(chunk);
      await this.pace();
    }
    return isWhole;
  }

  private async hash(file: OpenFile, [start, end]: Range, digest: Hash): Promise<boolean> {
    const buffer = (this.chunk ??= Buffer.allocUnsafe(CHUNK_BYTES));
    for (let position = start; position < end; position += CHUNK_BYTES) {
      const chunk = buffer.subarray(0, end - position);
      if ((await file.readInto(chunk, position)).length < chunk.length) return false;
      digest.update(chunk);
      await this.pace();
    }
    return true;
  }

  private async hashAgain(file: OpenFile): Promise<Buffer> {
    const digest = createHash("sha256");
    await this.hash(file, [0, file.stats.size], digest);
    return digest.digest();
  }
}
