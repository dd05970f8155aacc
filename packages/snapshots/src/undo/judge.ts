import { ANY_MODE } from "@tool-host/system";
import { type Contents, isFolder, isOpaque, type VersionRef } from "./contents.ts";
import { amountToTheSame, type Commit } from "./git.ts";
import type { PathEdit } from "./history.ts";

export type Verdict =
  | "restore"
  /** It is as it was before already. */
  | "unneeded"
  /** It has changed again since, or the folder or repository that it is in has. */
  | "later"
  /** It may be the owner's work, and was not picked. */
  | "unsure"
  /** The owner has unticked it. */
  | "unticked"
  /** Nothing holds what it was or where it came from, or nothing could hold what would be lost. */
  | "uncovered"
  /** A folder that would go, but for something in it that stays. */
  | "occupied";

/** Taking back the change from `before` to `after` means turning `now` into `before`. */
export interface Step extends Pick<PathEdit, "by" | "before" | "after" | "from" | "origin"> {
  path: string;
  now: VersionRef | undefined;
  verdict: Verdict;
  commits?: Commit[];
}

export interface PathContext {
  contents: Contents;
  path: string;
  now: VersionRef | undefined;
  /** The owner gave this very path, so it goes back even if it has changed since. */
  isNamed: boolean;
  /** The owner wants its unsure changes taken back too. */
  isPicked: boolean;
  /** Bringing it back does no harm, whoever deleted it. */
  isHarmless: boolean;
}

/**
 * The edits that changed something, in runs of which each begins where the last one ended. Between two runs the owner
 * changed the path. A restore is one run, even if it was killed and run again.
 */
export async function runsOf(contents: Contents, path: string, edits: PathEdit[], isOneRun = false) {
  const runs: PathEdit[][] = [];
  for (const edit of edits) {
    if (await contents.same(edit.before, edit.after)) continue;
    const run = runs.at(-1);
    if (run && (isOneRun || (await amountToTheSame(contents, path, run.at(-1)?.after, edit.before))))
      run.push(edit);
    else runs.push([edit]);
  }
  return runs;
}

/** `edits` as one. */
function joined(edits: PathEdit[]): Omit<Step, "path" | "now" | "verdict"> {
  const by =
    (["unsure", "command"] as const).find((author) => edits.some((edit) => edit.by === author)) ?? "tool";
  const after = edits.at(-1)?.after;
  const arrivals = after ? edits.slice(edits.findLastIndex((edit) => !edit.after) + 1) : [];
  const { from, origin } = arrivals.findLast((edit) => edit.from ?? edit.origin) ?? {};
  return { by, before: edits[0]?.before, after, from, origin };
}

export async function verdictOn(
  { before, after }: Pick<Step, "before" | "after">,
  { contents, path, now, isNamed }: PathContext,
): Promise<Verdict> {
  if (!isOpaque(before) && (await contents.same(before, now))) return "unneeded";
  const isAsLeft = await amountToTheSame(contents, path, after, now);
  if (!isAsLeft && (await amountToTheSame(contents, path, before, now))) return "unneeded";
  const isBeyondKeeping = now && (isOpaque(after) || now.kind === "special" || now.kind === "unreadable");
  if ((before && !contents.has(before)) || isBeyondKeeping) return "uncovered";
  // A restore was killed between removing a file and making the folder of that name, or the owner has cleared the way.
  const isCleared =
    !now &&
    after &&
    (isFolder(before) !== isFolder(after) || !["file", "folder", "link"].includes(after.kind));
  return isAsLeft || isNamed || isCleared ? "restore" : "later";
}

async function judgeRun(run: PathEdit[], context: PathContext): Promise<Step | undefined> {
  const { contents, path, now, isNamed, isPicked, isHarmless } = context;
  const stepFor = async (edits: PathEdit[]) => {
    const step = joined(edits);
    // Only the disk tells the mode of a folder that a tool has made anew.
    const left = step.after?.mode === ANY_MODE && isFolder(now) ? now : step.after;
    if (await contents.same(step.before, left)) return undefined;
    return { path, now, ...step, verdict: await verdictOn(step, context) };
  };
  const isSure = ({ by, after, isMoved }: PathEdit) => by !== "unsure" || (isHarmless && !after && !isMoved);
  const start = run.findLastIndex((edit) => !isSure(edit)) + 1;
  const whole = await stepFor(run);
  if (start === 0 || (isPicked && whole?.verdict === "restore" && !isNamed)) return whole;
  // What came and went beside the owner, such as an editor's swap file, is no change.
  if (!whole && run.slice(start).every(({ by }) => by === "unsure")) return undefined;
  const sure = await stepFor(run.slice(start));
  if (sure && sure.verdict !== "unneeded") return whole?.verdict === "unneeded" ? whole : sure;
  const rest = sure ? await stepFor(run.slice(0, start)) : whole;
  if (!rest || (isPicked && !whole)) return sure;
  return rest.verdict === "restore" && !isPicked && !isNamed ? { ...rest, verdict: "unsure" } : rest;
}

/**
 * What undo does at one path. It goes back through the latest run, as far as the edits are surely the agent's: so to the
 * last state that may be the owner's. Undefined if the agent's edits there came to nothing.
 */
export async function judge(runs: PathEdit[][], context: PathContext): Promise<Step | undefined> {
  for (const run of runs.toReversed()) {
    const step = await judgeRun(run, context);
    if (step) return step;
  }
  return undefined;
}
