import { rm } from "node:fs/promises";
import { join } from "node:path";
import { entriesIn } from "@tool-host/core";
import { hasCode } from "@tool-host/protocol";
import { KEPT_MS } from "@tool-host/system";
import { latestSnapshot, type Snapshot, type StoreCatalog, type Visit } from "./catalog.ts";
import { chunkHashes } from "./content.ts";
import type { Store } from "./store.ts";
import { omissionOf, readTree, topEntry, type TreeEntry } from "./tree.ts";

const GENERATIONS = 4;
const WEEK_MS = 7 * 24 * 60 * 60 * 1000;
/** The epoch began on a Thursday. */
const FIRST_MONDAY_MS = (4 * WEEK_MS) / 7;

const weekOf = (time: number) => Math.floor((time - FIRST_MONDAY_MS) / WEEK_MS);

/**
 * The ids of the snapshots and restores to keep. Only time lets one go: a week's generation is its first snapshot, so no
 * number of later ones can take its place. The newest of a shared folder stays as the base of the next.
 */
function retained({ snapshots, visits, restores }: StoreCatalog, isShared: boolean): Set<string> {
  const recent = Date.now() - KEPT_MS;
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
  for (const { before, lastActive, importedAt = lastActive, end } of visits) {
    const ended = end && (snapshots.find(({ id }) => id === end.after)?.time ?? importedAt);
    if (!ended || Date.parse(ended) >= recent) kept.add(before);
  }
  for (const { id, time, importedAt = time, isKept } of restores)
    if (isKept || Date.parse(importedAt) >= recent) kept.add(id);
  const newest = latestSnapshot({ snapshots });
  if (isShared && newest) kept.add(newest.id);
  return kept;
}

/** The same bytes may be a file here and a tree there, so being needed does not mean having been looked into. */
const [NEEDED, WALKED] = [1, 2];

/** For each object's number, whether `snapshots` or `visits` need it. `onLacking` is told of each that they lack. */
export async function neededBy(
  store: Store,
  { snapshots, visits }: { snapshots: readonly Snapshot[]; visits: readonly Visit[] },
  onLacking: (hash: string, id: string) => void,
): Promise<Uint8Array> {
  const { objects } = store;
  const marks = new Uint8Array(objects.index.count);
  let holder = "";
  const mark = (hash: string, as: number) => {
    const object = objects.index.find(hash);
    const before = marks[object];
    if (before === undefined) onLacking(hash, holder);
    else marks[object] = before | as;
    return before;
  };
  const visit = async (entry: TreeEntry): Promise<void> => {
    await objects.pace();
    if (omissionOf(entry)) return;
    const isFolder = entry.kind === "folder";
    const before = mark(entry.hash, isFolder ? WALKED : NEEDED);
    if (before === undefined || (before & WALKED && isFolder)) return;
    try {
      for (const hash of chunkHashes(objects, entry)) mark(hash, NEEDED);
      for (const child of readTree(objects, entry)) await visit(child);
    } catch (error) {
      if (!hasCode(error, "ChecksumMismatch")) throw error;
      onLacking(entry.hash, holder);
    }
  };
  const marked = visits.flatMap(({ id }) =>
    [...store.journal(id).lines()].flatMap((line) => ("top" in line ? [{ id, top: line.top }] : [])),
  );
  for (const { id, top } of [...snapshots, ...marked]) {
    holder = id;
    await visit(topEntry(top));
  }
  return marks;
}

/**
 * Drops the snapshots and restores that `isKept` refuses, with their visits, and frees whatever no other needs. The catalog changes
 * first, so a kill leaves only spare objects, and the next collection takes them. The last use of `store`.
 */
export async function keepOnly(store: Store, isKept: (id: string) => boolean): Promise<Snapshot[]> {
  const { catalog, objects } = store;
  const dropped = await catalog.update((draft) => {
    const all = draft.snapshots;
    draft.snapshots = all.filter(({ id }) => isKept(id));
    draft.visits = draft.visits.filter(({ before, end }) => isKept(before) && (!end || isKept(end.after)));
    draft.restores = draft.restores.filter(({ id }) => isKept(id));
    draft.collectedAt = draft.packs = undefined;
    return all.filter(({ id }) => !isKept(id));
  });
  const { snapshots, visits, restores, damaged } = catalog.read();
  const listed = new Set([...visits, ...restores].map(({ id }) => id));
  for (const { name } of entriesIn(store.journalsFolder))
    if (!listed.has(name)) await rm(store.journal(name).folder, { recursive: true, force: true });
  const lacking = new Set<string>();
  if (snapshots.length + visits.length === 0)
    await rm(join(store.folder, "packs"), { recursive: true, force: true });
  else {
    const needed = await neededBy(store, { snapshots, visits }, (hash) => lacking.add(hash));
    await objects.keepOnly((object) => needed[object] !== 0, { joins: true });
  }
  await catalog.update((draft) => {
    draft.collectedAt = new Date().toISOString();
    draft.packs = lacking.size > 0 ? undefined : objects.packNames();
    draft.damaged = damaged && lacking.size > 0 ? [...lacking] : undefined;
  });
  return dropped;
}

/** Lets go of what has grown too old. Resolves to those snapshots. */
export async function collect(store: Store): Promise<Snapshot[]> {
  const { state, root, catalog } = store;
  const isShared = state.workspaceAt(root) !== undefined;
  const kept = retained(catalog.read(), isShared);
  const dropped = await keepOnly(store, (id) => kept.has(id));
  if (!isShared && kept.size === 0) await rm(store.folder, { recursive: true, force: true });
  return dropped;
}
