import { existsSync } from "node:fs";
import type { HostState } from "@tool-host/host";
import { loadSnapshots, type PathChange, SnapshotDirectory } from "@tool-host/snapshots";
import type { Reply, Requests } from "../view.ts";
import type { ActionsOf } from "../view/common.ts";
import type { ChangeView, VISIT_REQUESTS, VisitReplies, VisitView } from "../view/visits.ts";

const MAX_VISITS = 50;
const LISTING = { fold: true, limit: 200 };
const MAX_DIFF_LINES = 2_000;
const MAX_LINE_CHARACTERS = 2_000;

/** Newest first, also in folders that are no longer shared: that is when an owner most wants to undo. */
export function listVisits(state: HostState): VisitView[] {
  return SnapshotDirectory.all(state.snapshotsFolder)
    .flatMap(({ root, catalog }) => {
      const { visits, snapshots, restores } = catalog.read();
      return visits
        .filter(({ end }) => !end?.changes || Object.values(end.changes).some(Boolean))
        .map(({ id, agent, began, before, end, undone }) => ({
          id,
          folder: { name: root, raw: root },
          agent: agent.name,
          began,
          isOpen: !end,
          tally: end?.changes,
          uncovered: snapshots.find((each) => each.id === before)?.uncovered ?? 0,
          isUndone: undone !== undefined,
          isMissing: !existsSync(root),
          reversal: (
            restores.findLast(({ of, isReversed }) => of === id && !isReversed) ??
            snapshots.find((each) => each.id === undone?.safety)
          )?.id,
        }));
    })
    .sort((a, b) => b.began.localeCompare(a.began))
    .slice(0, MAX_VISITS);
}

async function prepare(state: HostState, { folder, id, path, unticked, picked }: Requests["changes"]) {
  const snapshots = await loadSnapshots();
  const chosen = snapshots.chooseId(state, folder.raw, id, ["visit", "snapshot", "restore"]);
  const paths = path && [path.raw];
  return {
    snapshots,
    asked: { ...LISTING, root: chosen.folder.root, id: chosen.id, paths, unticked, picked },
  };
}

const toView = (change: PathChange): ChangeView => ({ ...change, raw: change.path });

async function previewUndo(state: HostState, request: Requests["changes"]): Promise<Reply<"changes">> {
  const { snapshots, asked } = await prepare(state, request);
  const { changes, verdicts, more, isBusy, plan, commits } = await snapshots.previewRestore(state, asked);
  return {
    changes: changes.map(toView),
    due: verdicts.restore,
    more,
    isBusy,
    plan,
    commits: commits.restore.map(({ subject }) => subject),
  };
}

async function diffOf(state: HostState, request: Requests["diff"]): Promise<Reply<"diff">> {
  const { snapshots, asked } = await prepare(state, request);
  const { changes } = await snapshots.diffSnapshots(state, { ...asked, patch: true });
  const { diff, noDiff } = changes.find(({ path }) => path === request.path.raw) ?? {};
  const all = (diff?.split("\n").slice(1) ?? []).map((line) => (/^[@\\]/.test(line) ? line.charAt(0) : line));
  const shown = all.slice(0, MAX_DIFF_LINES);
  const cut = shown.filter((line) => line.length > MAX_LINE_CHARACTERS).length;
  return {
    diff: shown.map((line) => line.slice(0, MAX_LINE_CHARACTERS)).join("\n"),
    more: all.length - shown.length + cut,
    noDiff,
  };
}

async function undo(state: HostState, request: Requests["undo"]): Promise<Reply<"undo">> {
  const { snapshots, asked } = await prepare(state, request);
  const { changes, verdicts, safety } = await snapshots.restore(state, { ...asked, plan: request.plan });
  const failures = changes.filter(({ verdict }) => verdict === "failed").map(toView);
  return { isChanged: safety === undefined, restored: verdicts.restore, failed: verdicts.failed, failures };
}

export const visitActions = (state: HostState): ActionsOf<typeof VISIT_REQUESTS, VisitReplies> => ({
  changes: (request) => previewUndo(state, request),
  diff: (request) => diffOf(state, request),
  undo: (request) => undo(state, request),
});
