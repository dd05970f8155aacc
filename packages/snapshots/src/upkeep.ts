import { hasCode, messageOf } from "@tool-host/protocol";
import type { HostState } from "../../tool-host/src/state/host-state.ts";
import { Watcher } from "./disk/watcher.ts";
import * as events from "./events.ts";
import {
  type Activity,
  audit,
  auditFieldsOf,
  catchUpWith,
  endVisit,
  isOver,
  type Joined,
  joinVisit,
  takeSnapshot,
} from "./record.ts";
import { openVisit, type Visit } from "./store/catalog.ts";
import { collect, keepOnly } from "./store/collect.ts";
import { holdReserve } from "./store/reserve.ts";
import { type Store, type Use, withStore } from "./store/store.ts";
import { Tracker } from "./tracker.ts";

// The work that the host does on a store by itself. It is loaded when there is some.

export interface Chore {
  state: HostState;
  root: string;
  signal: AbortSignal;
}

/** The owner learns of a failure from the audit log. What a snapshot stored before the disk filled is freed again. */
async function attempt(
  chore: Chore,
  task: events.SnapshotTask,
  work: (store: Store) => Promise<void>,
  check: Use["check"] = "changed",
): Promise<void> {
  try {
    await withStore(chore.state, { ...chore, check }, work);
  } catch (error) {
    if (chore.signal.aborted) throw error;
    if (hasCode(error, "DiskFull"))
      await withStore(chore.state, chore, (store) => keepOnly(store, () => true)).catch(() => undefined);
    await audit(chore, events.failed.of({ task, error: messageOf(error) }));
    throw error;
  }
}

/** It runs before the lock is given up, so no restore can come between the two. */
type OnOpen = (visit: Visit, tracker: Tracker) => void;

function track(
  chore: Chore,
  onOpen: OnOpen,
  join: (store: Store, watcher: Watcher) => Promise<Joined | undefined>,
) {
  return attempt(chore, "before-change", async (store) => {
    const watcher = new Watcher(chore.root);
    const joined = await join(store, watcher).catch((error: unknown) => {
      watcher.close();
      throw error;
    });
    if (!joined) return watcher.close();
    const { visit, top, during } = joined;
    onOpen(visit, new Tracker(chore, store.journal(visit.id), watcher, top, during));
    holdReserve(chore.state.snapshotsFolder);
  });
}

export function begin(
  chore: Chore,
  agent: Visit["agent"],
  known: () => Activity | undefined,
  onOpen: OnOpen,
) {
  return track(chore, onOpen, (store, watcher) => joinVisit(store, agent, known(), watcher));
}

/** Takes up a visit that an earlier host left open. */
export function resume(chore: Chore, onOpen: OnOpen): Promise<void> {
  return track(chore, onOpen, async (store, watcher) => {
    const visit = openVisit(store.catalog.read());
    return visit && { visit, ...(await catchUpWith(store, visit, undefined, watcher)) };
  });
}

export function endIfOver(chore: Chore, known: () => Activity | undefined): Promise<void> {
  return attempt(chore, "end-of-visit", async (store) => {
    const visit = openVisit(store.catalog.read());
    if (visit && isOver(store, visit, known())) await endVisit(store, visit, known());
  });
}

export function takeFirst(chore: Chore): Promise<void> {
  return attempt(chore, "first", async (store) => {
    if (store.catalog.read().snapshots.length > 0) return;
    // So that the store is found, and in time collected, even if this is cut short.
    await store.catalog.update(() => undefined);
    const first = await takeSnapshot(store, "shared");
    if (first.uncovered > 0) await audit(store, events.firstTaken.of(auditFieldsOf(first)));
    holdReserve(chore.state.snapshotsFolder);
  });
}

/** It also reads all that is kept, and stores anew whatever is damaged and still in the folder. */
export function collectOld(chore: Chore): Promise<void> {
  const work = async (store: Store) => {
    if (store.catalog.read().damaged && store.state.workspaceAt(store.root))
      await takeSnapshot(store, "repair");
    const { length } = await collect(store);
    if (length > 0) await audit(store, events.collected.of({ count: length }));
    if (store.catalog.read().damaged) await audit(store, events.damaged.of());
  };
  return attempt(chore, "collect", work, "all");
}
