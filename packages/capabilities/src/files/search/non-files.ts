import type { Dirent } from "node:fs";
import { entriesIn, look } from "@tool-host/core";

/** One search follows another, over the same folders. After this long all is forgotten, so an idle host holds none of it. */
const KEPT_MS = 60_000;
const MAX_KEPT_ENTRIES = 100_000;
/** A folder's time moves in steps, of 2 s on some disks. Within one it could change again, and keep that time. */
const SETTLED_MS = 3_000;

const listings = new Map<string, { stamp: string; entries: Dirent[] }>();
let keptEntries = 0;

function forget(): void {
  listings.clear();
  keptEntries = 0;
}

/**
 * The folders, links and special files in `folder`, which is read again only if it has changed. This is for naming what
 * a search passed over, and each entry is looked at afresh before it is named.
 */
export function nonFilesIn(folder: string): Dirent[] {
  const stats = look(folder);
  if (!stats) return [];
  const stamp = [stats.dev, stats.ino, stats.mtimeMs, stats.ctimeMs].join();
  const known = listings.get(folder);
  if (known?.stamp === stamp) return known.entries;
  const isSettled = Date.now() - stats.ctimeMs > SETTLED_MS;
  const entries = entriesIn(folder).filter((entry) => !entry.isFile());
  if (isSettled && keptEntries + entries.length < MAX_KEPT_ENTRIES) {
    if (keptEntries === 0) setTimeout(forget, KEPT_MS).unref();
    keptEntries += entries.length + 1;
    listings.set(folder, { stamp, entries });
  }
  return entries;
}
