import { formatBytes } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import type {
  KeptVersion,
  SnapshotFolder,
  UndoOptions,
  UndoOutcome,
  UndoPreview,
} from "@tool-host/snapshots";
import type { Command } from "commander";
import { dataCommand, repeated } from "../declare.ts";
import { loadHost } from "../roles.ts";
import {
  commitLines,
  counted,
  describeCounts,
  describeRestore,
  sections,
  titleOf,
  versionLines,
} from "../terminal/changes.ts";
import { confirm, interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, type Line, localTime, notice, present, print, report } from "../terminal/output.ts";

export type UndoFlags = JsonFlag & {
  workspace?: string;
  yes?: boolean;
  visit?: string;
  all?: boolean;
  except?: string[];
  local?: boolean;
  versions?: boolean;
  toVersion?: string;
};

export const WORKSPACE_FLAG = [
  "--workspace <id>",
  "which workspace, by id or path (default: the one you are in, or the only one)",
] as const;
export const YES_FLAG = ["-y, --yes", "do not ask"] as const;

/** How many paths of each kind a person is shown. */
const SHOWN = 100;

/** How often `--yes` agrees to a plan that has changed by the time it is carried out. */
const MOST_TRIES = 5;

/** Whoever removes this much may be doing so to make room. */
const NOTABLE_BYTES = 64 * 1024 * 1024;

const KEPT =
  "Some files that went were dated earlier, and may have come from elsewhere. So they are kept until you delete that restore with tool-host snapshot delete.";

