import { ToolHostError, visible } from "@tool-host/protocol";
import type { Journal } from "@tool-host/system";
import { inTreeOrder, shownPath } from "../disk/names.ts";
import type { SnapshotDirectory } from "../store/catalog.ts";
import { type ChangeSummary, listChanges, type ListOptions } from "./changes.ts";
import { commitsIn } from "./git.ts";
import type { Step } from "./judge.ts";
import { LiveDisk } from "./live.ts";
import { digestOf, plan, type PlanOptions, Selection, type UndoChoice, versionsAt } from "./plan.ts";
import { putBack } from "./put-back.ts";

// What undo does alike on a host and on the agent's own machine.

export interface UndoOptions extends UndoChoice, ListOptions {
  /** The `plan` of the preview that the owner agreed to. If the plan is another by now, nothing is done. */
  plan?: string;
  /** Told of each change that could not be taken back. */
  onFailure?: (path: string, error: ToolHostError) => void;
}

/** What a restore would do. `plan` stands for that. */
export type UndoPreview = ChangeSummary & { plan: string };

export type UndoOutcome = UndoPreview & {
  /** The restore's id: taking that back reverses it. Without one, nothing was done. */
  safety?: string;
  isKept?: true;
  /** The size of what was removed or replaced, which takes space for as long as the restore is kept. */
  keptBytes?: number;
};

/** What is to be taken back, in the folder of `directory`. */
export interface UndoSubject extends Pick<PlanOptions, "history" | "contents" | "isRestore" | "isForeign"> {
  directory: SnapshotDirectory;
  /** Says more of a path at which nothing has changed. */
  explain?: (typed: string) => string | undefined;
}

export async function planFor(subject: UndoSubject, choice: UndoChoice): Promise<Step[]> {
  if (choice.version !== undefined && choice.paths?.length !== 1)
    throw new ToolHostError("InvalidInput", "A version is of one file. Name that file, and no other.");
  const live = new LiveDisk(subject.directory);
  const steps = await plan({ ...subject, ...choice, live }).finally(() => live.close());
  for (const step of steps)
    if (step.path.endsWith("HEAD"))
      step.commits = commitsIn(subject.contents, step.path, step.before, step.after);
  const [first] = steps.unmatched.filter((path) => path !== ".");
  if (first === undefined) return steps;
  const advice =
    choice.version !== undefined
      ? "To see which are kept, use --versions."
      : first.includes("*")
        ? "A path takes no wildcard: name the files or their folder."
        : (subject.explain?.(first) ??
          "Leave the paths out to see all changes, or add --versions to see earlier contents.");
  const what = choice.version === undefined ? "change to take back" : `version ${choice.version}`;
  throw new ToolHostError(
    "FileNotFound",
    `There is no ${what} at ${visible(steps.unmatched.join(", "))}. Nothing was restored. ${advice}`,
  ).explained({
    en: "There is no longer a change to undo in this file. Nothing was done.",
    zh: "这个文件已经没有可以撤回的改动，因此没有做任何事。",
  });
}

export const previewOf = (steps: Step[], options: ListOptions): UndoPreview => ({
  ...listChanges(steps, options),
  plan: digestOf(steps),
});

/** Begins the record of a restore. `isKept`: it will remove what may be the only copy of a file from elsewhere. */
type BeginRestore = (isKept: boolean) => Promise<{ id: string; journal: Journal }>;

/** Plans afresh, and carries that out unless it is not what was agreed to. */
export async function takeBack(
  subject: UndoSubject,
  asked: UndoOptions,
  begin: BeginRestore,
): Promise<UndoOutcome> {
  const steps = await planFor(subject, asked);
  const [due, digest] = [steps.filter(({ verdict }) => verdict === "restore"), digestOf(steps)];
  if (due.length === 0 || digest !== (asked.plan ?? digest)) return previewOf(steps, asked);
  const isKept = due.some(({ origin, now }) => origin !== undefined && now !== undefined);
  const { id, journal } = await begin(isKept);
  const problems = await putBack(subject.directory, subject.contents, journal, steps);
  for (const [path, error] of problems) asked.onFailure?.(shownPath(path), error);
  const replaced = due.filter(({ path, now }) => now?.kind === "file" && !problems.has(path));
  const keptBytes = replaced.reduce((sum, { now }) => sum + (now?.size ?? 0), 0);
  const outcome = { ...listChanges(steps, asked, problems), plan: digest, safety: id, keptBytes };
  return isKept ? { ...outcome, isKept } : outcome;
}

/** A content that was replaced or deleted, and is kept. */
export interface KeptVersion {
  path: string;
  /** Counts from 1 for each path. */
  version: number;
  bytes: number;
  /** When it was written, and about when it was replaced or deleted. */
  written: string;
  replaced: string;
  by: Step["by"];
}

export async function listVersions(subject: UndoSubject, paths?: readonly string[]): Promise<KeptVersion[]> {
  const [chosen, found] = [new Selection(paths), [] as KeptVersion[]];
  for (const path of inTreeOrder(subject.history.keys()))
    if (chosen.isEmpty || chosen.covers(path))
      for (const [at, { before, by, time }] of (await versionsAt(subject, path)).entries()) {
        const written = new Date(before.mtime / 1000).toISOString();
        const replaced = new Date(time).toISOString();
        if (subject.contents.has(before))
          found.push({ path: shownPath(path), version: at + 1, bytes: before.size, written, replaced, by });
      }
  return found;
}
