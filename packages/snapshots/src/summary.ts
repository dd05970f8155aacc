import { shownPath } from "./disk/names.ts";
import { readVisit } from "./recorded.ts";
import type { ChangeCounts, SnapshotDirectory, Visit } from "./store/catalog.ts";
import { toChange } from "./undo/changes.ts";
import type { Contents } from "./undo/contents.ts";
import { readHistory } from "./undo/history.ts";
import { plan } from "./undo/plan.ts";
import { GIT_OWN } from "./undo/repositories.ts";

const NAMED_FILES = 3;
/** What an owner would most want to hear of comes first. */
const WEIGHTS = { deleted: 0, moved: 1, changed: 2, added: 3 };

/** What a visit did, as an owner would count it. */
export interface VisitSummary {
  /** The files that the agent changed, and that no undo has taken back. */
  files: ChangeCounts & { moved: number };
  /** A few of them. */
  named: { path: string; change: keyof typeof WEIGHTS; to?: string }[];
  /** Files that an undo has taken back. */
  undone: number;
  /** Files that changed while the agent's programs ran beside the owner, and so may be either's. */
  unsure: number;
  /** Folders, and git's own files. */
  others: number;
  /** A program of the agent's is running, and its latest changes are not in the journal yet. */
  isBehind: boolean;
}

/** The paths at which the visit or restore `id` has been taken back, without that being reversed. */
async function undonePaths(
  directory: SnapshotDirectory,
  contents: Contents,
  id: string,
): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const restore of directory.catalog.read().restores) {
    if (restore.of !== id || restore.isReversed) continue;
    const reversed = await undonePaths(directory, contents, restore.id);
    for (const path of (await readHistory(directory.journal(restore.id).lines(), contents)).keys())
      if (!reversed.has(path)) paths.add(path);
  }
  return paths;
}

/** Sums up what the journal holds, of paths last changed at or after `since`. It looks at no file in the workspace. */
export function summarizeVisit(directory: SnapshotDirectory, visit: Visit, since = 0) {
  return readVisit(directory, visit, async (lines, contents) => {
    const history = await readHistory(lines, contents, directory.journal(visit.id));
    const isBehind = !visit.end && lines.findLast((line) => "during" in line)?.during !== "owner";
    const files = { added: 0, changed: 0, deleted: 0, moved: 0 };
    const summary: VisitSummary = { files, named: [], undone: 0, unsure: 0, others: 0, isBehind };
    const undone = await undonePaths(directory, contents, visit.id);
    const steps = (await plan({ history, contents })).filter(
      ({ path }) => (history.get(path)?.at(-1)?.time ?? 0) >= since,
    );
    // A move is a step at each end, and one file to the owner.
    const emptied = new Set(steps.flatMap(({ path, after, by }) => (after || by === "unsure" ? [] : path)));
    const moves = new Map<string, string>();
    for (const { path, from } of steps)
      if (from !== undefined && emptied.has(from) && undone.has(from) === undone.has(path))
        moves.set(from, path);
    const arrivals = new Set(moves.values());
    for (const step of steps) {
      const { path, change: kind, type, wasType = type, by } = toChange(step);
      const isFolder = [type, wasType].every((each) => each === "folder" || each === "unknown");
      const to = moves.get(step.path);
      const change = to === undefined ? kind : "moved";
      if (kind === "added" && arrivals.has(step.path)) continue;
      if (isFolder || GIT_OWN.test(path)) summary.others++;
      else if (undone.has(step.path)) summary.undone++;
      else if (by === "unsure") summary.unsure++;
      else if (files[change]++ < NAMED_FILES)
        summary.named.push({ path, change, ...(to !== undefined && { to: shownPath(to) }) });
    }
    summary.named = summary.named.sort((a, b) => WEIGHTS[a.change] - WEIGHTS[b.change]).slice(0, NAMED_FILES);
    return summary;
  });
}
