import { grouped } from "@tool-host/core";
import {
  decode,
  MAX_PACKET_BYTES,
  type Packet,
  parseJson,
  type Pipe,
  ToolHostError,
  unlessAborted,
} from "@tool-host/protocol";
import * as z from "zod";

/**
 * The lanes of a transfer, in the order of their use. No step waits for an answer about a single file, so the number
 * of round trips does not grow with the tree.
 */
export const LANE = {
  /** Sender: every entry, in pages. */
  listing: 0,
  /** Receiver: the files that it has in the same size, in pages of indexes. */
  compare: 1,
  /** Sender: the SHA-256 of each of those. */
  digests: 2,
  /** Receiver: the files to send, in pages of an index and the size of its basis. */
  wanted: 3,
  /** Receiver: the signatures of each basis's blocks. */
  blocks: 4,
  /** Sender: each wanted file's bytes and then its SHA-256. Nothing here has a name, so nothing unannounced can come. */
  data: 5,
  /** Sender: it has failed, and what came before this is all. */
  stop: 6,
  /** Sender, after the listing: the links, in pages. */
  links: 7,
  /** Before the files to send. Receiver: what it would delete, in pages. Sender: the indexes of those that must stay. */
  extras: 8,
} as const;

export const DIGEST_BYTES = 32;
/** Up to here a file is held and hashed in one piece, which takes half the time of streaming it. */
export const SMALL_BYTES = 64 * 1024;
/** Together they keep a listing within a few hundred megabytes. */
export const MAX_ENTRIES = 500_000;
const MAX_LIST_BYTES = 128 * 1024 * 1024;
/** The heap that a listed entry takes apart from its name, with what is worked out from it. */
export const ENTRY_WEIGHT = 512;
/** The same for the items of the lists that only point into the listing. */
const ITEM_WEIGHTS: Record<number, number> = { [LANE.compare]: 16, [LANE.wanted]: 192 };
/** `sendPages` makes pages of under 70,000 values. */
const PAGE_JSON = { depth: 8, values: 100_000 };

const Count = z.int().nonnegative();

/** A path below the top with `/` between names (empty for the top), a size (null for a folder), a mode and an mtime. */
export type Entry = [path: string, size: number | null, mode: number, mtimeMs: number];

export const isCount = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;
export const isTime = (value: unknown) => typeof value === "number" && Math.abs(value) <= 8e15;

/** In place of a large file's size: it is not sent. In place of a part's offset in the basis: its bytes follow. */
export const [NOT_SENT, LITERAL] = [-1, -1];

/** A large file's size and mtime, or a part's offset and length. */
export function pairOf(first: number, second: number): Buffer {
  const bytes = Buffer.allocUnsafe(16);
  bytes.writeDoubleLE(second, bytes.writeDoubleLE(first));
  return bytes;
}

/** Zeros in place of a SHA-256 say that the file has changed, and that what came of it does not count. */
export const isVoid = (digest: Buffer) => digest.every((byte) => byte === 0);

export const Index = Count;
export const Wanted = z.tuple([Index, Count]);

/** Small writes are gathered to this size, so that many small files share a packet. */
const BATCH_BYTES = 256 * 1024;

const otherEndStopped = () => new ToolHostError("Cancelled", "The other end stopped the transfer.");

export const misspoken = (what: string) =>
  new ToolHostError("ProtocolMismatch", `The other end of the transfer ${what}, so it was stopped.`);

async function nextOn(pipe: Pipe, lane: number): Promise<Packet> {
  const packet = await pipe.receive();
  if (!packet || packet.lane === LANE.stop) throw otherEndStopped();
  if (packet.lane !== lane) throw misspoken("sent something out of turn");
  return packet;
}

