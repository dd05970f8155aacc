import type { Stats } from "node:fs";
import type { Omission } from "@tool-host/core";
import { bytesOf, plainVersion } from "@tool-host/system";
import picomatch from "picomatch";
import type { SnapshotHost } from "../host.ts";
import type { TreeEntry } from "../store/tree.ts";
import { textOf } from "./names.ts";

/** Says why a snapshot does not go into an entry, if it does not. `real` is its absolute path. */
export type OmissionCheck = (
  path: string,
  real: string,
  stats: Pick<Stats, "dev" | "isDirectory" | "isFile" | "isSymbolicLink">,
) => Omission | undefined;

/** Each level holds a folder open, and Linux cannot say where one with a much longer path is. */
const [MAX_DEPTH, MAX_PATH_BYTES] = [200, 3_500];

/**
 * Reads `snapshot.exclude` as a .gitignore is read: a final slash means folders only, and any other slash starts the
 * pattern at the workspace. In `.git` a name is a branch's, so only a pattern of the second kind reaches there.
 */
function exclusionsOf(patterns: readonly string[]): (path: string, isFolder: boolean) => boolean {
  const matcherFor = (some: readonly string[]) => {
    const globs = some.map((pattern) => pattern.replace(/\/+$/, "")).filter(Boolean);
    const compile = (list: string[]) =>
      list.length > 0 ? picomatch(list, { dot: true, nonegate: true, flags: "s" }) : () => false;
    const byName = compile(globs.filter((glob) => !glob.includes("/")));
    const byPath = compile(
      globs.filter((glob) => glob.includes("/")).map((glob) => glob.replace(/^\.?\//, "")),
    );
    return (bytes: string) => {
      if (globs.length === 0) return false;
      const path = textOf(bytes);
      return byPath(path) || (byName(path.slice(path.lastIndexOf("/") + 1)) && !/(^|\/)\.git\//.test(path));
    };
  };
  const folders = matcherFor(patterns);
  const others = matcherFor(patterns.filter((each) => !each.endsWith("/")));
  return (path, isFolder) => (isFolder ? folders : others)(path);
}

export function omissionCheck({ config, home }: SnapshotHost, top: Pick<Stats, "dev">): OmissionCheck {
  const [isExcluded, stateFolder] = [exclusionsOf(config.get("snapshot.exclude")), bytesOf(home)];
  return (path, real, stats) => {
    const isFolder = stats.isDirectory();
    if (isExcluded(path, isFolder)) return "excluded";
    if (!isFolder) return stats.isFile() || stats.isSymbolicLink() ? undefined : "special";
    if (real === stateFolder) return "excluded";
    if (stats.dev !== top.dev) return "mount";
    return real.length > MAX_PATH_BYTES || path.split("/").length > MAX_DEPTH ? "deep" : undefined;
  };
}

/** What a folder holds of the files that share one budget. */
export interface FileSizes {
  bytes: number;
  largest: number;
}

/** The files that visits added have a budget apart from the owner's, so that no number of them crowds those out. */
export type ByMaker<T> = Record<"owner" | "visit", T>;

export const MAKERS = ["owner", "visit"] as const;

export const byMaker = <T>(make: (maker: keyof ByMaker<T>) => T): ByMaker<T> => ({
  owner: make("owner"),
  visit: make("visit"),
});

/** Decides which files fit in a snapshot. The largest are the first to go. */
export class Budget {
  /** Files above this size do not fit, and of those of just this size only the first `ties`. */
  private readonly largest: number = Infinity;
  private ties = 0;

  /** `sizes` says how many files there are of each size. */
  constructor(
    public room: number,
    sizes: ReadonlyMap<number, number>,
  ) {
    let left = room;
    for (const size of Float64Array.from(sizes.keys()).sort()) {
      const all = size * (sizes.get(size) ?? 0);
      if (all > left) {
        [this.largest, this.ties] = [size, Math.floor(left / size)];
        break;
      }
      left -= all;
    }
  }

  admits(size: number): boolean {
    const fits = (size < this.largest || (size === this.largest && this.ties-- > 0)) && size <= this.room;
    if (fits) this.room -= size;
    return fits;
  }

  /** Admits all of a folder's files, or none. */
  static admitAll(budgets: ByMaker<Budget>, loads: ByMaker<FileSizes>): boolean {
    const fits = MAKERS.every(
      (maker) => loads[maker].largest < budgets[maker].largest && loads[maker].bytes <= budgets[maker].room,
    );
    if (fits) for (const maker of MAKERS) budgets[maker].room -= loads[maker].bytes;
    return fits;
  }
}

/** A path keeps its maker from one snapshot to the next. A new one is the visit's if it changed after `visitSince`. */
export const makerOf = (
  old: TreeEntry | undefined,
  changedMs: number,
  visitSince: number,
): TreeEntry["maker"] => old?.maker ?? (changedMs >= visitSince ? "visit" : "owner");

export type IsToolsWork = (file: Pick<TreeEntry, "inode" | "size" | "mtime">) => boolean;

/** Whose budget a file counts against. `old` is what the earlier snapshot had at its path. */
export type BudgetRule = (old: TreeEntry | undefined, file: Stats) => TreeEntry["maker"];

/** What a tool has put at one of the owner's paths must not take the room of what the folder held before. */
export const budgetRule =
  (visitSince: number, isToolsWork?: IsToolsWork): BudgetRule =>
  (old, file) =>
    isToolsWork?.(plainVersion("file", file)) ? "visit" : makerOf(old, file.ctimeMs, visitSince);
