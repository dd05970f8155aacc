import { readVisit } from "./recorded.ts";
import type { ChangeCounts, SnapshotDirectory, Visit } from "./store/catalog.ts";
import { type PathChange, toChange } from "./undo/changes.ts";
import { readHistory } from "./undo/history.ts";
import { plan } from "./undo/plan.ts";
import { GIT_OWN } from "./undo/repositories.ts";

const NAMED_FILES = 3;
/** What an owner would most want to hear of comes first. */
const WEIGHTS = { deleted: 0, changed: 1, added: 2 };

/** What a visit did, as an owner would count it. */
export interface VisitSummary {
  /** The files that the agent changed. */
  files: ChangeCounts;
  /** A few of them. */
  named: Pick<PathChange, "path" | "change">[];
  /** Files that changed while the agent's programs ran beside the owner, and so may be either's. */
  unsure: number;
  /** Folders, and git's own files. */
  others: number;
  /** A program of the agent's is running, and its latest changes are not in the journal yet. */
  isBehind: boolean;
}

/** Sums up what the journal holds, of paths last changed at or after `since`. It looks at no file in the workspace. */
export function summarizeVisit(directory: SnapshotDirectory, visit: Visit, since = 0) {
  return readVisit(directory, visit, async (lines, contents) => {
    const history = await readHistory(lines, contents, directory.journal(visit.id));
    const isBehind = !visit.end && lines.findLast((line) => "during" in line)?.during !== "owner";
    const files = { added: 0, changed: 0, deleted: 0 };
    const summary: VisitSummary = { files, named: [], unsure: 0, others: 0, isBehind };
    for (const step of await plan({ history, contents })) {
      if ((history.get(step.path)?.at(-1)?.time ?? 0) < since) continue;
      const { path, change, type, wasType = type, by } = toChange(step);
      const isFolder = [type, wasType].every((each) => each === "folder" || each === "unknown");
      if (isFolder || GIT_OWN.test(path)) summary.others++;
      else if (by === "unsure") summary.unsure++;
      else if (files[change]++ < NAMED_FILES) summary.named.push({ path, change });
    }
    summary.named = summary.named.sort((a, b) => WEIGHTS[a.change] - WEIGHTS[b.change]).slice(0, NAMED_FILES);
    return summary;
  });
}
