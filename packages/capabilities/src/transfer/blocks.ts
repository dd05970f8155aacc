import { hash } from "node:crypto";
import { recycle } from "@tool-host/protocol";
import { CHUNK_BYTES, type OpenFile } from "@tool-host/system";
import { type LaneReader, type LaneWriter, misspoken } from "./wire.ts";

// Replacing a large file by sending only the blocks that differ from those at the same place in the older copy.
// Each 1 MiB chunk travels as a bitmap of the blocks that follow, and then those blocks.

/** Small enough that a database's scattered pages cost little, and its hashes are 0.15% of the file. */
const BLOCK_BYTES = 8 * 1024;
/** A collision costs only a failed transfer, since the whole file's SHA-256 is checked too. */
const HASH_BYTES = 12;
const BLOCKS_PER_CHUNK = CHUNK_BYTES / BLOCK_BYTES;
const BITMAP_BYTES = BLOCKS_PER_CHUNK / 8;

/** How many blocks of an older copy are worth comparing with a new file. Small files are simply sent. */
export function reusableBlocks(oldSize: number, newSize: number): number {
  const common = Math.min(oldSize, newSize);
  return common < CHUNK_BYTES ? 0 : Math.floor(common / BLOCK_BYTES);
}

/** How many of the file's first `blocks` blocks lie in the chunk at `position`. */
export const reusableAt = (position: number, blocks: number) =>
  Math.max(0, Math.min(BLOCKS_PER_CHUNK, blocks - position / BLOCK_BYTES));

const blockOf = (chunk: Buffer, at: number) => chunk.subarray(at * BLOCK_BYTES, (at + 1) * BLOCK_BYTES);
const hashOf = (block: Buffer) => hash("sha256", block, "buffer").subarray(0, HASH_BYTES);
const isSent = (bitmap: Buffer, at: number) => (bitmap.readUInt8(at >> 3) & (1 << (at & 7))) !== 0;

/** The receiver tells what it has. */
export async function describeBlocks(old: OpenFile, blocks: number, out: LaneWriter): Promise<void> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let position = 0; reusableAt(position, blocks) > 0; position += CHUNK_BYTES) {
    const chunk = await old.readInto(buffer, position);
    const length = reusableAt(position, blocks);
    await out.write(Buffer.concat(Array.from({ length }, (_, at) => hashOf(blockOf(chunk, at)))));
  }
  await out.flush();
}

/** The sender gives what the receiver lacks of a chunk that has reusable blocks. */
export async function sendChunk(
  chunk: Buffer,
  position: number,
  blocks: number,
  theirs: LaneReader,
  out: LaneWriter,
): Promise<void> {
  const reusable = reusableAt(position, blocks);
  const hashes = await theirs.exactly(reusable * HASH_BYTES);
  const [bitmap, differing] = [Buffer.alloc(BITMAP_BYTES), [] as Buffer[]];
  for (let at = 0; at * BLOCK_BYTES < chunk.length; at++) {
    const block = blockOf(chunk, at);
    if (at < reusable && hashOf(block).equals(hashes.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES)))
      continue;
    bitmap.writeUInt8(bitmap.readUInt8(at >> 3) | (1 << (at & 7)), at >> 3);
    differing.push(block);
  }
  await out.write(bitmap);
  // A copy, since the chunk is overwritten while the packet waits.
  await out.write(Buffer.concat(differing));
}

/** The receiver's side of `sendChunk`, for a whole file: its `size` bytes in order. Each chunk is valid until the next is asked for. */
export async function* receiveChunks(
  size: number,
  blocks: number,
  old: OpenFile | undefined,
  data: LaneReader,
): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(blocks > 0 ? CHUNK_BYTES : 0);
  let position = 0;
  for (; old && reusableAt(position, blocks) > 0; position += CHUNK_BYTES) {
    const bitmap = await data.exactly(BITMAP_BYTES);
    const chunk = buffer.subarray(0, size - position);
    chunk.fill(0, (await old.readInto(chunk, position)).length);
    for (let at = 0; at * BLOCK_BYTES < chunk.length; at++) {
      const block = blockOf(chunk, at);
      if (isSent(bitmap, at)) (await data.exactly(block.length)).copy(block);
      else if (at >= reusableAt(position, blocks)) throw misspoken("left out a block that is not here");
    }
    yield chunk;
  }
  while (position < size) {
    const bytes = await data.some(size - position);
    position += bytes.length;
    yield bytes;
    recycle(bytes);
  }
}
