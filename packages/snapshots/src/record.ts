import type { RecordedEvent } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { hasCode, randomId } from "@tool-host/protocol";
import {
  type Author,
  type Checkpoint,
  fileIdentity,
  folderIdentity,
  type Journal,
  type JournalLine,
  type TopFolder,
  type Watcher,
} from "@tool-host/system";
import { capture, type Captured, type CaptureOptions } from "./disk/capture.ts";
import { missingRoot } from "./disk/folders.ts";
import type { IsToolsWork } from "./disk/limits.ts";
import * as events from "./events.ts";
import { rewind } from "./rewind.ts";
import {
  type ChangeCounts,
  journalBytes,
  openVisit,
  type Snapshot,
  type SnapshotDirectory,
  type StoreCatalog,
  type Visit,
} from "./store/catalog.ts";
import { keepOnly } from "./store/collect.ts";
import { forgetRepaired, reopen, snapshotOf, type Store } from "./store/store.ts";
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

export const isSmall = ({ size }: Pick<TreeEntry, "size">) => size <= LARGEST_OF_AGENTS;

/**
 * A visit's journal, from its first snapshot on. A visit of format 1 has only its snapshots, and all that differs
 * between them counts as changed during a command.
 */
export function* linesOf(directory: SnapshotDirectory, visit: Visit): Generator<JournalLine> {
  const { id, began, before, lacksSnapshot, hasJournal, end } = visit;
  const first = lacksSnapshot ? undefined : snapshotOf(directory, before);
  const since = Date.parse(began);
  if (first) yield { top: first.top, by: "owner", since: Date.parse(first.time) };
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

/** Tells the files that tools have written or moved. The journal is read only when this is asked. */
function filesOfTools(journal: Journal): IsToolsWork {
  const [identities, latestAt] = [new Set<string>(), new Map<string, string>()];
  let read = 0;
  return (file) => {
    const from = read;
    if ((read = journalBytes(journal)) > from)
      for (const line of journal.lines(from)) {
        if (!("path" in line)) continue;
        if (line.isVoid) identities.delete(latestAt.get(line.path) ?? "");
        const identity = line.after?.kind === "file" ? fileIdentity(line.after) : "";
        latestAt.set(line.path, identity);
        identities.add(identity);
      }
    return identities.has(fileIdentity(file));
  };
}

/** The folder as it has just been read, unless it is away, and who is at work there. */
export interface CaughtUp {
  top: TopFolder;
  captured?: Captured;
  during: Author;
}

/** Takes the snapshot from before a visit, in which only tools have been at work so far. Rejects if the folder is away. */
async function takeBefore(store: Store, visit: Visit, watcher?: Watcher): Promise<CaughtUp> {
  const { identity } = store;
  const [journal, began] = [store.journal(visit.id), new Date(visit.began)];
  try {
    journal.add({ scanning: true });
    const isToolsWork = filesOfTools(journal);
    const isOnlyDescribed = (file: TreeEntry) => !isSmall(file) && isToolsWork(file);
    const captured = await capture(store, { watcher, isToolsWork, isOnlyDescribed });
    if (captured.isGone || identity !== folderIdentity(store.root))
      throw missingRoot(store.root, "no snapshot was taken");
    const before = snapshotFrom(await rewind(store, journal, captured), "visit-began", began, visit.before);
    journal.add({ top: captured.top, by: "owner", since: began.getTime() });
    await store.catalog.update((draft) => {
      addSnapshot(draft, store, before);
      delete openVisit(draft)?.lacksSnapshot;
    });
    await audit(store, events.visitBegan.of({ visit: visit.id, ...auditFieldsOf(before) }), visit.agent.name);
    return { top: captured.top, captured, during: "owner" };
  } catch (error) {
    throw fileError(error, journal.path);
  } finally {
    journal.close();
  }
}

/** Neither a full disk nor a folder that is away may keep the owner from what has been recorded. */
async function ifPossible(store: Store, reading: Promise<CaughtUp>): Promise<CaughtUp | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, "WorkspaceNotFound")) return undefined;
    if (!hasCode(error, "DiskFull")) throw error;
    // What was stored before the disk filled is freed again.
    await reopen(store);
    await keepOnly(store, () => true).catch(() => undefined);
    await reopen(store);
    return undefined;
  }
}

