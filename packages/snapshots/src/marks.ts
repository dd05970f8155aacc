import { type Author, folderIdentity, type Journal, type Line, type Mark, type Top } from "@tool-host/system";
import { type Capture, capture, type Capturing } from "./disk/capture.ts";
import type { Watcher } from "./disk/watcher.ts";
import type { SnapshotDirectory, Visit } from "./store/catalog.ts";
import { snapshotOf, type Store } from "./store/store.ts";
import type { Entry } from "./store/tree.ts";

// What processes change is known by comparing: each time that another author takes over, the folder's state is marked
// in the visit's journal, unless nothing has been touched.

/** A call waits while a mark is stored, so what agents write is only described above this size. Undo can still remove it. */
const LARGEST_OF_AGENTS = 64 * 1024 * 1024;

export const isSmall = ({ size }: Entry) => size <= LARGEST_OF_AGENTS;

/**
 * A visit's journal, from its first snapshot on. A visit of format 1 has only its snapshots, and all that differs
 * between them counts as changed during a command.
 */
export function* linesOf(
  directory: SnapshotDirectory,
  { id, began, before, hasJournal, end }: Visit,
): Generator<Line> {
  const first = snapshotOf(directory, before);
  const since = Date.parse(began);
  yield { top: first.top, by: "owner", since: Date.parse(first.time) };
  yield { during: hasJournal ? "owner" : "command", time: since };
  let isMarked = false;
  for (const line of directory.journal(id).lines()) {
    isMarked ||= "top" in line;
    yield line;
  }
  if (hasJournal || isMarked || !end) return;
  const until = end.dueAt === undefined ? undefined : Date.parse(end.dueAt);
  const { top, files } = snapshotOf(directory, end.after);
  yield { top, by: "command", since, until, isGone: files === 0 };
}

/**
 * Reads the folder and marks its state. A folder that is gone was moved or unmounted by its owner, unless a command
 * was at work: it gets no mark, and this gives undefined.
 */
export async function mark(
  store: Store,
  journal: Journal,
  about: Omit<Mark, "top">,
  capturing: Capturing,
): Promise<Capture | undefined> {
  journal.add({ scanning: true });
  const captured = await capture(store, { force: true, ...capturing });
  if (captured.isGone && about.by !== "command") return undefined;
  // A folder that a command has put in the workspace's place is the one that undo must mend.
  const identity = about.by === "command" && !capturing.touched ? folderIdentity(store.root) : undefined;
  if (identity !== undefined && identity !== store.catalog.read().identity)
    await store.catalog.update((draft) => (draft.identity = identity));
  journal.add({ top: captured.top, ...about, isRecheck: !capturing.touched, isGone: captured.isGone });
  return captured;
}

export interface CaughtUp {
  top: Top;
  /** Undefined if the folder is not there. */
  captured: Capture | undefined;
  during: Author;
}

/** Marks what has changed since a host last watched an open visit. After `dueAt` no command of it was left. */
export async function catchUp(
  store: Store,
  visit: Visit,
  dueAt: number,
  watcher?: Watcher,
): Promise<CaughtUp> {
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
    const captured = await mark(store, journal, about, { base: top, watcher, isWanted: () => true });
    if (captured) journal.add({ during, time });
    return { top: captured?.top ?? top, captured, during };
  } finally {
    journal.close();
  }
}
