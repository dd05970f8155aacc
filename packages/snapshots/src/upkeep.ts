import { rm } from "node:fs/promises";
import { hasCode, toFailure } from "@tool-host/protocol";
import {
  type Author,
  fileIdentity,
  isTemporary,
  type Journal,
  type TopFolder,
  type Touched,
  Watcher,
} from "@tool-host/system";
import pLimit from "p-limit";
import type { Background } from "./background.ts";
import * as events from "./events.ts";
import type { SnapshotHost } from "./host.ts";
import {
  addVisit,
  audit,
  auditFieldsOf,
  catchUp,
  type CaughtUp,
  checkpoint,
  endVisit,
  isOver,
  isSmall,
  takeSnapshot,
  type VisitActivity,
} from "./record.ts";
import { journalBytes, openVisit, SnapshotDirectory, type Visit } from "./store/catalog.ts";
import { collect, keepOnly } from "./store/collect.ts";
import type { Objects } from "./store/objects.ts";
import {
  holdReserve,
  inHeldStore,
  type Store,
  type StoreOptions,
  useReserve,
  withDirectory,
  withStore,
} from "./store/store.ts";
import type { TreeEntry } from "./store/tree.ts";

// The work that the host does on a store by itself. It is loaded when there is some.

function failure(task: events.SnapshotTask, error: unknown) {
  const { code, message } = toFailure(error);
  return events.failed.of({ task, error: message, cause: code });
}

export interface AuthorChange {
  /** The author before stopped at this time, and was not seen to at once. */
  until?: number;
  /** The new author has in fact been at work since the last change of author. */
  isLate?: boolean;
}

/** Once tools have added this much to the journal, their files are worth storing before a command has to wait for that. */
const BACKLOG_BYTES = 64 * 1024;

/** Keeps the journal of one open visit in the running host: it records a checkpoint whenever another author takes over. */
export class Tracker {
  private readonly queue = pLimit(1);
  private since = Date.now();
  private top: TopFolder | undefined;
  private during: Author = "owner";
  /** A checkpoint has failed, so what the next one finds may be anybody's. */
  private hasFailed = false;
  /** Since the last scan. If none has, a scan could find only the owner's changes and the journal's. */
  private hasProgramRun = false;
  /** A scan cannot tell whether it saw a file before or after a tool changed it. Only the checkpoint after it settles that. */
  private isAfterScan = true;
  private objects: Objects | undefined;
  /** Work that gives way to calls is in the queue. */
  private isInBackground = true;
  private isAwaitingLull = false;
  /** The size of the journal at the last checkpoint. */
  private checkpointedBytes = 0;
  private readonly closed = new AbortController();
  private readonly signal: AbortSignal;

  /** `watcher` is given each folder that `reading` reads. If that fails, so has the tracker. */
  constructor(
    private readonly context: UpkeepContext,
    readonly journal: Journal,
    private readonly watcher: Watcher,
    reading: Promise<CaughtUp & { objects: Objects }>,
  ) {
    this.signal = AbortSignal.any([context.signal, this.closed.signal]);
    void this.queue(async () => {
      const read = await reading.catch(() => this.close());
      if (read) [this.top, this.during, this.objects] = [read.top, read.during, read.objects];
      this.hasProgramRun = this.during !== "owner";
      [this.since, this.isInBackground, this.checkpointedBytes] = [Date.now(), false, journalBytes(journal)];
    }).catch(() => this.close());
  }

  /** Resolves once what has changed so far is put down to the author before. It never rejects. */
  setAuthor(to: Author, { until, isLate }: AuthorChange = {}): Promise<void> {
    return this.inTurn(async () => {
      if (to === this.during) return;
      if (!isLate) await this.sync({ until });
      this.during = to;
      this.hasProgramRun ||= to !== "owner";
      this.journal.add({ during: this.hasFailed ? "unsure" : to, time: this.since });
    });
  }

