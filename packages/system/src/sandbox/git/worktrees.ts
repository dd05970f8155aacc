import { basename, dirname, join, resolve } from "node:path";
import {
  commonFolderOf,
  CONTROL_NAMES,
  entriesIn,
  gitFolderOf,
  isWithin,
  look,
  type PolicyContext,
  readGitFile,
} from "@tool-host/core";
import type { Guarded } from "../scan.ts";
import { isHarmlessControl, isWorktreeFolder } from "./new-repositories.ts";
import { isSearched } from "./places.ts";

/** Where git last saw the worktree that has its HEAD and index in `folder`. */
const worktreeOf = (folder: string) =>
  dirname(resolve(folder, readGitFile(join(folder, "gitdir")).toString().trimEnd()));

/** Where the workspace is a worktree of a repository outside it. The guard does not search there. */
function outerControls(root: string): Guarded[] {
  const common = commonFolderOf(gitFolderOf(root));
  if (isWithin(root, common)) return [];
  const worktrees = entriesIn(join(common, "worktrees")).map(({ name }) => join(common, "worktrees", name));
  const controls = worktrees.flatMap((folder) => CONTROL_NAMES.map((name) => join(folder, name)));
  return [...controls, join(common, "modules")]
    .filter((path) => look(path))
    .map((path) => ({ path, hidden: false, locked: true }));
}

/** The harmless files in `folders` that no worktree uses. Without a mount they can be pruned, and count as new. */
function prunable(guarded: Guarded[], folders: string[], policy: PolicyContext): Guarded[] {
  if (folders.length === 0) return [];
  const used = guarded.flatMap(({ path }) => (basename(path) === ".git" ? gitFolderOf(dirname(path)) : []));
  const isOwners = (path: string) => guarded.some((entry) => entry.locked && entry.path === path);
  return guarded
    .filter(({ path, hidden }) => !hidden && folders.includes(dirname(path)) && !used.includes(dirname(path)))
    .filter((entry) => isHarmlessControl(entry, { policy, isOwners }));
}

/** What was given last for each scan. */
const latest = new WeakMap<Guarded[], Guarded[]>();

/**
 * What a new sandbox has to mount, of all that is `guarded` and for the sake of worktrees. `shared` are the other
 * folders that it can write. The same array as before, if it holds the same.
 */
export function withWorktrees(guarded: Guarded[], policy: PolicyContext, shared: string[]): Guarded[] {
  const outer = shared.length > 0 ? outerControls(policy.root) : [];
  const [gone, unseen]: [string[], Guarded[]] = [[], []];
  for (const { path } of [...guarded, ...outer]) {
    const folder = dirname(path);
    if (basename(path) !== "commondir" || !isWorktreeFolder(folder)) continue;
    const worktree = worktreeOf(folder);
    const isSeen = isSearched(worktree, policy) || shared.some((each) => isWithin(each, worktree));
    // One in a sandbox's /tmp is not found. One that is missing elsewhere may have been moved, or be on another disk.
    if (gitFolderOf(worktree) !== folder && (isSeen || isWithin("/tmp", worktree))) gone.push(folder);
    // `git worktree prune` would take it for gone, and delete its HEAD and index.
    else if (!isSeen) unseen.push({ path: folder, hidden: false, locked: true, volatile: true });
  }
  const open = prunable(guarded, gone, policy);
  if (open.length + outer.length + unseen.length === 0) return guarded;

  const result = [...guarded.filter((entry) => !open.includes(entry)), ...outer, ...unseen];
  const known = latest.get(guarded);
  if (known?.length === result.length && result.every(({ path }, at) => path === known[at]?.path))
    return known;
  latest.set(guarded, result);
  return result;
}
