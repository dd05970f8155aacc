import type { Stats } from "node:fs";
import { dirname } from "node:path";
import { type LeaseContext, look } from "@tool-host/core";
import { Cached, type CacheFormat } from "@tool-host/system";
import type { Tree } from "./tree.ts";

type Row = [path: string, firstSeenMs: number];

const FORMAT: CacheFormat<Map<string, number>, Row> = {
  name: "mounts-1",
  empty: () => new Map(),
  add: (mounts, row) => mounts.set(...row),
  rowsOf: (mounts) => mounts,
  weigh: ({ size }) => 200 * size,
};

/** The folders of a tree at which another disk has been seen. Without its disk, such a folder looks emptied. */
export class Mounts {
  private constructor(
    private readonly tree: Tree,
    private readonly cached: Cached<Map<string, number>, Row> | undefined,
    private readonly seen: Map<string, number>,
  ) {}

  static async open(
    lease: LeaseContext,
    tree: Tree,
    { forget = false, isDryRun = false } = {},
  ): Promise<Mounts> {
    const cached = new Cached(lease, FORMAT, [tree.top.real]);
    if (forget && !isDryRun) cached.store(new Map());
    return new Mounts(
      tree,
      forget && isDryRun ? undefined : cached,
      forget ? new Map<string, number>() : await cached.load(),
    );
  }

  note(path: string, folder: Stats, above: Stats): void {
    if (folder.dev === above.dev || this.seen.has(path)) return;
    this.seen.set(path, Date.now());
    this.cached?.store(this.seen);
  }

  /** `stats` are of what is at `path` now. Something that was made there since is no mount point. */
  isAway(path: string, stats: Stats | undefined): boolean {
    const firstSeen = this.seen.get(path);
    if (firstSeen === undefined) return false;
    const above = look(dirname(this.tree.locate(path).real));
    return !stats || (stats.dev === above?.dev && stats.birthtimeMs <= firstSeen);
  }
}
