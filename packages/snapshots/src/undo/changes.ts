import type { Omission } from "@tool-host/core";
import { ANY_MODE } from "@tool-host/system";
import { shownPath } from "../disk/names.ts";
import type { ChangeCounts } from "../store/catalog.ts";
import { omissionOf } from "../store/tree.ts";
import { isFolder, type VersionRef } from "./contents.ts";
import type { Commit } from "./git.ts";
import type { Step, Verdict } from "./judge.ts";
import { GIT_OWN } from "./repositories.ts";

/** One changed path, for people and programs. */
export interface PathChange {
  path: string;
  change: keyof ChangeCounts;
  /** `tool`: a file tool or a transfer. `command`: it changed while a call waited for one. `unsure`: while one ran beside the owner. */
  by: Step["by"];
  /** What it is, or was if it was deleted. `unknown` is what no snapshot holds. */
  type: "file" | "folder" | "link" | "unknown";
  /** What it was, if that differs. */
  wasType?: PathChange["type"];
  /** The mode before and after, in octal, if that differs. */
  modes?: [string, string];
  verdict: Verdict | "failed";
  /** Why it is not covered. */
  omission?: Omission | "moved-in";
  /** Where it was, if it stays since it would not come back there. */
  movedFrom?: string;
  /** Why it failed. */
  problem?: string;
  /** How many paths this stands for, if it is a folded `.git`. */
  folded?: number;
  /** The hunks of a unified diff, where they were asked for; or why there are none. */
  diff?: string;
  noDiff?: "binary" | "large" | "encoding";
}

export interface ListOptions {
  /** Shows git's own files as one line, but for those that run by themselves. */
  fold?: boolean;
  /** How many changes of each verdict to list. All are counted. */
  limit?: number;
}

const typeOf = (version: VersionRef | undefined) =>
  version?.kind === "file" || version?.kind === "folder" || version?.kind === "link"
    ? version.kind
    : "unknown";

export function toChange({ path, by, before, after, now, verdict, from, origin }: Step): PathChange {
  const type = typeOf(after ?? before);
  const movedIn = origin === "moved-in" ? origin : undefined;
  const hasModes = before && after && before.kind === after.kind && (type === "file" || isFolder(after));
  return {
    path: shownPath(path),
    change: !before ? "added" : after ? "changed" : "deleted",
    by,
    type,
    ...(before && after && typeOf(before) !== type && { wasType: typeOf(before) }),
    ...(hasModes &&
      before.mode !== after.mode &&
      after.mode !== ANY_MODE && { modes: [before.mode.toString(8), after.mode.toString(8)] }),
    verdict,
    ...(verdict === "uncovered" && {
      omission: omissionOf(before) ?? omissionOf(now) ?? movedIn ?? omissionOf(after) ?? "large",
      ...(movedIn && from !== undefined && { movedFrom: shownPath(from) }),
    }),
  };
}

/** Counts changes, and lists as many as were asked for. */
export class ChangeList {
  readonly changes: PathChange[] = [];
  readonly tally: ChangeCounts = { added: 0, changed: 0, deleted: 0 };
  readonly verdicts = {
    restore: 0,
    unneeded: 0,
    later: 0,
    unsure: 0,
    unticked: 0,
    uncovered: 0,
    occupied: 0,
    failed: 0,
  };
  /** How many of what was replaced or deleted cannot be brought back, though the owner has not excluded them. */
  lost = 0;
  /** The commits among the changes: those that go, and those that stay since the repository was used afterwards. */
  readonly commits = { restore: [] as Commit[], later: [] as Commit[] };
  /** How many are not in `changes`, even folded. */
  more = 0;

  private readonly listed = { ...this.verdicts };
  private readonly folds = new Map<string, PathChange>();

  constructor(private readonly options: ListOptions) {}

  /** Whether it is listed as itself. */
  add(item: PathChange): boolean {
    const { path, change, verdict, by, omission } = item;
    this.tally[change]++;
    this.verdicts[verdict]++;
    const isLeftOut = omission === "excluded" || omission === "moved-in";
    if (verdict === "uncovered" && change !== "added" && by !== "unsure" && !isLeftOut) this.lost++;
    const git = this.options.fold && verdict !== "failed" ? GIT_OWN.exec(path)?.[1] : undefined;
    const key = `${verdict} ${by} ${change} ${git ?? ""}`;
    const fold = git === undefined ? undefined : this.folds.get(key);
    if (fold) fold.folded = (fold.folded ?? 0) + 1;
    else if (this.listed[verdict]++ >= (this.options.limit ?? Infinity)) this.more++;
    else if (git === undefined) this.changes.push(item);
    else {
      const opened: PathChange = { path: git, change, by, type: "folder", verdict, omission, folded: 1 };
      this.changes.push(opened);
      this.folds.set(key, opened);
    }
    return this.changes.at(-1) === item;
  }

  summary() {
    const { changes, tally, verdicts, lost, commits, more } = this;
    return { changes, ...tally, verdicts, lost, commits, more };
  }
}

export type ChangeSummary = ReturnType<ChangeList["summary"]>;

/** `problems` says why a step failed, by its path. */
export function listChanges(steps: Iterable<Step>, options: ListOptions, problems?: Map<string, Error>) {
  const list = new ChangeList(options);
  for (const step of steps) {
    if (step.verdict === "restore" || step.verdict === "later")
      for (const commit of step.commits ?? []) list.commits[step.verdict].push(commit);
    const problem = problems?.get(step.path)?.message;
    list.add({ ...toChange(step), ...(problem !== undefined && { verdict: "failed", problem }) });
  }
  return list.summary();
}
