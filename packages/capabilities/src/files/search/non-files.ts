import type { Dirent } from "node:fs";
import { entriesIn, look } from "@tool-host/core";
import { type FileStamp, hasStamp, isSettled, type TrustedDisks } from "@tool-host/system";

/** One search follows another, over the same folders. After this long all is forgotten, so an idle host holds none of it. */
const KEPT_MS = 60_000;
const MAX_KEPT_ENTRIES = 100_000;

const listings = new Map<string, { stamp: FileStamp; entries: Dirent[] }>();
let keptEntries = 0;

function forget(): void {
  listings.clear();
  keptEntries = 0;
}

/**
 * The folders, links and special files in `folder`, which is read again only if it has changed. This is for naming what
 * a search passed over, and each entry is looked at afresh before it is named.
 */
export function nonFilesIn(folder: string, disks: TrustedDisks): Dirent[] {
  const stats = look(folder);
  if (!stats) return [];
  const known = listings.get(folder);
  if (known && hasStamp(known.stamp, stats)) return known.entries;
  const isSure = isSettled(stats, Date.now()) && disks.has(stats.dev, folder);
  const entries = entriesIn(folder).filter((entry) => !entry.isFile());
  if (isSure && keptEntries + entries.length < MAX_KEPT_ENTRIES) {
    if (keptEntries === 0) setTimeout(forget, KEPT_MS).unref();
    keptEntries += entries.length + 1;
    const { ino, size, mtimeMs, ctimeMs } = stats;
    listings.set(folder, { stamp: { ino, size, mtimeMs, ctimeMs }, entries });
  }
  return entries;
}
