// How the listing crosses the link. Both ends remember the last one between them, so a run of entries that is in that
// one travels as its digest.
//
// A digest stands only for what this sender has itself listed before, and never for what is on the receiver's disk. So
// which digests the receiver knows tells nothing, and it judges the whole listing as if every entry had been sent.
import { createHash } from "node:crypto";
import type { LeaseContext, Siblings } from "@tool-host/core";
import type { Pipe } from "@tool-host/protocol";
import { Cached, type CacheFormat } from "@tool-host/system";
import * as z from "zod";
import { nameOf, parentOf, requireTree } from "./names.ts";
import type { Tree } from "./tree.ts";
import {
  DIGEST_BYTES,
  type Entry,
  ENTRY_WEIGHT,
  Index,
  isCount,
  isTime,
  LANE,
  MAX_ENTRIES,
  misspoken,
  receivePages,
  sendPages,
  tooManyEntries,
} from "./wire.ts";

/** One change in a large folder has only so many entries listed again. */
const RUN_ENTRIES = 256;
/** A shorter listing is not worth remembering. */
const LEAST_ENTRIES = 16;
/** The memory that a remembered entry takes, apart from its path. */
const REMEMBERED_WEIGHT = 200;
/** A byte that is 1 if the hash is known, and then the hash or zeros. */
const HASH_BYTES = 1 + DIGEST_BYTES;

/** An entry, with the SHA-256 of its file in hex if the sender knows that. */
type Row = [...Entry, sha256?: string];

const TRIAL = Buffer.alloc(DIGEST_BYTES);
const isSha256 = (value: unknown) =>
  typeof value === "string" &&
  value.length === 2 * DIGEST_BYTES &&
  TRIAL.write(value, "hex") === DIGEST_BYTES;

/** Checked by hand, since a schema takes ten times as long for each of many entries. */
function isRow(row: unknown): boolean {
  if (!Array.isArray(row)) return false;
  const [path, size, mode, mtimeMs, sha256] = row as unknown[];
  return (
    typeof path === "string" &&
    path.length <= 4096 &&
    (size === null || isCount(size)) &&
    isCount(mode) &&
    isTime(mtimeMs) &&
    (row.length === 4 || (row.length === 5 && size !== null && isSha256(sha256)))
  );
}

/** A row, or the digest of a run. */
const Item = z.custom<Row | string>((item) => isRow(item) || isSha256(item));

/** Entries of one folder that follow each other, from `start` to before `end`. The top is in none. */
interface Run {
  folder: string;
  start: number;
  end: number;
  /** Once they were needed. */
  names?: readonly string[];
}

/** `start` is the index of the first of the names. */
export type ListedFolder = Pick<Siblings, "folder" | "names"> & { start: number };

export class Listing {
  private cut: Run[] | undefined;
  private digests: Map<string, Run> | undefined;
  private isTree = false;

  constructor(
    readonly entries: Entry[] = [],
    /** The sender's SHA-256 of each entry. As texts they would double the heap that a listing takes. */
    private hashes = Buffer.alloc(0),
  ) {}

  /** The same below another top folder. It shares `runs`, and whatever else has been worked out. */
  below([path, size, mode, mtimeMs]: Row): Listing {
    const copy = new Listing(this.entries.with(0, [path, size, mode, mtimeMs]), Buffer.from(this.hashes));
    [copy.cut, copy.digests, copy.isTree] = [this.cut, this.digests, this.isTree];
    return copy;
  }

  /** Whether `below` has made it of `other`, and no hash has changed since. */
  isCopyOf(other: Listing): boolean {
    return this.digests !== undefined && this.digests === other.digests;
  }

  requireTree(): void {
    if (!this.isTree) requireTree(this.entries);
    this.isTree = true;
  }

  /** Only before `runs` is first used. */
  add(entry: Entry, sha256?: string): void {
    const bytes = this.entries.push(entry) * HASH_BYTES;
    if (bytes > this.hashes.length) this.hashes = Buffer.concat([this.hashes], 2 * bytes);
    if (sha256 !== undefined) this.writeHash(bytes - HASH_BYTES, sha256);
  }

  addRow([path, size, mode, mtimeMs, sha256]: Row): void {
    this.add([path, size, mode, mtimeMs], sha256);
  }