/** Sends a list as JSON arrays, and an empty packet after the last. */
export async function sendPages(pipe: Pipe, lane: number, items: Iterable<unknown>): Promise<void> {
  let page = "";
  const flush = () => pipe.send(lane, Buffer.from(`[${page.slice(1)}]`));
  for (const item of items) {
    page += `,${JSON.stringify(item)}`;
    // Three bytes a character at most, so a page stays well under a packet.
    if (page.length < BATCH_BYTES / 2) continue;
    await flush();
    page = "";
  }
  if (page !== "") await flush();
  await pipe.send(lane, Buffer.alloc(0));
}

export async function receivePages<T>(pipe: Pipe, lane: number, item: z.ZodType<T>): Promise<T[]> {
  const [items, Page] = [[] as T[], z.array(item)];
  let total = 0;
  for (let { bytes } = await nextOn(pipe, lane); bytes.length > 0; { bytes } = await nextOn(pipe, lane)) {
    const page = decode(Page, parseJson(bytes.toString(), PAGE_JSON));
    pipe.keep?.(2 * bytes.length + (ITEM_WEIGHTS[lane] ?? ENTRY_WEIGHT) * page.length);
    for (const each of page) items.push(each);
    total += bytes.length;
    if (items.length > MAX_ENTRIES || total > MAX_LIST_BYTES) throw tooManyEntries();
  }
  return items;
}

export function tooManyEntries(): ToolHostError {
  return new ToolHostError(
    "LimitExceeded",
    `A transfer holds ${grouped(MAX_ENTRIES)} files and folders at most, listed in ${MAX_LIST_BYTES / 2 ** 20} MiB. Send it in parts, or exclude some.`,
  );
}

/** One lane as a stream of bytes, to write. */
export class LaneWriter {
  private batch: Buffer[] = [];
  private batchBytes = 0;

  constructor(
    private readonly pipe: Pipe,
    private readonly lane: number,
  ) {}

  /** `bytes` holds a packet's worth at most, and must not be reused. */
  async write(bytes: Buffer): Promise<void> {
    if (this.batchBytes + bytes.length > MAX_PACKET_BYTES || bytes.length >= BATCH_BYTES) await this.flush();
    this.batch.push(bytes);
    this.batchBytes += bytes.length;
    if (this.batchBytes >= BATCH_BYTES) await this.flush();
  }

  async flush(): Promise<void> {
    const [batch, length] = [this.batch, this.batchBytes];
    [this.batch, this.batchBytes] = [[], 0];
    if (length > 0)
      await this.pipe.send(this.lane, batch.length === 1 && batch[0] ? batch[0] : Buffer.concat(batch));
  }
}

/** One lane as a stream of bytes, to read. */
export class LaneReader {
  /** How many bytes have arrived. */
  received = 0;
  private rest: Buffer = Buffer.alloc(0);
  private readonly failed = new AbortController();

  constructor(
    private readonly pipe: Pipe,
    private readonly lane: number,
  ) {}

  get hasMore(): boolean {
    return this.rest.length > 0;
  }

  /** Makes a read that has to wait fail with `reason`. */
  fail(reason: unknown): void {
    this.failed.abort(reason);
  }

  /** At least one byte and at most `most`, without a copy. */
  async some(most: number): Promise<Buffer> {
    while (this.rest.length === 0) {
      this.rest = (await unlessAborted(nextOn(this.pipe, this.lane), this.failed.signal)).bytes;
      this.received += this.rest.length;
    }
    return this.take(most);
  }

  async exactly(length: number): Promise<Buffer> {
    if (this.rest.length >= length) return this.take(length);
    const parts: Buffer[] = [];
    for (let left = length; left > 0; left -= parts.at(-1)?.length ?? 0) parts.push(await this.some(left));
    return parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
  }

  async pair(): Promise<[number, number]> {
    const bytes = await this.exactly(16);
    return [bytes.readDoubleLE(0), bytes.readDoubleLE(8)];
  }

  private take(most: number): Buffer {
    // A whole packet is given as it is, so that its reader can recycle it.
    const bytes = most < this.rest.length ? this.rest.subarray(0, most) : this.rest;
    this.rest = this.rest.subarray(bytes.length);
    return bytes;
  }
}
