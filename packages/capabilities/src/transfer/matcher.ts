// Finds the receiver's blocks in the sender's file, wherever they have moved to.
import { crc32 } from "node:zlib";
import { CHUNK_BYTES, type OpenFile } from "@tool-host/system";
import { MAX_BLOCKS, type Range, SIGNATURE_BYTES, strongOf, WEAK_BYTES } from "./blocks.ts";

/** A part of the file that the basis has too, at `from`. */
export interface Match {
  start: number;
  end: number;
  from: number;
}

/** A block that changed in place is followed by one that is where it was. So many are tried before any other offset. */
const AHEAD_BLOCKS = 4;
/** Trying every offset is slow. After so many new bytes in a row, it is done for only one block in so many. */
const [THOROUGH_BYTES, SPARSE_BLOCKS] = [4 * 2 ** 20, 16];
/** These bound the work that made-up signatures can cause. */
const [MAX_PROBES, MAX_FALSE_HITS] = [4, 8];

const byByte = (value: (byte: number) => number) =>
  Int32Array.from({ length: 256 }, (_, byte) => value(byte));

/** What a byte that enters does to a CRC's register. */
const ENTERING = byByte((byte) => ~crc32(Buffer.of(byte), 0xffffffff));

/** The same for one that leaves, `length` bytes later. A CRC is linear, so eight bits give all 256. */
function leaving(length: number): Int32Array {
  const zeros = Buffer.alloc(length);
  const after = (byte: number) => crc32(zeros, crc32(Buffer.of(byte)));
  const [none, zero] = [crc32(zeros), after(0)];
  const bits = Array.from({ length: 8 }, (_, bit) => after(1 << bit) ^ zero);
  return byByte((byte) =>
    bits.reduce((sum, each, bit) => (byte & (1 << bit) ? sum ^ each : sum), zero ^ none),
  );
}

export class Matcher {
  /** 1 for each block that has been found. */
  readonly used: Uint8Array;
  private readonly weak: Int32Array;
  /** A hash table of the blocks by their CRC, each as its number plus one. */
  private readonly slots: Int32Array;
  private leaving: Int32Array | undefined;
  private window: Buffer | undefined;

  /** The basis has the block with each of `signatures` at that one of `offsets`. */
  constructor(
    private readonly blockBytes: number,
    private readonly offsets: readonly number[],
    private readonly signatures: Buffer,
  ) {
    this.used = new Uint8Array(offsets.length);
    this.weak = Int32Array.from(offsets, (_, block) => signatures.readInt32LE(block * SIGNATURE_BYTES));
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(8 * offsets.length + 1)));
    this.weak.forEach((weak, block) => {
      const slot = this.slotOf(weak);
      if (slot >= 0) this.slots[slot] ||= block + 1;
    });
  }

  /** Adds what it finds in that range of the file to `matches`, in order. */
  async search(
    file: OpenFile,
    [start, end]: Range,
    matches: Match[],
    pace: () => Promise<void>,
  ): Promise<void> {
    const { blockBytes, offsets } = this;
    const reach = (AHEAD_BLOCKS + 1) * blockBytes;
    let [bytes, base]: [Buffer, number] = [Buffer.alloc(0), start];
    let [misses, next] = [0, 0];
    for (
      let position = start;
      offsets.length > 0 && position + blockBytes <= end && matches.length < MAX_BLOCKS;
    ) {
      if (Math.min(end, position + reach) > base + bytes.length) {
        this.window ??= Buffer.allocUnsafe(2 * reach + CHUNK_BYTES);
        const wanted = this.window.subarray(0, end - position);
        [bytes, base] = [await file.readInto(wanted, position), position];
        if (bytes.length < wanted.length) return;
        await pace();
      }
      const at = position - base;
      const weak = crc32(bytes.subarray(at, at + blockBytes)) | 0;
      const block = this.blockAt(bytes, at, weak, next);
      if (block >= 0) {
        const [from, last] = [offsets[block] ?? 0, matches.at(-1)];
        if (last?.end === position && last.from + last.end - last.start === from) last.end += blockBytes;
        else matches.push({ start: position, end: position + blockBytes, from });
        [this.used[block], misses, next] = [1, 0, block + 1];
        position += blockBytes;
        continue;
      }
      const isThorough = misses * blockBytes < THOROUGH_BYTES || misses % SPARSE_BLOCKS === 0;
      const step =
        (misses === 0 && this.stepInPlace(bytes, at)) || (isThorough && this.roll(bytes, at, weak));
      position += step || blockBytes;
      misses++;
    }
  }

  /** The slot that has `weak`, or the free one that would. -1 if there is neither. */
  private slotOf(weak: number): number {
    const { slots } = this;
    for (let probe = 0; probe < MAX_PROBES; probe++) {
      const slot = (weak + probe) & (slots.length - 1);
      const block = slots[slot] ?? 0;
      if (block === 0 || this.weak[block - 1] === weak) return slot;
    }
    return -1;
  }

  /** The first block with this CRC, or -1. */
  private candidate(weak: number): number {
    const slot = this.slotOf(weak);
    return slot < 0 ? -1 : (this.slots[slot] ?? 0) - 1;
  }

  /** The block that `bytes` hold at `at`, or -1. Of equal ones it is `preferred`, so that runs stay whole. */
  private blockAt(bytes: Buffer, at: number, weak: number, preferred = 0): number {
    const block = this.weak[preferred] === weak ? preferred : this.candidate(weak);
    if (block < 0) return -1;
    const start = block * SIGNATURE_BYTES;
    const strong = this.signatures.toString("latin1", start + WEAK_BYTES, start + SIGNATURE_BYTES);
    return strongOf(bytes.subarray(at, at + this.blockBytes)) === strong ? block : -1;
  }

  /** How far on one of the next whole blocks seems to be known, or 0. */
  private stepInPlace(bytes: Buffer, at: number): number {
    const { blockBytes } = this;
    for (let step = blockBytes; step <= AHEAD_BLOCKS * blockBytes; step += blockBytes)
      if (this.candidate(crc32(bytes.subarray(at + step, at + step + blockBytes)) | 0) >= 0) return step;
    return 0;
  }

  /** How far on, within one block, a known block begins, or 0. `weak` is the CRC of the block at `at`. */
  private roll(bytes: Buffer, at: number, weak: number): number {
    const { blockBytes, slots } = this;
    const [leaves, mask] = [(this.leaving ??= leaving(blockBytes)), slots.length - 1];
    const last = Math.min(at + blockBytes - 1, bytes.length - blockBytes);
    let [register, falseHits] = [~weak, 0];
    for (let out = at; out < last && falseHits < MAX_FALSE_HITS; out++) {
      const entered =
        (ENTERING[(register ^ (bytes[out + blockBytes] as number)) & 255] as number) ^ (register >>> 8);
      register = entered ^ (leaves[bytes[out] as number] as number);
      if (slots[~register & mask] === 0 || this.candidate(~register) < 0) continue;
      if (this.blockAt(bytes, out + 1, ~register) >= 0) return out + 1 - at;
      falseHits++;
    }
    return 0;
  }
}
