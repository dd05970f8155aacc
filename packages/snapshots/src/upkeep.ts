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
import * as events from "./events.ts";
import type { SnapshotHost } from "./host.ts";
import {
  audit,
  auditFieldsOf,
  catchUp,
  checkpoint,
  endVisit,
  isOver,
  isSmall,
  type JoinedVisit,
  joinVisit,
  takeSnapshot,
  type VisitActivity,
} from "./record.ts";
import { openVisit, type Visit } from "./store/catalog.ts";
import { collect, keepOnly } from "./store/collect.ts";
import type { Objects } from "./store/objects.ts";
import { holdReserve, type Store, type StoreOptions, useReserve, withStore } from "./store/store.ts";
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

/** Keeps the journal of one open visit in the running host: it records a checkpoint whenever another author takes over. */
export class Tracker {
  private readonly queue = pLimit(1);
  private since = Date.now();
  /** A checkpoint has failed, so what the next one finds may be anybody's. */
  private hasFailed = false;
  private objects: Objects | undefined;
  private readonly closed = new AbortController();
  private readonly signal: AbortSignal;

  /** `watcher` has watched since `top` was read. */
  constructor(
    private readonly context: UpkeepContext,
    readonly journal: Journal,
    private readonly watcher: Watcher,
    private top: TopFolder,
    private during: Author,
  ) {
    this.signal = AbortSignal.any([context.signal, this.closed.signal]);
  }

  /** Resolves once what has changed so far is put down to the author before. It never rejects. */
  setAuthor(to: Author, { until, isLate }: AuthorChange = {}): Promise<void> {
    return this.inTurn(async () => {
      if (to === this.during) return;
      if (!isLate) await this.sync({ until });
      this.during = to;
      this.journal.add({ during: this.hasFailed ? "unsure" : to, time: this.since });
    });
  }

  /** Brings the journal up to now, also with what no watcher is told of. It never rejects. */
  recheck(): Promise<void> {
    return this.inTurn(async () => {
      if (await this.sync({})) return;
      this.watcher.forget();
      await this.sync({});
    });
  }

  /** Resolves when all changes of author so far are in the journal. */
  settled(): Promise<void> {
    return this.queue(() => undefined);
  }

  /** Whoever comes next catches up from the journal. */
  close(): void {
    this.closed.abort();
    this.watcher.close();
    this.journal.close();
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    return this.queue(() => (this.signal.aborted ? undefined : work())).catch(() => undefined);
  }

  /** True if it took a scan. */
  private async sync({ until }: AuthorChange): Promise<boolean> {
    const now = Date.now();
    const touched = await this.watcher.take();
    try {
      if (touched?.inside.size !== 0) await this.checkpoint(touched, until);
      this.hasFailed = false;
    } catch (error) {
      this.signal.throwIfAborted();
      // A folder may have moved while its entries were read.
      this.watcher.forget();
      if (touched) return this.sync({ until });
      if (!this.hasFailed) await audit(this.context, failure("around-command", error));
      this.hasFailed = true;
    }
    this.since = now;
    return !touched;
  }

  private checkpoint(touched: Touched | undefined, until: number | undefined): Promise<void> {
    const [{ state, root }, { signal, journal, watcher }] = [this.context, this];
    useReserve(state.snapshotsFolder, "host");
    return withStore(state, { root, signal, objects: this.objects }, async (store) => {
      this.objects = store.objects;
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
  known?: () => VisitActivity | undefined;
}

/** The owner learns of a failure from the audit log. What a snapshot stored before the disk filled is freed again. */
async function attempt(
  context: UpkeepContext,
  task: events.SnapshotTask,
  work: (store: Store) => Promise<void>,
  check: StoreOptions["check"] = "changed",
): Promise<void> {
  try {
    await withStore(context.state, { ...context, check }, work);
  } catch (error) {
    if (context.signal.aborted) throw error;
    if (hasCode(error, "DiskFull"))
      await withStore(context.state, context, (store) => keepOnly(store, () => true)).catch(() => undefined);
    await audit(context, failure(task, error));
    throw error;
  }
}

/** It runs before the lock is given up, so no restore can come between the two. */
type OnOpen = (visit: Visit, tracker: Tracker) => void;

function track(
  context: UpkeepContext,
  onOpen: OnOpen,
  join: (store: Store, watcher: Watcher) => Promise<JoinedVisit | undefined>,
) {
  return attempt(context, "before-change", async (store) => {
    const watcher = new Watcher(context.root, { ignores: isTemporary });
    const joined = await join(store, watcher).catch((error: unknown) => {
      watcher.close();
      throw error;
    });
    if (!joined) return watcher.close();
    const { visit, top, during } = joined;
    onOpen(visit, new Tracker(context, store.journal(visit.id), watcher, top, during));
    holdReserve(context.state.snapshotsFolder);
  });
}

export function begin(context: UpkeepContext, agent: Visit["agent"], onOpen: OnOpen): Promise<void> {
  return track(context, onOpen, (store, watcher) => joinVisit(store, agent, context.known?.(), watcher));
}

/** Takes up a visit that an earlier host left open. */
export function resume(context: UpkeepContext, onOpen: OnOpen): Promise<void> {
  return track(context, onOpen, async (store, watcher) => {
    const visit = openVisit(store.catalog.read());
    return visit && { visit, ...(await catchUp(store, visit, undefined, watcher)) };
  });
}

export function endIfOver(context: UpkeepContext): Promise<void> {
  return attempt(context, "end-of-visit", async (store) => {
    const [visit, known] = [openVisit(store.catalog.read()), context.known?.()];
    if (visit && isOver(store, visit, known)) await endVisit(store, visit, known);
  });
}

export function takeFirst(context: UpkeepContext): Promise<void> {
  return attempt(context, "first", async (store) => {
    if (store.catalog.read().snapshots.length > 0) return;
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
