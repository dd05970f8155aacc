import { readdirSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { type LeaseContext, look } from "@tool-host/core";
import { Cached, type CacheFormat } from "./cache.ts";
import { type FileStamp, hasStamp, isSettled, TrustedDisks } from "./file-stamp.ts";
import { PinnedFolder, under } from "./pinned-folder.ts";

/** With the device, by which a disk is known to be trusted. */
export type DiskStamp = FileStamp & Pick<Stats, "dev">;

/** What is in a folder, sorted by name. */
export interface FolderEntries {
  names: readonly string[];
  /** From the index's top. */
  paths: readonly string[];
}

/** The memory that one file takes, apart from its path. */
const FILE_WEIGHT = 220;
/** Less than both of these is hashed in no more time than it takes to keep. */
const [LEAST_FILES, LEAST_BYTES] = [16, 1024 * 1024];
const MAX_FOLDERS = 100_000;
/** A stamp of four doubles, and then a hash. */
const [SLOT_BYTES, STAMP_BYTES] = [64, 32];

type Row = [path: string, ino: number, size: number, mtimeMs: number, ctimeMs: number, sha256: string];

/** The records lie outside the heap, which the engine lets grow to four times what is alive in it. */
class HashTable {
  /** Where each file's record begins. */
  readonly slots = new Map<string, number>();
  /** They are cheap to read once, so they are not saved. */
  readonly folders = new Map<string, FileStamp & FolderEntries>();
  private bytes = Buffer.alloc(0);
  private end = 0;
  private readonly free: number[] = [];

  stampAt(slot: number): FileStamp {
    const { bytes } = this;
    return {
      ino: bytes.readDoubleLE(slot),
      size: bytes.readDoubleLE(slot + 8),
      mtimeMs: bytes.readDoubleLE(slot + 16),
      ctimeMs: bytes.readDoubleLE(slot + 24),
    };
  }

  hashAt(slot: number): string {
    return this.bytes.toString("hex", slot + STAMP_BYTES, slot + SLOT_BYTES);
  }

  put([path, ino, size, mtimeMs, ctimeMs, sha256]: Row): void {
    const slot = this.slots.get(path) ?? this.free.pop() ?? this.grow();
    this.slots.set(path, slot);
    [ino, size, mtimeMs, ctimeMs].forEach((value, at) => this.bytes.writeDoubleLE(value, slot + 8 * at));
    this.bytes.write(sha256, slot + STAMP_BYTES, SLOT_BYTES - STAMP_BYTES, "hex");
  }

  remove(path: string): boolean {
    const slot = this.slots.get(path);
    if (slot !== undefined) this.free.push(slot);
    return this.slots.delete(path);
  }

  *rows(): Generator<Row> {
    for (const [path, slot] of this.slots) {
      const { ino, size, mtimeMs, ctimeMs } = this.stampAt(slot);
      yield [path, ino, size, mtimeMs, ctimeMs, this.hashAt(slot)];
    }
  }

  private grow(): number {
    const slot = this.end;
    if ((this.end += SLOT_BYTES) > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * this.end);
    return slot;
  }
}

const FORMAT: CacheFormat<HashTable, Row> = {
  name: "hashes-1",
  empty: () => new HashTable(),
  add: (table, row) => table.put(row),
  rowsOf: (table) => table.rows(),
  weigh({ slots }) {
    let bytes = 0;
    for (const path of slots.keys()) bytes += FILE_WEIGHT + path.length;
    return bytes;
  },
};

/**
 * The SHA-256 of the files at and below one real path, each for as long as its stamp stays the same. A path has `/`
 * between its names, and is empty for the top. The index knows nothing of policy. Open it anew for each scan.
 */
export class HashIndex {
  private readonly disks = new TrustedDisks();
  private readonly start: string;
  private hasChanged = false;

  private constructor(
    private readonly top: string,
    private readonly cached: Cached<HashTable, Row>,
    private readonly table: HashTable,
    private readonly rehash: boolean,
  ) {
    this.start = under(top, "");
  }

  /** With `rehash` it answers nothing, and only learns. */
  static async open(lease: LeaseContext, top: string, { rehash = false } = {}): Promise<HashIndex> {
    const cached = new Cached(lease, FORMAT, [top]);
    return new HashIndex(top, cached, await cached.load(), rehash);
  }

  /** For the next scan of a caller that goes on, and cannot wait for the index to be read again. */
  reopen(): HashIndex {
    return new HashIndex(this.top, this.cached, this.table, this.rehash);
  }

  /** The hash of the file that has these stats, in hex, if it is known. */
  get(path: string, stats: DiskStamp): string | undefined {
    const slot = this.slotOf(path);
    return slot === undefined ? undefined : this.hashIfSame(slot, stats, this.realOf(path));
  }

  /**
   * Looks whether a known file is still there, unchanged. That needs no pinned folder, which would take half as long
   * again: wherever a link may lead the look, nothing but that very file has its stamp.
   */
  recall(path: string): { stats: Stats; sha256: string } | undefined {
    const slot = this.slotOf(path);
    if (slot === undefined) return undefined;
    const real = this.realOf(path);
    const stats = look(real);
    const sha256 = stats?.isFile() ? this.hashIfSame(slot, stats, real) : undefined;
    return stats && sha256 !== undefined ? { stats, sha256 } : undefined;
  }

  /** Of the folder that had `stats` just now. A folder's stamp changes with any of its names. */
  entriesOf(path: string, stats: DiskStamp): FolderEntries {
    const [{ folders }, real, readAt] = [this.table, this.realOf(path), Date.now()];
    const known = this.rehash ? undefined : folders.get(path);
    if (known && hasStamp(known, stats) && this.disks.has(stats.dev, real)) return known;
    return PinnedFolder.open(real).use((folder) => {
      const pinned = folder.stats();
      const [{ ino, size, mtimeMs, ctimeMs }, names] = [pinned, readdirSync(folder.at(".")).sort()];
      const paths = path === "" ? names : names.map((name) => [path, name].join("/"));
      const entries = { ino, size, mtimeMs, ctimeMs, names, paths };
      if (folders.size >= MAX_FOLDERS) folders.clear();
      if (this.wouldKeep(path, pinned, readAt)) folders.set(path, entries);
      return entries;
    });
  }

  /** Whether a hash that is read from `readAt` on could be trusted for as long as the file has these stats. */
  wouldKeep(path: string, stats: DiskStamp, readAt: number): boolean {
    return isSettled(stats, readAt) && this.disks.has(stats.dev, this.realOf(path));
  }

  /** Takes the hash of a file that had `stats` throughout a read that began at `readAt` or later. */
  set(path: string, stats: DiskStamp, sha256: string, readAt: number): void {
    const [{ table }, { ino, size, mtimeMs, ctimeMs }] = [this, stats];
    const slot = table.slots.get(path);
    if (slot !== undefined && hasStamp(table.stampAt(slot), stats) && table.hashAt(slot) === sha256) return;
    if (this.wouldKeep(path, stats, readAt)) table.put([path, ino, size, mtimeMs, ctimeMs, sha256]);
    else if (!table.remove(path)) return;
    this.hasChanged = true;
  }

  /** Keeps what was learnt. Once most files are not among the `count` that `paths` gives, those are forgotten. */
  save(count: number, paths: () => Iterable<string>): void {
    const [{ table }, { slots }] = [this, this.table];
    if (slots.size > 2 * count + LEAST_FILES) {
      const wanted = new Set(paths());
      for (const path of slots.keys()) if (!wanted.has(path)) table.remove(path);
      table.folders.clear();
      this.hasChanged = true;
    }
    if (!this.hasChanged) return;
    this.hasChanged = false;
    const isLarge = (slot: number) => table.stampAt(slot).size >= LEAST_BYTES;
    if (slots.size >= LEAST_FILES || [...slots.values()].some(isLarge)) this.cached.store(table);
  }

  private slotOf(path: string): number | undefined {
    return this.rehash ? undefined : this.table.slots.get(path);
  }

  private hashIfSame(slot: number, stats: DiskStamp, real: string): string | undefined {
    const isSame = hasStamp(this.table.stampAt(slot), stats) && this.disks.has(stats.dev, real);
    return isSame ? this.table.hashAt(slot) : undefined;
  }

  private realOf(path: string): string {
    return path === "" ? this.top : this.start + (sep === "/" ? path : path.replaceAll("/", sep));
  }
}
