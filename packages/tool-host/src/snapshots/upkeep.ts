import { hasCode, messageOf } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import { type Activity, audit, describeTaken, endVisit, isOver, joinVisit, takeSnapshot } from "./record.ts";
import { openVisit, type Visit } from "./store/catalog.ts";
import { collect, keepOnly } from "./store/collect.ts";
import { type Store, withStore } from "./store/store.ts";

// The work that the host does on a store by itself. It is loaded when there is some.

export interface Chore {
  state: HostState;
  root: string;
  signal: AbortSignal;
}

/** The owner learns of a failure from the audit log. What a snapshot stored before the disk filled is freed again. */
async function attempt(chore: Chore, what: string, work: (store: Store) => Promise<void>): Promise<void> {
  try {
    await withStore(chore.state, chore, work);
  } catch (error) {
    if (chore.signal.aborted) throw error;
    if (hasCode(error, "DiskFull"))
      await withStore(chore.state, chore, (store) => keepOnly(store, () => true)).catch(() => undefined);
    await audit(chore, "upkeep", `${what} failed: ${messageOf(error)}`);
    throw error;
  }
}

/** `onOpen` runs before the lock is given up, so no restore can come between the two. */
export function begin(
  chore: Chore,
  agent: Visit["agent"],
  known: () => Activity | undefined,
  onOpen: (visit: Visit) => void,
) {
  return attempt(chore, "the snapshot before a change", async (store) =>
    onOpen(await joinVisit(store, agent, known())),
  );
}

export function endIfOver(chore: Chore, known: () => Activity | undefined): Promise<void> {
  return attempt(chore, "the snapshot at the end of a visit", async (store) => {
    const visit = openVisit(store.catalog.read());
    if (visit && isOver(store, visit, known())) await endVisit(store, visit, known());
  });
}

export function takeFirst(chore: Chore): Promise<void> {
  return attempt(chore, "the first snapshot", async (store) => {
    if (store.catalog.read().snapshots.length > 0) return;
    // So that the store is found, and in time collected, even if this is cut short.
    await store.catalog.update(() => undefined);
    const first = await takeSnapshot(store, "shared");
    if (first.uncovered > 0) await audit(store, "upkeep", `took the first ${describeTaken(first)}`);
  });
}

export function collectOld(chore: Chore): Promise<void> {
  return attempt(chore, "collecting old snapshots", async (store) => {
    const { length } = await collect(store);
    if (length > 0) await audit(store, "upkeep", `collected old snapshots: ${length}`);
  });
}