  hasHash(index: number): boolean {
    return this.hashes[index * HASH_BYTES] === 1;
  }

  /** In hex, if it is known. */
  hashOf(index: number): string | undefined {
    const start = index * HASH_BYTES;
    return this.hasHash(index) ? this.hashes.toString("hex", start + 1, start + HASH_BYTES) : undefined;
  }

  setHash(index: number, sha256: string | undefined): void {
    if (this.hashOf(index) === sha256) return;
    if (sha256 === undefined) this.hashes.fill(0, index * HASH_BYTES, (index + 1) * HASH_BYTES);
    else this.writeHash(index * HASH_BYTES, sha256);
    this.digests = undefined;
  }

  get runs(): readonly Run[] {
    if (this.cut) return this.cut;
    const runs: Run[] = [];
    let [run, prefix]: [Run | undefined, string] = [undefined, ""];
    this.entries.forEach(([path], index) => {
      if (index === 0) return;
      const isBeside = path.startsWith(prefix) && !path.includes("/", prefix.length);
      if (run && isBeside && index - run.start < RUN_ENTRIES) run.end++;
      else {
        runs.push((run = { folder: parentOf(path), start: index, end: index + 1 }));
        prefix = run.folder && `${run.folder}/`;
      }
    });
    return (this.cut = runs);
  }

  get runsByDigest(): ReadonlyMap<string, Run> {
    return (this.digests ??= new Map(this.runs.map((run) => [this.digestOf(run), run])));
  }

  *rows(start = 0, end = this.entries.length): Generator<Row> {
    for (let index = start; index < end; index++) {
      const [entry, sha256] = [this.entries[index], this.hashOf(index)];
      if (entry) yield sha256 === undefined ? entry : [...entry, sha256];
    }
  }

  /** The entries of each run, as policy takes them. */
  folders(tree: Tree): ListedFolder[] {
    return this.runs.map((run) => ({
      start: run.start,
      folder: tree.locate(run.folder),
      names: (run.names ??= this.entries.slice(run.start, run.end).map(([path]) => nameOf(path))),
    }));
  }

  private writeHash(start: number, sha256: string): void {
    this.hashes[start] = 1;
    this.hashes.write(sha256, start + 1, DIGEST_BYTES, "hex");
  }

  private digestOf({ start, end }: Run): string {
    const numbers = new Float64Array(3 * (end - start));
    let text = "";
    this.entries.slice(start, end).forEach((entry, at) => {
      text += `${entry[0]}\0`;
      numbers[3 * at] = entry[1] ?? -1;
      numbers[3 * at + 1] = entry[2];
      numbers[3 * at + 2] = entry[3];
    });
    return createHash("sha256")
      .update(`${end - start} ${text}`)
      .update(numbers)
      .update(this.hashes.subarray(start * HASH_BYTES, end * HASH_BYTES))
      .digest("hex");
  }
}

const RECEIVED: CacheFormat<Listing, Row> = {
  name: "received-1",
  empty: () => new Listing(),
  add: (listing, row) => listing.addRow(row),
  rowsOf: (listing) => listing.rows(),
  weigh: ({ entries }) => entries.reduce((bytes, [path]) => bytes + REMEMBERED_WEIGHT + path.length, 0),
};

const SENT: CacheFormat<Set<string>, string> = {
  name: "sent-1",
  empty: () => new Set(),
  add: (digests, digest) => digests.add(digest),
  rowsOf: (digests) => digests,
  weigh: ({ size }) => size * REMEMBERED_WEIGHT,
};

/** The two ends of a transfer, as its caller named them. On a host, the other end is the lease's holder. */
export interface Ends {
  path: string;
  peer?: string;
}

const keyOf = ({ holder, root }: LeaseContext, { path, peer }: Ends) => [
  holder?.holder,
  holder?.keyId,
  root,
  path,
  peer,
];

const isSame = (digests: Pick<ReadonlySet<string>, "size" | "has">, { runsByDigest }: Listing) =>
  digests.size === runsByDigest.size && [...runsByDigest.keys()].every((digest) => digests.has(digest));