/** Takes the open visit's first snapshot, if it lacks that and it can be taken. */
export async function takeOwedSnapshot(store: Store): Promise<void> {
  const visit = openVisit(store.catalog.read());
  if (visit?.lacksSnapshot) await ifPossible(store, takeBefore(store, visit));
}

/** Records what has changed in an open visit since a tracker last watched it. */
export async function catchUp(
  store: Store,
  open: Visit,
  known?: VisitActivity,
  watcher?: Watcher,
): Promise<CaughtUp> {
  const visit = openVisit(store.catalog.read()) ?? open;
  if (visit.lacksSnapshot) return takeBefore(store, visit, watcher);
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

function snapshotFrom(
  captured: Captured | Snapshot,
  reason: Snapshot["reason"],
  time: Date,
  id = randomId(4),
): Snapshot {
  const { top, files, bytes, excluded, uncovered } = captured;
  return { id, time: time.toISOString(), reason, top, files, bytes, excluded, uncovered };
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
  await takeOwedSnapshot(store);
  const time = new Date();
  const snapshot = snapshotFrom(await capture(store), reason, time);
  await store.catalog.update((draft) => addSnapshot(draft, store, snapshot));
  return snapshot;
}

async function countChanges(store: Store, visit: Visit): Promise<ChangeCounts> {
  const contents = new Contents(store.objects.signal, store.objects);
  const history = await readHistory(linesOf(store, visit), contents, store.journal(visit.id));
  const { added, changed, deleted } = listChanges(await plan({ history, contents }), { limit: 0 });
  return { added, changed, deleted };
}

const idleMs = ({ state }: Pick<Store, "state">) => state.config.get("visitIdleSeconds") * 1000;

/** What a running host knows of the open visit. It is newer than the catalog. */
export interface VisitActivity {
  visit: string;
  lastActive: number;
}

function lastActiveOf({ id, lastActive }: Visit, known: VisitActivity | undefined): number {
  return Math.max(Date.parse(lastActive), known?.visit === id ? known.lastActive : 0);
}

export function isOver(store: Pick<Store, "state">, visit: Visit, known?: VisitActivity): boolean {
  return Date.now() - lastActiveOf(visit, known) >= idleMs(store);
}

/** Ends the open visit. A full disk or a folder that is away does not keep it open: it then ends as it was last seen. */
export async function endVisit(store: Store, open: Visit, known?: VisitActivity): Promise<void> {
  const [lastActive, time] = [new Date(lastActiveOf(open, known)).toISOString(), new Date()];
  const captured = (await ifPossible(store, catchUp(store, open, known)))?.captured;
  const visit = openVisit(store.catalog.read()) ?? open;
  const last = captured ?? (visit.lacksSnapshot ? undefined : snapshotOf(store, visit.before));
  const after = last && snapshotFrom(last, "visit-ended", time);
  const changes = await countChanges(store, visit);
  await store.catalog.update((draft) => {
    if (after && captured) addSnapshot(draft, store, after);
    else if (after) draft.snapshots.push(after);
    Object.assign(openVisit(draft) ?? {}, { lastActive, end: { after: after?.id ?? visit.before, changes } });
  });
  const event = events.visitEnded.of({ visit: visit.id, ...(after && auditFieldsOf(after)), ...changes });
  await audit(store, event, visit.agent.name);
}

/** Lists a new visit, which lacks its snapshot. The directory must be held, and have no open visit. */
export async function addVisit({ catalog, root }: SnapshotDirectory, { id, name }: Visit["agent"]) {
  const now = new Date().toISOString();
  const visit: Visit = {
    id: randomId(4),
    agent: { id, name },
    began: now,
    lastActive: now,
    before: randomId(4),
    lacksSnapshot: true,
    hasJournal: true,
  };
  await catalog.update((draft) => {
    draft.visits.push(visit);
    draft.identity = folderIdentity(root) ?? draft.identity;
  });
  return visit;
}
