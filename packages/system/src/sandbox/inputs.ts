import { type Stats, statSync } from "node:fs";
import { look } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { isSettled } from "./scan.ts";

/** An entry, and what it leads to if it is a link. */
function statsOf(path: string): (Stats | undefined)[] {
  const own = look(path);
  return own?.isSymbolicLink() ? [own, orUndefined(() => statSync(path, { throwIfNoEntry: false }))] : [own];
}

const goesByTime = (stats: Stats | undefined, withEntries: boolean): stats is Stats =>
  stats !== undefined && (withEntries || !stats.isDirectory());

const stampOf = (all: (Stats | undefined)[], withEntries: boolean) =>
  all
    .map((stats) => `${stats?.ino} ${stats?.mode} ${goesByTime(stats, withEntries) && stats.ctimeMs}`)
    .join();

/**
 * The few files that a result was worked out from, such as git's settings. They are looked at, not watched: they may lie
 * anywhere, and a write by a second name tells no watcher. One that changed just now counts as changed, so a file may be
 * added shortly after it was read.
 */
export class Inputs {
  private readonly stamps = new Map<string, { stamp: string; withEntries: boolean }>();
  private isSure = true;

  /** It need not exist. A folder counts only as being there, unless `withEntries`. */
  add(path: string, { withEntries = false } = {}): Stats | undefined {
    const all = statsOf(path);
    if (all.some((stats) => goesByTime(stats, withEntries) && !isSettled(stats))) this.distrust();
    if (withEntries || !this.stamps.has(path))
      this.stamps.set(path, { stamp: stampOf(all, withEntries), withEntries });
    return all[0];
  }

  /** For a result that also rests on something else. */
  distrust(): void {
    this.isSure = false;
  }

  areUnchanged(): boolean {
    if (!this.isSure) return false;
    for (const [path, { stamp, withEntries }] of this.stamps)
      if (stampOf(statsOf(path), withEntries) !== stamp) return false;
    return true;
  }
}
