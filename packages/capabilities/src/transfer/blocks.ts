// Sending only what the receiver's basis lacks. The basis is what it has of a file: an older copy, and what arrived
// before a cancellation. It gives a signature of each block, and the sender looks for those at every offset, as rsync does.
// A large basis is described twice: coarsely, and then finely where that found nothing.
import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { CHUNK_BYTES, type OpenFile } from "@tool-host/system";
import { type LaneWriter, SMALL_BYTES } from "./wire.ts";

/** A CRC-32 and the start of a SHA-256. A collision costs only a failed file, since the whole file's SHA-256 is checked too. */
export const [WEAK_BYTES, SIGNATURE_BYTES] = [4, 10];
export const MAX_BASIS_BYTES = 64 * 2 ** 30;
/** Up to here the blocks are so few that describing them twice would not pay for its round trip. */
const ONE_LEVEL_BYTES = 32 * 2 ** 20;
/** A database's page. */
const LEAST_FINE_BYTES = 4096;
export const MAX_BLOCKS = 2 ** 19;
const [FINE_A_COARSE, MAX_COARSE_BYTES] = [64, 2 * 2 ** 20];

/** The sizes of blocks. Both ends work them out from the sizes of the basis and of the file as it was announced. */
export interface Layout {
  first: number;
  fine?: number;
}

export function layoutOf(basisBytes: number, size: number): Layout {
  const larger = Math.min(MAX_BASIS_BYTES, Math.max(basisBytes, size));
  if (larger <= ONE_LEVEL_BYTES) return { first: Math.ceil(2 * Math.sqrt(larger)) };
  const fine = Math.max(LEAST_FINE_BYTES, 2 ** Math.ceil(Math.log2(larger / MAX_BLOCKS)));
  return { first: Math.min(MAX_COARSE_BYTES, FINE_A_COARSE * fine), fine };
}

/** How much of an older copy is worth comparing with a new file. Small files are simply sent. */
export const reusableBytes = (oldSize: number, newSize: number) =>
  Math.min(oldSize, newSize) > SMALL_BYTES ? Math.min(oldSize, MAX_BASIS_BYTES) : 0;

export const strongOf = (block: Buffer) =>
  hash("sha256", block, "binary").slice(0, SIGNATURE_BYTES - WEAK_BYTES);

/** From `start` to before `end`. */
export type Range = [start: number, end: number];

export const bitmapBytes = (basisBytes: number, { first }: Layout) => Math.ceil(basisBytes / first / 8);

/** The parts of the basis whose coarse blocks are marked, lowest bit first. The last block may be short. */
export function markedRanges(bitmap: Buffer, basisBytes: number, { first }: Layout): Range[] {
  const ranges: Range[] = [];
  for (let at = 0; at * first < basisBytes; at++)
    if (bitmap.readUInt8(at >> 3) & (1 << (at & 7)))
      ranges.push([at * first, Math.min(basisBytes, (at + 1) * first)]);
  return ranges;
}

/** Where each whole block of these ranges begins. */
export function offsetsIn(ranges: readonly Range[], blockBytes: number): number[] {
  const offsets: number[] = [];
  for (const [start, end] of ranges)
    for (let at = start; at + blockBytes <= end; at += blockBytes) offsets.push(at);
  return offsets;
}

/** Files end to end, each of a set length. What one lacks of that reads as zeros. */
export class Basis {
  constructor(private readonly parts: readonly [file: OpenFile | undefined, length: number][]) {}

  async fill(buffer: Buffer, position: number): Promise<Buffer> {
    let start = 0;
    for (const [file, length] of this.parts) {
      const part = buffer.subarray(Math.max(0, start - position), Math.max(0, start + length - position));
      const read = await file?.readInto(part, Math.max(0, position - start));
      part.fill(0, read?.length ?? 0);
      start += length;
    }
    return buffer;
  }

  /** Sends the signature of each whole block of these ranges. */
  async describe(ranges: readonly Range[], blockBytes: number, out: LaneWriter, pace: () => Promise<void>) {
    const buffer = Buffer.allocUnsafe(blockBytes * Math.ceil(CHUNK_BYTES / blockBytes));
    for (const [start, end] of ranges) {
      for (let position = start; position + blockBytes <= end; position += buffer.length) {
        const chunk = await this.fill(buffer.subarray(0, end - position), position);
        const signatures = Buffer.allocUnsafe(Math.floor(chunk.length / blockBytes) * SIGNATURE_BYTES);
        for (let [at, to] = [0, 0]; to < signatures.length; at += blockBytes) {
          const block = chunk.subarray(at, at + blockBytes);
          to = signatures.writeUInt32LE(crc32(block), to);
          to += signatures.write(strongOf(block), to, "latin1");
        }
        await out.write(signatures);
        await pace();
      }
    }
    await out.flush();
  }
}
