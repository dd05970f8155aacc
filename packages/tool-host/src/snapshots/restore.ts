import { chmodSync, lstatSync, mkdirSync } from "node:fs";
import { basename } from "node:path";
import { fileError } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { realPath } from "@tool-host/tools";
import type { HostState } from "../state/host-state.ts";
import { ChangeList, type Changes, listChanges, type ListOptions, toChange } from "./changes.ts";
import { explainId } from "./choose.ts";
import { capture } from "./disk/capture.ts";
import { shownPath } from "./disk/names.ts";
import { replacedRoot } from "./disk/pin.ts";
import { needsRemoval, PutBack } from "./disk/put-back.ts";
import { Origins } from "./origins.ts";
import { claim, recordDeed } from "./owner.ts";
import { type Comparison, leftOutAmong, plan, type Step } from "./plan.ts";
import { endVisit, takeSnapshot } from "./record.ts";
import { Selection } from "./selection.ts";
import { openVisit, type Snapshot } from "./store/catalog.ts";
import { snapshotOf, type Store, type Use, withStore } from "./store/store.ts";
import { topEntry } from "./store/tree.ts";

export interface Restoring extends Use, ListOptions {
  /** A visit, whose changes are taken back, or a snapshot, since which all changes are. */
  id: string;
  /** Relative to the workspace. */
  paths?: readonly string[];
}

/** Compares what `id` stands for with `now`. A visit that is open reaches until now. */
export function comparisonOf(store: Store, { id, paths }: Restoring, now: Snapshot["top"]): Comparison {
  const visit = store.catalog.read().visits.find((each) => each.id === id);
  const before = snapshotOf(store, visit?.before ?? id);
  const { after, dueAt } = visit?.end ?? {};
  return {
    objects: store.objects,
    tops: {
      before: topEntry(before.top),
      after: topEntry(after ? snapshotOf(store, after).top : now),
      now: topEntry(now),
    },
    origins: new Origins(store.objects, before),
    selection: new Selection(paths),
    dueAt: dueAt === undefined ? undefined : Date.parse(dueAt) * 1000,
  };
}

async function listChecked(store: Store, comparison: Comparison, options: ListOptions): Promise<Changes> {
  const leftOut = leftOutAmong(comparison);
  if (leftOut !== undefined)
    throw new ToolHostError(
      "FileNotFound",
      `Snapshots leave out ${shownPath(leftOut)}, so nothing there can be taken back. Nothing was restored. tool-host snapshot show says why.`,
    );
  const changes = await listChanges(plan(comparison), options);
  const unmatched = comparison.selection.unmatched();
  if (unmatched.length === 0) return changes;
  const advice = unmatched.some((path) => path.includes("*"))
    ? "A path takes no wildcard: name the files or their folder."
    : (explainId([store], basename(unmatched[0] ?? "")) ?? "Leave the paths out to see all changes.");
  throw new ToolHostError(
    "FileNotFound",
    `There is no change to take back at ${unmatched.join(", ")}. Nothing was restored. ${advice}`,
  );
}

/**
 * What a restore would do. With `settle` it ends the visit that `id` names, unless the agent is in the middle of a
 * change: `isBusy` then says that a restore will stop it.
 */
export function previewRestore(state: HostState, asked: Restoring, { settle = false } = {}) {
  return withStore(state, asked, async (store) => {
    const open = () => openVisit(store.catalog.read());
    const isBusy = open() !== undefined && !(await claim(store, { stop: false }));
    const visit = open();
    const ends = settle && !isBusy && visit?.id === asked.id;
    const { top } = await (ends ? endVisit(store, visit) : capture(store, { force: true }));
    return { isBusy, ...(await listChecked(store, comparisonOf(store, asked, top), asked)) };
  });
}

