import type { Stats } from "node:fs";
import { sep } from "node:path";
import { type LeaseContext, look } from "@tool-host/core";
import { Cached, type CacheFormat } from "./cache.ts";
import { type FileStamp, hasStamp, isSettled, TrustedDisks } from "./file-stamp.ts";
import { under } from "./pinned-folder.ts";

interface Hashed extends FileStamp {
  sha256: string;
}

/** With the device, by which a disk is known to be trusted. */
export type DiskStamp = FileStamp & Pick<Stats, "dev">;

/** The heap that one file takes, apart from its path. */
const FILE_WEIGHT = 250;
/** Less than both of these is hashed in no more time than it takes to keep. */
const [LEAST_FILES, LEAST_BYTES] = [16, 1024 * 1024];

type Row = [path: string, ino: number, size: number, mtimeMs: number, ctimeMs: number, sha256: string];

const FORMAT: CacheFormat<Map<string, Hashed>, Row> = {
  name: "hashes-1",
  parse(rows) {
    const files = new Map<string, Hashed>();
    for (const [path, ino, size, mtimeMs, ctimeMs, sha256] of rows)
      files.set(path, { ino, size, mtimeMs, ctimeMs, sha256 });
    return files;
  },
  *rowsOf(files) {
    for (const [path, { ino, size, mtimeMs, ctimeMs, sha256 }] of files)
      yield [path, ino, size, mtimeMs, ctimeMs, sha256];
  },
  weigh(files) {
    let bytes = 0;
    for (const path of files.keys()) bytes += FILE_WEIGHT + path.length;
    return bytes;
  },
};

/**
 * The SHA-256 of the files at and below one real path, each for as long as its stamp stays the same. A path has `/`
 * between its names, and is empty for the top. The index knows nothing of policy. Open it anew for each scan.
 */
export class HashIndex {
  private readonly disks = new TrustedDisks();
  private hasChanged = false;

  private constructor(
    private readonly top: string,
    private readonly cached: Cached<Map<string, Hashed>, Row>,
    private readonly files: Map<string, Hashed>,
    private readonly rehash: boolean,
  ) {}

  /** With `rehash` it answers nothing, and only learns. */
  static async open(lease: LeaseContext, top: string, { rehash = false } = {}): Promise<HashIndex> {
    const cached = new Cached(lease, FORMAT, [top]);
    return new HashIndex(top, cached, await cached.load(), rehash);
  }

  /** The hash of the file that has these stats, in hex, if it is known. */
  get(path: string, stats: DiskStamp): string | undefined {
    const known = this.rehash ? undefined : this.files.get(path);
    return known && this.stillHolds(known, stats, this.realOf(path)) ? known.sha256 : undefined;
  }

  /**
   * Looks whether a known file is still there, unchanged. That needs no pinned folder, which would take half as long
   * again: wherever a link may lead the look, nothing but that very file has its stamp.
   */
  recall(path: string): { stats: Stats; sha256: string } | undefined {
    const known = this.rehash ? undefined : this.files.get(path);
    if (!known) return undefined;
    const real = this.realOf(path);
    const stats = look(real);
    return stats?.isFile() && this.stillHolds(known, stats, real)
      ? { stats, sha256: known.sha256 }
      : undefined;
  }

  /** Whether a hash that is read from `readAt` on could be trusted for as long as the file has these stats. */
  wouldKeep(path: string, stats: DiskStamp, readAt: number): boolean {
    return isSettled(stats, readAt) && this.disks.has(stats.dev, this.realOf(path));
  }

  /** Takes the hash of a file that had `stats` throughout a read that began at `readAt` or later. */
  set(path: string, stats: DiskStamp, sha256: string, readAt: number): void {
    const [{ ino, size, mtimeMs, ctimeMs }, known] = [stats, this.files.get(path)];
    if (known?.sha256 === sha256 && hasStamp(known, stats)) return;
    if (this.wouldKeep(path, stats, readAt)) this.files.set(path, { ino, size, mtimeMs, ctimeMs, sha256 });
    else if (!this.files.delete(path)) return;
    this.hasChanged = true;
  }

  /** Keeps what was learnt. Once most files are not among the `count` that `paths` gives, those are forgotten. */
  save(count: number, paths: () => Iterable<string>): void {
    const { files } = this;
    if (files.size > 2 * count + LEAST_FILES) {
      const wanted = new Set(paths());
      for (const path of files.keys()) if (!wanted.has(path)) files.delete(path);
      this.hasChanged = true;
    }
    if (!this.hasChanged) return;
    this.hasChanged = false;
    if (files.size >= LEAST_FILES || [...files.values()].some(({ size }) => size >= LEAST_BYTES))
      this.cached.store(files);
  }

  private stillHolds(known: Hashed, stats: DiskStamp, real: string): boolean {
    return hasStamp(known, stats) && this.disks.has(stats.dev, real);
  }

  private realOf(path: string): string {
    return path === "" ? this.top : under(this.top, sep === "/" ? path : path.replaceAll("/", sep));
  }
}