export async function loadSnapshots() {
  const { host, state } = await loadHost();
  const onWait = () => notice("Waiting for other work on these snapshots to end.");
  const snapshots = await (await import("@tool-host/snapshots")).loadSnapshots();
  await snapshots.followMoves(state);
  return { host, state, snapshots, use: { signal: interruption(), onWait } };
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

/** Whether to go ahead. Without a terminal only `--yes` says so, and its lack is a failure, so no script is misled. */
export async function agrees(question: string, { yes }: UndoFlags, signal: AbortSignal): Promise<boolean> {
  if (yes || (isInteractive() && (await confirm(question, signal)))) return true;
  notice(`Nothing was changed.${isInteractive() ? "" : " To go ahead, add --yes."}`);
  process.exitCode = 1;
  return false;
}

type Preview = UndoPreview & { isBusy?: boolean };

/** A visit, a snapshot or a restore, on a host or on the agent's own machine. */
interface Undoable {
  about: { workspace: string; id: string };
  /** The line above its changes, up to their count. */
  title(): string;
  isVisit: boolean;
  signal: AbortSignal;
  /** Said when there is nothing to take back. */
  instead?: string;
  /** The command that reverses a restore, but for its id. */
  reversing: string;
  /** Likewise the one that deletes it. */
  freeing?: string;
  pathsOf(typed: string[]): string[];
  preview(asked: UndoOptions): Promise<Preview>;
  restore(asked: UndoOptions): Promise<UndoOutcome>;
  versions(paths: string[]): Promise<KeptVersion[]>;
}

export function onHost({ state, snapshots, use }: Loaded, folder: SnapshotFolder, id: string): Undoable {
  const { visits, snapshots: taken } = folder.catalog.read();
  const at = visits.findIndex((each) => each.id === id);
  const earlier = visits
    .slice(0, Math.max(0, at))
    .findLast(({ end, undone }) => undone === undefined && Object.values(end?.changes ?? {}).some(Boolean));
  const which = { ...use, root: folder.root, id };
  return {
    about: { workspace: folder.name, id },
    title: () => titleOf(folder, id) + (taken.some((each) => each.id === id) ? ". Since then" : ""),
    isVisit: at >= 0,
    signal: use.signal,
    instead:
      earlier && `For the earlier visit of ${earlier.agent.name}: tool-host undo --visit ${earlier.id}`,
    reversing: "tool-host snapshot restore",
    freeing: "tool-host snapshot delete",
    pathsOf: (typed) => snapshots.choosePaths(folder, typed),
    preview: (asked) => snapshots.previewRestore(state, { ...asked, ...which }),
    restore: (asked) => snapshots.restore(state, { ...asked, ...which }),
    versions: (paths) => snapshots.listVersions(state, { ...which, paths }),
  };
}

function onThisMachine({ state, snapshots, use }: Loaded, typed: string[], flags: UndoFlags): Undoable {
  const local = new snapshots.LocalUndo(state.home, use.signal);
  const workspace = flags.workspace === undefined ? undefined : expandHome(flags.workspace);
  const visit = local.choose({ id: flags.visit, workspace, paths: typed });
  const { id, root, began, of } = visit;
  const visits = local.list();
  const earlier = visits[visits.findIndex((each) => each.id === id) - 1];
  return {
    about: { workspace: root, id },
    title: () =>
      of === undefined
        ? `Local visit ${id} in ${root}, from ${localTime(began)}`
        : describeRestore({ id, time: began, of }, root),
    isVisit: of === undefined,
    signal: use.signal,
    instead:
      earlier && `For the earlier visit in ${earlier.root}: tool-host undo --local --visit ${earlier.id}`,
    reversing: "tool-host undo --local --visit",
    pathsOf: (some) => snapshots.choosePaths(visit, some),
    preview: (asked) => local.preview(visit, asked),
    restore: (asked) => local.restore(visit, asked),
    versions: (paths) => local.versions(visit, paths),
  };
}

function previewLines(subject: Undoable, preview: Preview): Line[] {
  const isDue = preview.verdicts.restore > 0;

  return [
    `${subject.title()}: ${describeCounts(preview)}.`,
    ...sections(
      preview,
      ["restore", "unsure", "later", "unticked", "uncovered", "occupied"],
      subject.isVisit,
    ),
    ...commitLines(preview),
    "",
    preview.isBusy && isDue && "An agent is at work there now. Its commands and jobs will be stopped first.",
    !isDue && "There is nothing to take back.",
    !isDue && subject.instead,
  ];
}

function versionNumber(typed: string | undefined): number | undefined {
  if (typed === undefined || /^[1-9]\d*$/.test(typed)) return typed === undefined ? undefined : Number(typed);
  throw new ToolHostError("InvalidInput", `${typed} is not a number from tool-host undo --versions.`);
}

/** Shows what taking `subject` back would do, asks, and does just that. */
export async function takeBack(subject: Undoable, typed: string[], flags: UndoFlags): Promise<void> {
  const asked: UndoOptions = {
    ...(flags.json ? {} : { fold: true, limit: SHOWN }),
    paths: subject.pathsOf(typed),
    unticked: subject.pathsOf(flags.except ?? []),
    all: flags.all,
    version: versionNumber(flags.toVersion),
  };
  let plan: Preview & UndoOutcome = await subject.preview(asked);
  for (let tries = 0; plan.safety === undefined; tries++) {
    if (flags.yes && tries === MOST_TRIES)
      throw new ToolHostError(
        "FileChanged",
        "Files keep changing, so nothing was restored. Stop the program that writes them, or leave them out with --except.",
      );
    const lines = [
      tries > 0 && "Files have changed meanwhile, so nothing was done yet.",
      ...previewLines(subject, plan),
    ];
    if (!flags.json) print(...lines);
    else if (!flags.yes && isInteractive()) present(lines).forEach(notice);
    const { restore: due, later, unsure, uncovered, occupied } = plan.verdicts;
    if (due === 0 && (plan.lost > 0 || (typed.length > 0 && later + unsure + uncovered + occupied > 0)))
      process.exitCode = 1;
    if (due === 0 || !(await agrees(`Take back ${counted(due, "change")}?`, flags, subject.signal)))
      return report(flags, { ...subject.about, restored: false, ...plan });
    plan = await subject.restore({ ...asked, plan: plan.plan });
  }
  const { keptBytes = 0 } = plan;
  if (plan.verdicts.failed + plan.lost > 0) process.exitCode = 1;
  report(flags, { ...subject.about, restored: true, ...plan }, [
    ...sections(plan, ["failed"]),
    `Took back ${counted(plan.verdicts.restore, "change")}. To reverse that: ${subject.reversing} ${plan.safety}`,
    plan.lost > 0 && `${counted(plan.lost, "change")} could not be taken back, as listed above.`,
    plan.isKept && KEPT,
    keptBytes >= NOTABLE_BYTES &&
      `So that it can be reversed, ${formatBytes(keptBytes)} stay on the disk for now.${subject.freeing ? ` To free them: ${subject.freeing} ${plan.safety}` : ""}`,
  ]);
}

function visitOnHost(loaded: Loaded, { visit, workspace }: UndoFlags): Undoable {
  const { state, snapshots } = loaded;
  const named = visit === undefined ? undefined : snapshots.chooseId(state, workspace, visit, ["visit"]);
  const folder = named?.folder ?? snapshots.chooseFolder(state, workspace);
  return onHost(loaded, folder, named?.id ?? latestVisit(folder));
}

async function undo(paths: string[], flags: UndoFlags): Promise<void> {
  const loaded = await loadSnapshots();
  const subject = flags.local ? onThisMachine(loaded, paths, flags) : visitOnHost(loaded, flags);
  if (!flags.versions) return takeBack(subject, paths, flags);
  const versions = await subject.versions(subject.pathsOf(paths));
  report(flags, { ...subject.about, versions }, versionLines(versions));
}

export function declareUndo(program: Command): void {
  dataCommand(program, "undo [paths...]", "Take back what an agent changed in its latest visit", "src/app.ts")
    .option(...YES_FLAG)
    .option("--all", "also what changed beside a server, terminal or job, which may be your own work")
    .option("--except <path>", "leave this file or folder as it is; may be repeated", repeated)
    .option("--versions", "only list the contents that were replaced or deleted, and are kept")
    .option("--to-version <n>", "bring back this one of them, for the one file that is named")
    .option("--local", "on the agent's own machine: what local file tools and pull changed")
    .option("--visit <id>", "an earlier visit, from snapshot list")
    .option(...WORKSPACE_FLAG)
    .action(undo);
}
