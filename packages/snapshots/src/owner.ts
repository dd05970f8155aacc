import { existsSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Omission, RecordedEvent } from "@tool-host/core";
import { askLocal } from "@tool-host/platform";
import { ToolHostError, unlessAborted } from "@tool-host/protocol";
import type { Job } from "@tool-host/system";
import * as z from "zod";
import { childPath, shownPath } from "./disk/names.ts";
import * as events from "./events.ts";
import { type SnapshotHost, StoreReply, type StoreRequest } from "./host.ts";
import { audit, auditFieldsOf, endVisit, takeOwedSnapshot, takeSnapshot } from "./record.ts";
import { openVisit, type Snapshot, SnapshotDirectory, type Visit } from "./store/catalog.ts";
import { collect, keepOnly } from "./store/collect.ts";
import {
  NEVER,
  NOTICEABLE_MS,
  snapshotOf,
  type Store,
  type StoreOptions,
  useReserve,
  withStore,
} from "./store/store.ts";
import { omissionOf, readTree, topEntry, type TreeEntry } from "./store/tree.ts";

// What the owner does with snapshots, apart from restoring and moving them. No tool and no agent's message leads here.

/** The host may have to read a large folder before it answers. */
const WAIT_FOR_HOST_MS = 60 * 60 * 1000;

/** The long wait is only for a host that goes on answering other requests. */
async function send(state: SnapshotHost, { signal = NEVER, onWait }: StoreOptions, request: StoreRequest) {
  const done = new AbortController();
  const wanted = AbortSignal.any([signal, done.signal]);
  const probe = async (): Promise<never> => {
    for (let tell = onWait; ; tell = undefined) {
      await unlessAborted(sleep(NOTICEABLE_MS, undefined, { ref: false }), wanted);
      tell?.();
      await askLocal(state.controlPath, { type: "status" }, z.unknown(), undefined, wanted);
    }
  };
  const asking = askLocal(state.controlPath, request, StoreReply, WAIT_FOR_HOST_MS, wanted);
  return Promise.race([asking, probe()]).finally(() => done.abort());
}

/** Has a running host take `step`: see `StoreRequest`. Jobs run without one, so they are counted and ended here. */
export async function askHost(state: SnapshotHost, use: StoreOptions, step: StoreRequest["step"]) {
  const { root } = use;
  const runsHere = (job: Job) => !job.ending && new SnapshotDirectory(state.snapshotsFolder, root).holds(job);
  const hasJobs = (await state.jobs.list(runsHere)).some(runsHere);
  if (hasJobs && step === "claim") return { isBusy: true, isTracked: false };
  const endJobs = () => state.jobs.endAll(runsHere, "restoring");
  if (step === "stop") await endJobs();
  const reply = await send(state, use, { type: "store", root, step });
  if (step === "seize") await endJobs();
  return { isBusy: hasJobs || reply?.isBusy === true, isTracked: reply?.isTracked === true };
}

/** Makes a running host send each new change through the store's lock. False if an agent is at work. */
const claim = async ({ state, root, objects: { signal } }: Store) =>
  !(await askHost(state, { root, signal }, "claim")).isBusy;

/** What the owner does goes ahead even when it cannot be recorded, since a full disk may be what it is to repair. */
export async function auditOwner(store: Store, event: RecordedEvent): Promise<void> {
  const unrecorded = await audit(store, { ...event, event: "snapshot" });
  if (unrecorded !== undefined) store.state.notify(`This was not recorded: ${unrecorded}`);
}

/** Resolves once the catalog lists the snapshot from before the open visit, which the host takes when it has time. */
export async function completeSnapshots(state: SnapshotHost, use: StoreOptions): Promise<void> {
  if (openVisit(new SnapshotDirectory(state.snapshotsFolder, use.root).catalog.read())?.lacksSnapshot)
    await withStore(state, { ...use, check: "changed" }, takeOwedSnapshot);
}

export function createSnapshot(state: SnapshotHost, use: StoreOptions): Promise<Snapshot> {
  return withStore(state, { ...use, check: "all" }, async (store) => {
    const snapshot = await takeSnapshot(store, "manual");
    await auditOwner(store, events.taken.of(auditFieldsOf(snapshot)));
    return snapshot;
  });
}

/**
 * Ends the open visit, and resolves to it if it stays open: when its agent is in the middle of a change, or when the
 * folder is away, so that its latest changes cannot be read.
 */
export function settleVisit(state: SnapshotHost, use: StoreOptions): Promise<Visit | undefined> {
  return withStore(state, { ...use, check: "changed" }, async (store) => {
    const open = () => openVisit(store.catalog.read());
    const visit = open() && existsSync(store.root) && (await claim(store)) ? open() : undefined;
    if (visit) await endVisit(store, visit);
    return open();
  });
}

export interface LeftOut {
  path: string;
  omission: Omission;
  /** Of a file that is too large. */
  bytes?: number;
}

/** A snapshot, and every path that it does not hold. */
export function showSnapshot(state: SnapshotHost, use: StoreOptions, id: string) {
  return withStore(state, use, async (store) => {
    const [snapshot, leftOut] = [snapshotOf(store, id), [] as LeftOut[]];
    const look = async (folder: TreeEntry, at: string): Promise<void> => {
      for (const entry of readTree(store.objects, folder)) {
        const [path, omission] = [childPath(at, entry.name), omissionOf(entry)];
        const bytes = omission === "large" && { bytes: entry.size };
        if (omission) leftOut.push({ path: shownPath(path), omission, ...bytes });
        else if (entry.kind === "folder") await look(entry, path);
        await store.objects.pace();
      }
    };
    await look(topEntry(snapshot.top), "");
    return { snapshot, leftOut };
  });
}

/** Deletes restores, or snapshots with their visits, and all content that only they held. `all` also clears a damaged catalog. */
export function deleteSnapshots(state: SnapshotHost, use: StoreOptions, ids: readonly string[] | "all") {
  useReserve(state.snapshotsFolder, "owner");
  return withStore(state, use, async (store) => {
    const isRestore = (id: string) => store.catalog.read().restores.some((each) => each.id === id);
    const doomed =
      ids === "all" ? undefined : new Set(ids.map((id) => (isRestore(id) ? id : snapshotOf(store, id).id)));
    const endsVisit = !doomed || doomed.has(openVisit(store.catalog.read())?.before ?? "");
    if (endsVisit && !(await claim(store))) {
      throw new ToolHostError(
        "WorkspaceBusy",
        "An agent is changing this folder now, and that could no longer be undone. Run tool-host disconnect, and end its jobs, first.",
      ).explained({
        en: "An assistant is changing this folder just now. Disconnect it and end its background jobs under Overview, then try again.",
        zh: "助手正在修改这个文件夹。请先在“概览”中断开它的连接并结束它的后台任务，然后重试。",
      });
    }
    const event = doomed ? events.deleted.of({ ids: [...doomed].join(", ") }) : events.allDeleted.of();
    await auditOwner(store, event);
    if (!doomed) rmSync(store.catalog.path, { force: true });
    await keepOnly(store, (id) => doomed?.has(id) === false);
  });
}

/** What the host does once a day. Resolves to the snapshots that were too old. */
export function collectSnapshots(state: SnapshotHost, use: StoreOptions): Promise<Snapshot[]> {
  return withStore(state, use, async (store) => {
    const dropped = await collect(store);
    if (dropped.length > 0) await auditOwner(store, events.collected.of({ count: dropped.length }));
    return dropped;
  });
}