/** The sender's memory of what it last listed. It is only a guess at what the receiver remembers. */
export class ListingSender {
  private constructor(
    private readonly cached: Cached<Set<string>, string>,
    private readonly sent: ReadonlySet<string>,
  ) {}

  static async open(lease: LeaseContext, ends: Ends): Promise<ListingSender> {
    const cached = new Cached(lease, SENT, keyOf(lease, ends));
    return new ListingSender(cached, await cached.load());
  }

  get isRepeat(): boolean {
    return this.sent.size > 0;
  }

  async send(pipe: Pipe, listing: Listing): Promise<void> {
    const known = new Map<Run, string>();
    if (this.isRepeat)
      for (const [digest, run] of listing.runsByDigest) if (this.sent.has(digest)) known.set(run, digest);
    function* items() {
      yield* listing.rows(0, 1);
      for (const run of listing.runs) {
        const digest = known.get(run);
        if (digest === undefined) yield* listing.rows(run.start, run.end);
        else yield digest;
      }
    }
    await sendPages(pipe, LANE.listing, items());
    if (known.size === 0) return;
    const [runs, unknown] = [[...known.keys()], await receivePages(pipe, LANE.listing, Index)];
    for (const place of unknown) {
      const run = runs[place];
      if (!run) throw misspoken("asked about a digest that was not announced");
      known.delete(run);
    }
    if (unknown.length > 0) await sendPages(pipe, LANE.listing, items());
  }

  remember(listing: Listing): void {
    if (listing.entries.length >= LEAST_ENTRIES && !isSame(this.sent, listing))
      this.cached.store(new Set(listing.runsByDigest.keys()));
  }
}

const weightOf = (entries: readonly Entry[]) =>
  entries.reduce((bytes, entry) => bytes + ENTRY_WEIGHT + 2 * entry[0].length, 0);

/** The receiver's memory of what it was last offered. */
export class ListingReceiver {
  private constructor(
    private readonly cached: Cached<Listing, Row>,
    readonly last: Listing,
  ) {}

  static async open(lease: LeaseContext, ends: Ends): Promise<ListingReceiver> {
    const cached = new Cached(lease, RECEIVED, keyOf(lease, ends));
    return new ListingReceiver(cached, await cached.load());
  }

  /** The entries that came as a digest are the very ones of `last`. */
  async receive(pipe: Pipe): Promise<Listing> {
    const known = this.last.runsByDigest; // Worked out while the sender is busy.
    const items = await receivePages(pipe, LANE.listing, Item);
    const digests = items.filter((item) => typeof item === "string");
    if (digests.length === 0) return this.expand(items, pipe);
    const unknown = digests.flatMap((digest, place) => (known.has(digest) ? [] : place));
    await sendPages(pipe, LANE.listing, unknown);
    if (unknown.length > 0) return this.expand(await receivePages(pipe, LANE.listing, Item), pipe);
    const [{ last }, [top]] = [this, items];
    const isAsLast =
      typeof top === "object" &&
      top[0] === "" &&
      top[1] === null &&
      items.length === last.runs.length + 1 &&
      digests.length === last.runs.length &&
      digests.every((digest, at) => known.get(digest) === last.runs[at]);
    if (!isAsLast) return this.expand(items, pipe);
    last.requireTree();
    pipe.keep?.(weightOf(last.entries));
    return last.below(top);
  }

  /** For a transfer that has ended well, so that this tells the sender nothing that it has not heard. */
  remember(listing: Listing): void {
    if (listing.entries.length >= LEAST_ENTRIES && !listing.isCopyOf(this.last)) this.cached.store(listing);
  }

  private expand(items: readonly (Row | string)[], pipe: Pipe): Listing {
    const [listing, { last }] = [new Listing(), this];
    for (const item of items) {
      if (typeof item !== "string") {
        listing.addRow(item);
        continue;
      }
      const run = last.runsByDigest.get(item);
      if (!run) throw misspoken("sent a digest in place of entries that were asked for");
      const entries = last.entries.slice(run.start, run.end);
      pipe.keep?.(weightOf(entries));
      entries.forEach((entry, at) => listing.add(entry, last.hashOf(run.start + at)));
      if (listing.entries.length > MAX_ENTRIES) throw tooManyEntries();
    }
    return listing;
  }
}
