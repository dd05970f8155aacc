import type { RecordedEvent } from "@tool-host/core";
import { hasCode, randomId } from "@tool-host/protocol";
import { folderIdentity, type Top } from "@tool-host/system";
import { type Capture, capture, type Capturing } from "./disk/capture.ts";
import type { Watcher } from "./disk/watcher.ts";
import * as events from "./events.ts";
import { catchUp, type CaughtUp, linesOf } from "./marks.ts";
import { type Catalog, openVisit, type Snapshot, type Tally, type Visit } from "./store/catalog.ts";
import { snapshotOf, type Store } from "./store/store.ts";
import { listChanges } from "./undo/changes.ts";
import { Contents } from "./undo/contents.ts";
import { readHistory } from "./undo/history.ts";
import { plan } from "./undo/plan.ts";

// Taking snapshots, and beginning and ending visits. The host and the owner's commands both do so, under the store's lock.

export function audit({ state, root }: Pick<Store, "state" | "root">, event: RecordedEvent, agent?: string) {
  return state.audit.tryAppend({ ...event, agent, workspace: state.workspaceAt(root)?.id ?? root });
}

/** What the audit log says of a snapshot. */
export const auditFieldsOf = ({ id, uncovered }: Snapshot) => ({ snapshot: id, uncovered });

function snapshotFrom({ isGone: _, ...captured }: Capture, reason: Snapshot["reason"], time: Date): Snapshot {
  return { id: randomId(4), time: time.toISOString(), reason, ...captured };
}

async function unlisted(store: Store, reason: Snapshot["reason"], capturing?: Capturing): Promise<Snapshot> {
  const time = new Date();
  return snapshotFrom(await capture(store, capturing), reason, time);
}

/** The store must have been opened with a `check`. */
function enter(draft: Catalog, { objects, root }: Store, snapshot: Snapshot): void {
  const lost = draft.damaged?.filter((hash) => !objects.has(hash));
  draft.snapshots.push(snapshot);
  draft.packs = objects.packNames();
  draft.checkedAt = new Date().toISOString();
  draft.damaged = lost?.length ? lost : undefined;
  draft.identity = folderIdentity(root) ?? draft.identity;
}

export async function takeSnapshot(store: Store, reason: Snapshot["reason"]): Promise<Snapshot> {
  const snapshot = await unlisted(store, reason);
  await store.catalog.update((draft) => enter(draft, store, snapshot));
  return snapshot;
}

async function countChanges(store: Store, visit: Visit): Promise<Tally> {
  const contents = new Contents(store.objects.signal, store.objects);
  const history = await readHistory(linesOf(store, visit), contents, store.journal(visit.id));
  const { added, changed, deleted } = listChanges(await plan({ history, contents }), { limit: 0 });
  return { added, changed, deleted };
}

const idleMs = ({ state }: Store) => state.config.get("visitIdleSeconds") * 1000;

/** What a running host knows of the open visit. It is newer than the catalog. */
export interface Activity {
  visit: string;
  lastActive: number;
}

function lastActiveOf({ id, lastActive }: Visit, known: Activity | undefined): number {
  return Math.max(Date.parse(lastActive), known?.visit === id ? known.lastActive : 0);
}

export function isOver(store: Store, visit: Visit, known?: Activity): boolean {
  return Date.now() - lastActiveOf(visit, known) >= idleMs(store);
}

/** Marks what has changed in an open visit that no tracker watches. */
export const catchUpWith = (store: Store, visit: Visit, known?: Activity, watcher?: Watcher) =>
  catchUp(store, visit, lastActiveOf(visit, known) + idleMs(store), watcher);

/** Ends the open visit. A full disk or a folder that is away does not keep it open: it then ends as it was last seen. */
export async function endVisit(store: Store, visit: Visit, known?: Activity): Promise<void> {
  const [lastActive, time] = [new Date(lastActiveOf(visit, known)).toISOString(), new Date()];
  const { captured } = await catchUpWith(store, visit, known).catch((error: unknown) => {
    if (hasCode(error, "DiskFull")) return { captured: undefined };
    throw error;
  });
  const { files, bytes, excluded, uncovered, top } = snapshotOf(store, visit.before);
  const after = snapshotFrom(captured ?? { top, files, bytes, excluded, uncovered }, "visit-ended", time);
  const changes = await countChanges(store, visit);
  await store.catalog.update((draft) => {
    if (captured) enter(draft, store, after);
    else draft.snapshots.push(after);
    Object.assign(openVisit(draft) ?? {}, { lastActive, end: { after: after.id, changes } });
  });
  const event = events.visitEnded.of({ visit: visit.id, ...auditFieldsOf(after), ...changes });
  await audit(store, event, visit.agent.name);
}

/** An open visit, and its folder as it has just been read. */
export type Joined = { visit: Visit; top: Top } & Pick<CaughtUp, "during">;

/** The agent's open visit: the one that it has, if that is not over, or else a new one. */
export async function joinVisit(
  store: Store,
  agent: Visit["agent"],
  known?: Activity,
  watcher?: Watcher,
): Promise<Joined> {
  const open = openVisit(store.catalog.read());
  if (open?.agent.id === agent.id && !isOver(store, open, known))
    return { visit: open, ...(await catchUpWith(store, open, known, watcher)) };
  if (open) await endVisit(store, open, known);
  const before = await unlisted(store, "visit-began", { watcher });
  const now = new Date().toISOString();
  const visit: Visit = {
    id: randomId(4),
    agent: { id: agent.id, name: agent.name },
    began: now,
    lastActive: now,
    before: before.id,
    hasJournal: true,
  };
  await store.catalog.update((draft) => {
    enter(draft, store, before);
    draft.visits.push(visit);
  });
  await audit(store, events.visitBegan.of({ visit: visit.id, ...auditFieldsOf(before) }), agent.name);
  return { visit, top: before.top, during: "owner" };
}
