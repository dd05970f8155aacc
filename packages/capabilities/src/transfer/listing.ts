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
import { nameOf, parentOf } from "./names.ts";
import type { Tree } from "./tree.ts";
import {
  type Entry,
  ENTRY_WEIGHT,
  Index,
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
/** The heap that a remembered entry takes, apart from its path. */
const REMEMBERED_WEIGHT = 220;

/** An entry, with the SHA-256 of its file in hex if the sender knows that. */
type Row = [...Entry, sha256?: string];

const isCount = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;
const isSha256 = (value: unknown) => typeof value === "string" && /^[0-9a-f]{64}$/.test(value);

/** Checked by hand, since a schema takes ten times as long for each of many entries. */
function isRow(row: unknown): boolean {
  if (!Array.isArray(row)) return false;
  const [path, size, mode, mtimeMs, sha256] = row as unknown[];
  return (
    typeof path === "string" &&
    path.length <= 4096 &&
    (size === null || isCount(size)) &&
    isCount(mode) &&
    typeof mtimeMs === "number" &&
    Math.abs(mtimeMs) <= 8e15 &&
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
}

/** `start` is the index of the first of the names. */
export type ListedFolder = Pick<Siblings, "folder" | "names"> & { start: number };

export class Listing {
  readonly entries: Entry[] = [];
  /** The sender's SHA-256 of each entry, in hex, where it is known. */
  readonly hashes: (string | undefined)[] = [];
  private cut: Run[] | undefined;
  private digests: Map<string, Run> | undefined;

  static of(rows: Iterable<Row>): Listing {
    const listing = new Listing();
    for (const row of rows) listing.addRow(row);
    return listing;
  }

  /** Only before `runs` is first used. */
  add(entry: Entry, sha256?: string): void {
    this.entries.push(entry);
    this.hashes.push(sha256);
  }

  addRow([path, size, mode, mtimeMs, sha256]: Row): void {
    this.add([path, size, mode, mtimeMs], sha256);
  }

  setHash(index: number, sha256: string | undefined): void {
    if (this.hashes[index] === sha256) return;
    this.hashes[index] = sha256;
    this.digests = undefined;
  }

  get runs(): readonly Run[] {
    if (this.cut) return this.cut;
    const runs: Run[] = [];
    let [run, prefix]: [Run | undefined, string] = [undefined, ""];
    this.entries.forEach(([path], index) => {
      if (index === 0) return;
      const isBeside = path.startsWith(prefix) && !path.includes("/", prefix.length);
      if (run && isBeside && index - run.start < RUN_ENTRIES) return void run.end++;
      runs.push((run = { folder: parentOf(path), start: index, end: index + 1 }));
      prefix = run.folder && `${run.folder}/`;
    });
    return (this.cut = runs);
  }

  get runsByDigest(): ReadonlyMap<string, Run> {
    return (this.digests ??= new Map(this.runs.map((run) => [this.digestOf(run), run])));
  }

  *rows(start = 0, end = this.entries.length): Generator<Row> {
    for (let index = start; index < end; index++) {
      const [entry, sha256] = [this.entries[index], this.hashes[index]];
      if (entry) yield sha256 === undefined ? entry : [...entry, sha256];
    }
  }

  /** The entries of each run, as policy takes them. */
  folders(tree: Tree): ListedFolder[] {
    return this.runs.map(({ folder, start, end }) => ({
      start,
      folder: tree.locate(folder),
      names: this.entries.slice(start, end).map(([path]) => nameOf(path)),
    }));
  }

  private digestOf({ start, end }: Run): string {
    const numbers = new Float64Array(3 * (end - start));
    let text = "";
    this.entries.slice(start, end).forEach((entry, at) => {
      text += `${entry[0]}\0${this.hashes[start + at] ?? ""}\0`;
      numbers[3 * at] = entry[1] ?? -1;
      numbers[3 * at + 1] = entry[2];
      numbers[3 * at + 2] = entry[3];
    });
    return createHash("sha256")
      .update(`${end - start} ${text}`)
      .update(numbers)
      .digest("hex");
  }
}

const RECEIVED: CacheFormat<Listing, Row> = {
  name: "received-1",
  parse: (rows) => Listing.of(rows),
  rowsOf: (listing) => listing.rows(),
  weigh: ({ entries }) => entries.reduce((bytes, [path]) => bytes + REMEMBERED_WEIGHT + path.length, 0),
};

const SENT: CacheFormat<ReadonlySet<string>, string> = {
  name: "sent-1",
  parse: (digests) => new Set(digests),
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
    private readonly cached: Cached<ReadonlySet<string>, string>,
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

/** The receiver's memory of what it was last offered. */
export class ListingReceiver {
  /** Whether the listing that came was `last` again, and nothing else. */
  private isAsLast = false;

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
    const items = await receivePages(pipe, LANE.listing, Item);
    const digests = items.filter((item) => typeof item === "string");
    if (digests.length === 0) return this.expand(items, pipe);
    const unknown = digests.flatMap((digest, place) => (this.last.runsByDigest.has(digest) ? [] : place));
    await sendPages(pipe, LANE.listing, unknown);
    if (unknown.length > 0) return this.expand(await receivePages(pipe, LANE.listing, Item), pipe);
    this.isAsLast = digests.length === items.length - 1 && digests.length === this.last.runs.length;
    return this.expand(items, pipe);
  }

  /** For a transfer that has ended well, so that this tells the sender nothing that it has not heard. */
  remember(listing: Listing): void {
    const isKnown = this.isAsLast && listing.hashes.every((sha256, at) => sha256 === this.last.hashes[at]);
    if (listing.entries.length >= LEAST_ENTRIES && !isKnown) this.cached.store(listing);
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
      let weight = 0;
      last.entries.slice(run.start, run.end).forEach((entry, at) => {
        listing.add(entry, last.hashes[run.start + at]);
        weight += ENTRY_WEIGHT + 2 * entry[0].length;
      });
      pipe.keep?.(weight);
      if (listing.entries.length > MAX_ENTRIES) throw tooManyEntries();
    }
    return listing;
  }
}
