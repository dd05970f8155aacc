import type { RecordedEvent } from "@tool-host/core";
import { hasCode, randomId } from "@tool-host/protocol";
import {
  type Author,
  type Checkpoint,
  folderIdentity,
  type Journal,
  type JournalLine,
  type TopFolder,
  type Watcher,
} from "@tool-host/system";
import { capture, type Captured, type CaptureOptions } from "./disk/capture.ts";
import * as events from "./events.ts";
import {
  type ChangeCounts,
  openVisit,
  type Snapshot,
  type SnapshotDirectory,
  type StoreCatalog,
  type Visit,
} from "./store/catalog.ts";
import { forgetRepaired, snapshotOf, type Store } from "./store/store.ts";
import type { TreeEntry } from "./store/tree.ts";
import { listChanges } from "./undo/changes.ts";
import { Contents } from "./undo/contents.ts";
import { readHistory } from "./undo/history.ts";
import { plan } from "./undo/plan.ts";

// Taking snapshots, and beginning and ending visits. The host and the owner's commands both do so, under the store's lock.
//
// What processes change is known by comparing: each time that another author takes over, the folder's state is recorded
// as a checkpoint in the visit's journal, unless nothing has been touched.

/** A call waits while a checkpoint is stored, so what agents write is only described above this size. Undo can still remove it. */
const LARGEST_OF_AGENTS = 64 * 1024 * 1024;

export const isSmall = ({ size }: TreeEntry) => size <= LARGEST_OF_AGENTS;

/**
 * A visit's journal, from its first snapshot on. A visit of format 1 has only its snapshots, and all that differs
 * between them counts as changed during a command.
 */
export function* linesOf(directory: SnapshotDirectory, visit: Visit): Generator<JournalLine> {
  const { id, began, before, hasJournal, end } = visit;
  const first = snapshotOf(directory, before);
  const since = Date.parse(began);
  yield { top: first.top, by: "owner", since: Date.parse(first.time) };
  yield { during: hasJournal ? "owner" : "command", time: since };
  let hasCheckpoint = false;
  for (const line of directory.journal(id).lines()) {
    hasCheckpoint ||= "top" in line;
    yield line;
  }
  if (hasJournal || hasCheckpoint || !end) return;
  const until = end.dueAt === undefined ? undefined : Date.parse(end.dueAt);
  const { top, files } = snapshotOf(directory, end.after);
  yield { top, by: "command", since, until, isGone: files === 0 };
}

/**
 * Reads the folder and records its state. A folder that is gone was moved or unmounted by its owner, unless a command
 * was at work: it gets no checkpoint, and this gives undefined.
 */
export async function checkpoint(
  store: Store,
  journal: Journal,
  about: Omit<Checkpoint, "top">,
  options: CaptureOptions,
): Promise<Captured | undefined> {
  journal.add({ scanning: true });
  const captured = await capture(store, { force: true, ...options });
  if (captured.isGone && about.by !== "command") return undefined;
  // A folder that a command has put in the workspace's place is the one that undo must mend.
  const identity = about.by === "command" && !options.touched ? folderIdentity(store.root) : undefined;
  if (identity !== undefined && identity !== store.catalog.read().identity)
    await store.catalog.update((draft) => (draft.identity = identity));
  journal.add({ top: captured.top, ...about, isRecheck: !options.touched, isGone: captured.isGone });
  return captured;
}

/** Records what has changed in an open visit since a tracker last watched it. */
export async function catchUp(store: Store, visit: Visit, known?: VisitActivity, watcher?: Watcher) {
  // After this no command of the visit was left.
  const dueAt = lastActiveOf(visit, known) + idleMs(store);
  let [top, last] = [snapshotOf(store, visit.before).top, { during: "owner" as Author, time: 0 }];
  for (const line of linesOf(store, visit)) {
    if ("top" in line) top = line.top;
    if ("during" in line) last = line;
  }
  const jobs = await store.state.jobs.list(store.holds);
  const jobsEnd = Math.max(...jobs.map(({ ending }) => (ending ? Date.parse(ending.endedAt) : Infinity)));
  // If a host was killed during a command, nobody knows when the call stopped waiting.
  const isOfFormat1 = !visit.hasJournal && last.time === Date.parse(visit.began);
  const by = last.during === "command" && !isOfFormat1 ? "unsure" : last.during;
  const end = isOfFormat1 ? Math.max(jobsEnd, dueAt) : jobsEnd > last.time ? jobsEnd : dueAt;
  const [journal, during] = [store.journal(visit.id), jobsEnd === Infinity ? "unsure" : "owner"] as const;
  try {
    const time = Date.now();
    const about = { by, since: last.time, until: end < time ? end : undefined };
    const captured = await checkpoint(store, journal, about, { base: top, watcher, isWanted: () => true });
    if (captured) journal.add({ during, time });
    return { top: captured?.top ?? top, captured, during };
  } finally {
    journal.close();
  }
}