/** Keeps `safety` for good if the restore will remove what may be the only copy of a file from elsewhere. */
async function keepIfNeeded(store: Store, comparison: Comparison, safety: string): Promise<true | undefined> {
  for await (const { verdict, origin } of plan(comparison)) {
    if (verdict !== "restore" || origin === undefined) continue;
    await store.catalog.update(({ snapshots }) =>
      Object.assign(snapshots.find(({ id }) => id === safety) ?? {}, { isKept: true }),
    );
    return true;
  }
  return undefined;
}

/** An agent may have removed the workspace itself. */
function makeRootIfGone(root: string, mode: number): void {
  try {
    if (lstatSync(root, { throwIfNoEntry: false })) return;
    if (realPath(root) !== root) throw replacedRoot(root);
    mkdirSync(root);
    chmodSync(root, mode);
  } catch (error) {
    throw fileError(error, root);
  }
}

/** Removals go first. That frees space, and names that a disk cannot tell from the ones that come back. */
async function carryOut(store: Store, comparison: Comparison, options: ListOptions): Promise<Changes> {
  const [disk, done, problems] = [new PutBack(store), new ChangeList(options), new Map<string, string>()];
  const attempt = (step: Step, work: Promise<void>) =>
    work.catch((cause: unknown) => {
      const error = fileError(cause, shownPath(step.path));
      if (error.code === "DiskFull" || error.code === "Cancelled") throw error;
      problems.set(step.path, error.message);
    });
  try {
    for await (const step of plan(comparison))
      if (step.verdict === "restore" && needsRemoval(step)) await attempt(step, disk.remove(step));
    for await (const step of plan(comparison)) {
      if (step.verdict === "restore" && step.before && !problems.has(step.path))
        await attempt(step, disk.make(step, step.before));
      const problem = problems.get(step.path);
      problems.delete(step.path);
      done.add({ ...toChange(step), ...(problem !== undefined && { verdict: "failed", problem }) });
    }
  } finally {
    await disk.close();
  }
  return done.summary();
}

/**
 * Ends the leases on the workspace and any open visit, takes the snapshot `safety`, and only then restores. After a
 * failure or a kill it can simply be run again.
 */
export function restore(
  state: HostState,
  asked: Restoring,
): Promise<Changes & { safety: string; isKept?: true }> {
  return withStore(state, asked, async (store) => {
    const { catalog, root } = store;
    const isVisit = catalog.read().visits.some(({ id }) => id === asked.id);
    if (!isVisit) snapshotOf(store, asked.id);
    await claim(store, { stop: true });
    const open = openVisit(catalog.read());
    if (open) await endVisit(store, open);
    const safety = await takeSnapshot(store, "before-restore");
    const comparison = comparisonOf(store, asked, safety.top);
    await listChecked(store, comparison, { limit: 0 });
    const isKept = await keepIfNeeded(store, comparison, safety.id);

    const what = `${isVisit ? "visit" : "snapshot"} ${asked.id}${comparison.selection.isAll ? "" : ` at ${asked.paths?.join(", ") ?? ""}`}`;
    await recordDeed(store, `began to ${isVisit ? "undo" : "restore"} ${what}, after snapshot ${safety.id}`);
    makeRootIfGone(root, safety.top.mode);
    const changes = await carryOut(store, comparison, asked).catch((error: unknown) => {
      const { code, message } = fileError(error, root);
      const cause = code === "Cancelled" ? "" : `${message} `;
      throw new ToolHostError(
        code,
        `${cause}The restore stopped part way, and can be run again. Snapshot ${safety.id} holds the folder as it was just before.`,
      );
    });
    const { restore: restored, failed } = changes.verdicts;
    if (comparison.selection.isAll && failed === 0) {
      await catalog.update(({ visits }) => {
        for (const visit of visits)
          if (visit.id === asked.id) visit.undone = { time: new Date().toISOString(), safety: safety.id };
          else if (visit.undone?.safety === asked.id) visit.undone = undefined;
      });
    }
    await recordDeed(
      store,
      `${isVisit ? "undid" : "restored"} ${what}: ${restored} put back, ${failed} failed`,
    );
    return { ...changes, safety: safety.id, ...(isKept && { isKept }) };
  });
}
