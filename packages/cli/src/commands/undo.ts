import type { Changes, SnapshotFolder } from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { dataCommand } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { counted, describeSnapshot, describeTally, describeVisit, sections } from "../terminal/changes.ts";
import { confirm, interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, notice, print, report } from "../terminal/output.ts";

export type FolderFlags = JsonFlag & { workspace?: string };
type Flags = FolderFlags & { yes?: boolean; visit?: string };

export const WORKSPACE_FLAG = [
  "--workspace <id>",
  "which workspace, by id or path (default: the one you are in, or the only one)",
] as const;
export const YES_FLAG = ["-y, --yes", "do not ask"] as const;

/** How many paths of each kind a person is shown. */
const SHOWN = 100;

const KEPT =
  "Some files that went were dated earlier, and may have come from elsewhere. So that snapshot is kept until you delete it.";

export async function loadSnapshots() {
  const { host, state } = await loadHost();
  const onWait = () => notice("Waiting for other work on these snapshots to end.");
  return { state, snapshots: await host.loadSnapshots(), use: { signal: interruption(), onWait } };
}
type Loaded = Awaited<ReturnType<typeof loadSnapshots>>;

export function latestVisit({ catalog, name }: SnapshotFolder): string {
  const visit = catalog.read().visits.at(-1);
  if (visit) return visit.id;
  throw new ToolHostError(
    "FileNotFound",
    `No agent's visit to ${name} is on record. See tool-host snapshot list.`,
  );
}

/** What `id` stands for, in a line. */
export function titleOf({ catalog, name }: SnapshotFolder, id: string): string {
  const { visits, snapshots } = catalog.read();
  const [visit, snapshot] = [visits.find((each) => each.id === id), snapshots.find((each) => each.id === id)];
  return visit ? describeVisit(visit, name) : snapshot ? describeSnapshot(snapshot, name) : id;
}

/** Whether to go ahead. Without a terminal only `--yes` says so, and its lack is a failure, so no script is misled. */
export async function agrees(question: string, { yes }: Flags, signal: AbortSignal): Promise<boolean> {
  if (yes || (isInteractive() && (await confirm(question, signal)))) return true;
  notice(`Nothing was changed.${isInteractive() ? "" : " To go ahead, add --yes."}`);
  process.exitCode = 1;
  return false;
}

function previewLines(folder: SnapshotFolder, id: string, preview: Changes & { isBusy: boolean }): string[] {
  const { visits, snapshots } = folder.catalog.read();
  const at = visits.findIndex((each) => each.id === id);
  const { id: before, uncovered = 0 } =
    snapshots.find((each) => each.id === (visits[at]?.before ?? id)) ?? {};
  const earlier = visits.slice(0, Math.max(0, at)).findLast(({ end, undone }) => {
    return undone === undefined && end?.changes && Object.values(end.changes).some(Boolean);
  });
  const isDue = preview.verdicts.restore > 0;
  const remarks = [
    at >= 0 && isDue && "Whatever changed in the folder during the visit is listed, your own edits too.",
    uncovered > 0 &&
      `Not covered: ${counted(uncovered, "path")}. See tool-host snapshot show ${before ?? ""}`,
    preview.isBusy && isDue && "An agent is at work there now. Its commands and jobs will be stopped first.",
    !isDue && "There is nothing to take back.",
    !isDue &&
      earlier &&
      `For the earlier visit of ${earlier.agent.name}: tool-host undo --visit ${earlier.id}`,
  ];
  return [
    `${titleOf(folder, id)}${at >= 0 ? ":" : ". Since then:"} ${describeTally(preview)}.`,
    ...sections(preview, ["restore", "later", "uncovered", "occupied"]),
    "",
    ...remarks.filter((remark) => typeof remark === "string"),
  ];
}

/** Shows what restoring to before the visit or to the snapshot `id` would do, asks, and does it. */
export async function takeBack(
  { state, snapshots, use }: Loaded,
  { folder, id }: { folder: SnapshotFolder; id: string },
  typed: string[],
  flags: Flags,
): Promise<void> {
  const listing = flags.json ? {} : { fold: true, limit: SHOWN };
  const asked = { ...use, ...listing, root: folder.root, id, paths: snapshots.choosePaths(folder, typed) };
  const preview = await snapshots.previewRestore(state, asked, { settle: true });
  const about = { workspace: folder.name, id };
  const lines = previewLines(folder, id, preview);
  if (!flags.json) print(...lines);
  else if (!flags.yes && isInteractive()) lines.forEach(notice);

  const { restore: due, later, uncovered, occupied } = preview.verdicts;
  if (due === 0 && typed.length > 0 && later + uncovered + occupied > 0) process.exitCode = 1;
  if (due === 0 || !(await agrees(`Take back ${counted(due, "change")}?`, flags, use.signal)))
    return report(flags, { ...about, restored: false, ...preview }, []);

  const done = await snapshots.restore(state, asked);
  const differing = (["later", "uncovered", "occupied"] as const).filter(
    (verdict) => done.verdicts[verdict] !== preview.verdicts[verdict],
  );
  if (done.verdicts.failed > 0) process.exitCode = 1;
  report(flags, { ...about, restored: true, ...done }, [
    ...sections(done, [...differing, "failed"]),
    `Took back ${counted(done.verdicts.restore, "change")}. To reverse that: tool-host snapshot restore ${done.safety}`,
    ...(done.isKept ? [KEPT] : []),
  ]);
}

async function undo(paths: string[], flags: Flags): Promise<void> {
  const loaded = await loadSnapshots();
  const { state, snapshots } = loaded;
  if (flags.visit !== undefined)
    return takeBack(loaded, snapshots.chooseId(state, flags.workspace, flags.visit, ["visit"]), paths, flags);
  const folder = snapshots.chooseFolder(state, flags.workspace);
  return takeBack(loaded, { folder, id: latestVisit(folder) }, paths, flags);
}

export function declareUndo(program: Command): void {
  dataCommand(
    program,
    "undo [paths...]",
    "Take back what an agent changed in its latest visit",
    "undo src/app.ts",
  )
    .option(...YES_FLAG)
    .option("--visit <id>", "an earlier visit, from snapshot list")
    .option(...WORKSPACE_FLAG)
    .action(undo);
}