  /** Brings the journal up to now with what programs have changed, also where no watcher is told. It never rejects. */
  recheck(): Promise<void> {
    return this.inTurn(async () => {
      if (!this.hasProgramRun) return;
      if (await this.sync({})) return;
      this.watcher.forget();
      await this.sync({});
    });
  }

  /** Resolves when all changes of author so far are in the journal. */
  settled(): Promise<void> {
    return this.inTurn(() => Promise.resolve());
  }

  /** After tools have written many files, stores them as soon as the machine is idle. It never rejects. */
  async workAhead(): Promise<void> {
    const { background } = this.context;
    const isDue = () =>
      this.during === "owner" && journalBytes(this.journal) - this.checkpointedBytes > BACKLOG_BYTES;
    if (this.isAwaitingLull || !background) return;
    this.isAwaitingLull = true;
    try {
      if (!isDue() || !(await background.lull(this.signal)) || this.queue.activeCount > 0 || !isDue()) return;
      this.isInBackground = true;
      await this.queue(() => this.sync({}, background)).finally(() => (this.isInBackground = false));
    } catch {
      // It was closed.
    } finally {
      this.isAwaitingLull = false;
    }
  }

  /** Whoever comes next catches up from the journal. */
  close(): void {
    this.closed.abort();
    this.watcher.close();
    this.journal.close();
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.queue(() => (this.signal.aborted ? undefined : work())).catch(() => undefined);
    return (this.isInBackground && this.context.background?.urgently(done)) || done;
  }

  /** True if it took a scan. */
  private async sync({ until }: AuthorChange, background?: Background): Promise<boolean> {
    const now = Date.now();
    const touched = await this.watcher.take();
    try {
      if (touched?.inside.size !== 0 || this.isAfterScan) await this.checkpoint(touched, until, background);
      [this.hasFailed, this.isAfterScan] = [false, !touched];
      if (!touched) this.hasProgramRun = this.during !== "owner";
    } catch (error) {
      this.signal.throwIfAborted();
      // A folder may have moved while its entries were read.
      this.watcher.forget();
      if (touched) return this.sync({ until }, background);
      if (!this.hasFailed) await audit(this.context, failure("around-command", error));
      this.hasFailed = true;
    }
    this.since = now;
    return !touched;
  }

  private checkpoint(touched: Touched | undefined, until?: number, background?: Background): Promise<void> {
    const [{ state, root }, { signal, journal, watcher }] = [this.context, this];
    useReserve(state.snapshotsFolder, "host");
    return withStore(state, { root, signal, background, objects: this.objects }, async (store) => {
      [this.objects, this.checkpointedBytes] = [store.objects, journalBytes(journal)];
      const by = this.hasFailed ? "unsure" : this.during;
      const isWanted = (file: TreeEntry, old: TreeEntry | undefined) => {
        if (isSmall(file)) return true;
        if (by === "command" || journal.largeFiles.has(fileIdentity(file))) return false;
        // Beside a server it may be the owner's. But a log or a database would be read again before each command.
        return by === "owner" || old?.inode !== file.inode || isSmall(old);
      };
      const options = { base: this.top, watcher, touched, isWanted };
      const captured = await checkpoint(store, journal, { by, since: this.since, until }, options);
      this.top = captured?.top ?? this.top;
    });
  }
}

export interface UpkeepContext {
  state: SnapshotHost;
  root: string;
  signal: AbortSignal;
  background?: Background;
  known?: () => VisitActivity | undefined;
}

/** The owner learns of a failure from the audit log. What a snapshot stored before the disk filled is freed again. */
async function reporting(context: UpkeepContext, task: events.SnapshotTask, work: Promise<void>) {
  try {
    await work;
  } catch (error) {
    if (context.signal.aborted) throw error;
    if (hasCode(error, "DiskFull"))
      await withStore(context.state, context, (store) => keepOnly(store, () => true)).catch(() => undefined);
    await audit(context, failure(task, error));
    throw error;
  }
}

