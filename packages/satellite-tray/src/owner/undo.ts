import { posix } from "node:path";
import { explain } from "@tool-host/core";
import type { HostState } from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import { loadSnapshots, type PathChange, SnapshotDirectory } from "@tool-host/snapshots";
import type { Reply, Requests } from "../view.ts";
import type { ActionsOf } from "../view/common.ts";
import type { Problem } from "../view/problems.ts";
import type { ChangeView, VISIT_REQUESTS, VisitReplies } from "../view/visits.ts";
import { VisitList } from "./visits.ts";

async function prepare(state: HostState, { folder, id, path, unticked, picked }: Requests["undoPlan"]) {
  const {
    visits,
    restores,
    snapshots: kept,
  } = new SnapshotDirectory(state.snapshotsFolder, folder.raw).catalog.read();
  if (![...visits, ...restores, ...kept].some((each) => each.id === id))
    throw new ToolHostError("FileNotFound", `There is no visit ${id} in ${folder.raw}.`).explained({
      en: "This visit is no longer kept, so it cannot be undone.",
      zh: "这次来访的副本已不再保存，因此无法撤回。",
    });
  const asked = { fold: true, root: folder.raw, id, paths: path && [path.raw], unticked, picked };
  return { snapshots: await loadSnapshots(), asked };
}

const toView = (change: PathChange, problem?: Problem): ChangeView => ({
  ...change,
  raw: change.path,
  problem,
});

async function lookAgain(state: HostState, request: Requests["lookAgain"]): Promise<void> {
  const { snapshots, asked } = await prepare(state, request);
  await snapshots.recordLatest(state, asked);
}

async function listChanges(state: HostState, request: Requests["changes"]): Promise<Reply<"changes">> {
  const { snapshots, asked } = await prepare(state, request);
  const { changes } = await snapshots.previewRestore(state, { ...asked, asRecorded: true });
  return { changes: changes.map((change) => toView(change)) };
}

async function diffOf(state: HostState, request: Requests["diff"]): Promise<Reply<"diff">> {
  const { snapshots, asked } = await prepare(state, request);
  const { changes } = await snapshots.diffSnapshots(state, { ...asked, asRecorded: true, patch: true });
  const { diff, noDiff } = changes.find(({ path }) => path === request.path.raw) ?? {};
  const lines = (diff?.split("\n").slice(1) ?? []).map((line) =>
    /^[@\\]/.test(line) ? line.charAt(0) : line,
  );
  return { diff: lines.join("\n"), noDiff };
}

/** `path`, or the outermost of the `folders` that it lies in with no other between. */
function outermost(path: string, folders: ReadonlySet<string>): string {
  const parent = posix.dirname(path);
  return parent !== path && folders.has(parent) ? outermost(parent, folders) : path;
}

function movesAmong(held: PathChange[], all: PathChange[]): Reply<"undoPlan">["heldMoves"] {
  const made = new Set(held.map(({ path }) => path));
  const gone = new Set(all.flatMap(({ path, change }) => (change === "deleted" ? path : [])));
  const moves = held.flatMap(({ path, movedFrom }) =>
    movedFrom === undefined ? [] : { path: outermost(path, made), from: outermost(movedFrom, gone) },
  );
  return [...new Map(moves.map((move) => [JSON.stringify(move), move])).values()];
}

async function planUndo(state: HostState, request: Requests["undoPlan"]): Promise<Reply<"undoPlan">> {
  const { snapshots, asked } = await prepare(state, request);
  const { changes, verdicts, lost, isBusy, plan, commits } = await snapshots.previewRestore(state, asked);
  const subjects = (verdict: keyof typeof commits) => commits[verdict].map(({ subject }) => subject);
  // A file that is named goes back whatever has happened to it since, which only the whole list tells. That is made
  // second: an edit between the two makes the plan another, and so undoes nothing.
  const { path, unticked = [], folder, id } = request;
  const spared = changes.filter(
    ({ verdict, movedFrom }) => verdict === "occupied" || movedFrom !== undefined,
  );
  const mayHold = unticked.length > 0 && spared.length > 0;
  const listed = path || mayHold ? (await listChanges(state, { folder, id })).changes : [];
  const offered = new Set(listed.flatMap(({ raw, verdict }) => (verdict === "restore" ? raw : [])));
  const held = mayHold ? spared.filter((change) => offered.has(change.path)) : [];
  const staying =
    verdicts.later + verdicts.unsure + verdicts.unticked + verdicts.uncovered + verdicts.occupied;
  return {
    changes: changes.filter(({ verdict }) => verdict === "restore").map((change) => toView(change)),
    due: verdicts.restore,
    held: held.length,
    heldMoves: movesAmong(held, changes),
    staying: staying - held.length,
    lost,
    dropsLater: listed.some(({ raw, verdict }) => raw === path?.raw && verdict === "later"),
    isBusy,
    plan,
    commits: { restore: subjects("restore"), later: subjects("later") },
  };
}

async function undo(state: HostState, request: Requests["undo"]): Promise<Reply<"undo">> {
  const { snapshots, asked } = await prepare(state, request);
  const problems = new Map<string, Problem>();
  const { changes, verdicts, safety } = await snapshots.restore(state, {
    ...asked,
    plan: request.plan,
    onFailure: (path, error) => problems.set(path, explain(error)),
  });
  const failures = changes
    .filter(({ verdict }) => verdict === "failed")
    .map((change) => toView(change, problems.get(change.path)));
  return { isChanged: safety === undefined, restored: verdicts.restore, failed: verdicts.failed, failures };
}

/** What the Changes screen can ask for. */
export function visitActions(state: HostState): ActionsOf<typeof VISIT_REQUESTS, VisitReplies> {
  const list = new VisitList(state);
  return {
    visits: (request) => list.page(request),
    lookAgain: (request) => lookAgain(state, request),
    changes: (request) => listChanges(state, request),
    diff: (request) => diffOf(state, request),
    undoPlan: (request) => planUndo(state, request),
    undo: (request) => undo(state, request),
  };
}