export function audit({ state, root }: Pick<Store, "state" | "root">, event: RecordedEvent, agent?: string) {
  return state.audit.tryAppend({ ...event, agent, workspace: state.workspaceAt(root)?.id ?? root });
}

/** What the audit log says of a snapshot. */
export const auditFieldsOf = ({ id, uncovered }: Snapshot) => ({ snapshot: id, uncovered });

function snapshotFrom(captured: Captured, reason: Snapshot["reason"], time: Date): Snapshot {
  const { top, files, bytes, excluded, uncovered } = captured;
  return { id: randomId(4), time: time.toISOString(), reason, top, files, bytes, excluded, uncovered };
}

async function captureSnapshot(store: Store, reason: Snapshot["reason"], options?: CaptureOptions) {
  const time = new Date();
  return snapshotFrom(await capture(store, options), reason, time);
}

/** The store must have been opened with a `check`. */
function addSnapshot(draft: StoreCatalog, store: Store, snapshot: Snapshot): void {
  draft.snapshots.push(snapshot);
  draft.packs = store.objects.packNames();
  draft.checkedAt = new Date().toISOString();
  forgetRepaired(draft, store);
  draft.identity = folderIdentity(store.root) ?? draft.identity;
}

export async function takeSnapshot(store: Store, reason: Snapshot["reason"]): Promise<Snapshot> {
  const snapshot = await captureSnapshot(store, reason);
  await store.catalog.update((draft) => addSnapshot(draft, store, snapshot));
  return snapshot;
}

async function countChanges(store: Store, visit: Visit): Promise<ChangeCounts> {
  const contents = new Contents(store.objects.signal, store.objects);
  const history = await readHistory(linesOf(store, visit), contents, store.journal(visit.id));
  const { added, changed, deleted } = listChanges(await plan({ history, contents }), { limit: 0 });
  return { added, changed, deleted };
}

const idleMs = ({ state }: Store) => state.config.get("visitIdleSeconds") * 1000;

/** What a running host knows of the open visit. It is newer than the catalog. */
export interface VisitActivity {
  visit: string;
  lastActive: number;
}

function lastActiveOf({ id, lastActive }: Visit, known: VisitActivity | undefined): number {
  return Math.max(Date.parse(lastActive), known?.visit === id ? known.lastActive : 0);
}

export function isOver(store: Store, visit: Visit, known?: VisitActivity): boolean {
  return Date.now() - lastActiveOf(visit, known) >= idleMs(store);
}

/** Ends the open visit. A full disk or a folder that is away does not keep it open: it then ends as it was last seen. */
export async function endVisit(store: Store, visit: Visit, known?: VisitActivity): Promise<void> {
  const [lastActive, time] = [new Date(lastActiveOf(visit, known)).toISOString(), new Date()];
  const { captured } = await catchUp(store, visit, known).catch((error: unknown) => {
    if (hasCode(error, "DiskFull")) return { captured: undefined };
    throw error;
  });
  const after = snapshotFrom(captured ?? snapshotOf(store, visit.before), "visit-ended", time);
  const changes = await countChanges(store, visit);
  await store.catalog.update((draft) => {
    if (captured) addSnapshot(draft, store, after);
    else draft.snapshots.push(after);
    Object.assign(openVisit(draft) ?? {}, { lastActive, end: { after: after.id, changes } });
  });
  const event = events.visitEnded.of({ visit: visit.id, ...auditFieldsOf(after), ...changes });
  await audit(store, event, visit.agent.name);
}

/** An open visit, and its folder as it has just been read. */
export type JoinedVisit = { visit: Visit; top: TopFolder; during: Author };

/** The agent's open visit: the one that it has, if that is not over, or else a new one. */
export async function joinVisit(
  store: Store,
  agent: Visit["agent"],
  known?: VisitActivity,
  watcher?: Watcher,
): Promise<JoinedVisit> {
  const open = openVisit(store.catalog.read());
  if (open?.agent.id === agent.id && !isOver(store, open, known))
    return { visit: open, ...(await catchUp(store, open, known, watcher)) };
  if (open) await endVisit(store, open, known);
  const before = await captureSnapshot(store, "visit-began", { watcher });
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
    addSnapshot(draft, store, before);
    draft.visits.push(visit);
  });
  await audit(store, events.visitBegan.of({ visit: visit.id, ...auditFieldsOf(before) }), agent.name);
  return { visit, top: before.top, during: "owner" };
}