const attempt = (
  context: UpkeepContext,
  task: events.SnapshotTask,
  work: (store: Store) => Promise<void>,
  check: StoreOptions["check"] = "changed",
) => reporting(context, task, withStore(context.state, { ...context, check }, work));

/** It runs before the lock is given up, so no restore can come between the two. */
type OnOpen = (visit: Visit, tracker: Tracker) => void;

/**
 * Tracks the open visit of `agent`, which is a new one unless it has one that is not over. Without an agent, it takes up
 * whichever an earlier host left open. `onOpen` runs when the folder has been read, or sooner once `early` resolves.
 */
export function begin(
  context: UpkeepContext,
  agent: Visit["agent"] | undefined,
  onOpen: OnOpen,
  early?: Promise<void>,
): Promise<void> {
  const { state, root } = context;
  const directory = new SnapshotDirectory(state.snapshotsFolder, root);
  let objects: Objects | undefined;
  const inStore = <T>(work: (store: Store) => Promise<T>) =>
    inHeldStore(state, { ...context, check: "changed", objects }, (store) => {
      objects = store.objects;
      return work(store);
    });
  const join = async () => {
    const [open, known] = [openVisit(directory.catalog.read()), context.known?.()];
    const goesOn = open && (!agent || (open.agent.id === agent.id && !isOver(context, open, known)));
    if (open && !goesOn) await inStore((store) => endVisit(store, open, known));
    const visit = goesOn ? open : agent && (await addVisit(directory, agent));
    if (!visit) return;
    const [journal, watcher] = [directory.journal(visit.id), new Watcher(root, { ignores: isTemporary })];
    const reading = inStore(async (store) => ({
      ...(await catchUp(store, visit, known, watcher)),
      objects: store.objects,
    }));
    const tracker = new Tracker(context, journal, watcher, reading);
    await Promise.race([reading, early ?? reading]).catch(async (error: unknown) => {
      // Nothing was changed in it, and it must not take the last one's place as the visit to undo.
      if (!goesOn) await dropVisit(directory, visit);
      throw error;
    });
    onOpen(visit, tracker);
    await reading;
    holdReserve(state.snapshotsFolder);
  };
  return reporting(context, "before-change", withDirectory(directory, context, join));
}

async function dropVisit(directory: SnapshotDirectory, { id }: Visit): Promise<void> {
  const dropping = directory.catalog.update((draft) => {
    draft.visits = draft.visits.filter((each) => each.id !== id);
  });
  await dropping.then(() => rm(directory.journal(id).folder, { recursive: true })).catch(() => undefined);
}

export function endIfOver(context: UpkeepContext): Promise<void> {
  return attempt(context, "end-of-visit", async (store) => {
    const [visit, known] = [openVisit(store.catalog.read()), context.known?.()];
    if (visit && isOver(store, visit, known)) await endVisit(store, visit, known);
  });
}

export function takeFirst(context: UpkeepContext): Promise<void> {
  return attempt(context, "first", async (store) => {
    const { snapshots, visits } = store.catalog.read();
    if (snapshots.length + visits.length > 0) return;
    // So that the store is found, and in time collected, even if this is cut short.
    await store.catalog.update(() => undefined);
    const first = await takeSnapshot(store, "shared");
    if (first.uncovered > 0) await audit(store, events.firstTaken.of(auditFieldsOf(first)));
    holdReserve(context.state.snapshotsFolder);
  });
}

/** It also reads all that is kept, and stores anew whatever is damaged and still in the folder. */
export function collectOld(context: UpkeepContext): Promise<void> {
  const work = async (store: Store) => {
    if (store.catalog.read().damaged && store.state.workspaceAt(store.root)) {
      const repair = await takeSnapshot(store, "repair");
      if (!store.catalog.read().damaged) await audit(store, events.repaired.of(auditFieldsOf(repair)));
    }
    const { length } = await collect(store);
    if (length > 0) await audit(store, events.collected.of({ count: length }));
    if (store.catalog.read().damaged) await audit(store, events.damaged.of());
  };
  return attempt(context, "collect", work, "all");
}
