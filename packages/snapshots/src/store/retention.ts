import { KEPT_MS as WEEK_MS } from "@tool-host/system";
import type { Catalog } from "./catalog.ts";

const GENERATIONS = 4;
/** The epoch began on a Thursday. */
const FIRST_MONDAY_MS = (4 * WEEK_MS) / 7;

const weekOf = (time: number) => Math.floor((time - FIRST_MONDAY_MS) / WEEK_MS);

/**
 * The ids of the snapshots and restores to keep at `now`. Only time lets one go: a week's generation is its first snapshot, so no
 * number of later ones can take its place. The newest of a shared folder stays as the base of the next.
 */
export function retained(
  { snapshots, visits, restores }: Catalog,
  now: number,
  isShared: boolean,
): Set<string> {
  const recent = now - WEEK_MS;
  const kept = new Set<string>();
  const weeks = new Set<number>();
  for (const { id, time, importedAt, isKept } of snapshots.toSorted((a, b) => a.time.localeCompare(b.time))) {
    const [taken, week] = [Date.parse(time), weekOf(Date.parse(time))];
    if (isKept || Math.max(taken, Date.parse(importedAt ?? time)) >= recent) kept.add(id);
    // An import ages by its own time, but must not displace what was taken here.
    if (week <= weekOf(recent) - GENERATIONS || weeks.has(week)) continue;
    kept.add(id);
    if (importedAt === undefined) weeks.add(week);
  }
  for (const { before, end } of visits) {
    const after = snapshots.find(({ id }) => id === end?.after);
    if (!after || Date.parse(after.time) >= recent) kept.add(before);
  }
  for (const { id, time, importedAt = time, isKept } of restores)
    if (isKept || Date.parse(importedAt) >= recent) kept.add(id);
  const newest = snapshots.findLast(({ importedAt }) => importedAt === undefined);
  if (isShared && newest) kept.add(newest.id);
  return kept;
}
