import { basename, dirname, join, resolve } from "node:path";
import {
  commonFolderOf,
  CONTROL_NAMES,
  entriesIn,
  gitFolderOf,
  isWithin,
  type LeaseContext,
  look,
  type PolicyContext,
  readGitFile,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { isHarmless } from "../harmless.ts";
import type { Guarded } from "../scan.ts";
import { GIT_FOLDER, isWorktreeFolder, repositoryOf } from "./new-repositories.ts";
import { isSearched } from "./places.ts";

const isPointer = ({ path }: Guarded) => basename(path) === ".git";

/** The worktree that has its HEAD and index in `folder`, if this machine has it. One in a sandbox's /tmp is not found. */
function worktreeOf(folder: string): string | undefined {
  const worktree = dirname(resolve(folder, readGitFile(join(folder, "gitdir")).toString().trimEnd()));
  return gitFolderOf(worktree) === folder ? worktree : undefined;
}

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

/**
 * A mount keeps a file from being deleted. So the worktrees and clones that a lease's commands made get none in that
 * lease, and stay what they were in the command that made them: new, and set aside once they would run something.
 */
export class Removable {
  private readonly made = new Set<string>();
  /** What there was when the latest sandbox started. */
  private known: readonly Guarded[] = [];
  private result: Guarded[] = [];

  constructor(private readonly lease: LeaseContext) {}

  /** Takes a harmless entry that appeared while a command ran. */
  add({ path, hidden, byShape }: Guarded): void {
    if (this.made.has(path) || hidden || (byShape && !isWorktreeFolder(dirname(path)))) return;
    if (!this.known.some((entry) => entry.path === path)) this.made.add(path);
  }

  /** What a new sandbox has to mount, of all that is `guarded`. The same array as before, if it holds the same. */
  protect(guarded: Guarded[], policy: PolicyContext): Guarded[] {
    const shared = this.lease.config.get("sandbox.write").map(expandHome);
    const outer = shared.length > 0 ? outerControls(policy.root) : [];
    const worktreeFolders = [...guarded, ...outer]
      .filter(({ path }) => basename(path) === "commondir" && isWorktreeFolder(dirname(path)))
      .map(({ path }) => ({ folder: dirname(path), worktree: worktreeOf(dirname(path)) }));
    // `git worktree prune` would take one that the sandbox cannot see for gone, and delete its HEAD and index.
    const unseen = worktreeFolders
      .filter(
        ({ worktree }) =>
          worktree && !isSearched(worktree, policy) && !shared.some((each) => isWithin(each, worktree)),
      )
      .map(({ folder }): Guarded => ({ path: folder, hidden: false, locked: true, volatile: true }));
    const stale = worktreeFolders.filter(({ worktree }) => !worktree).map(({ folder }) => folder);
    const open = this.made.size + stale.length > 0 ? this.removable(guarded, stale, policy) : new Set();

    const result = [...guarded.filter((entry) => !open.has(entry)), ...outer, ...unseen];
    const isSame =
      guarded === this.known &&
      result.length === this.result.length &&
      result.every(({ path }, at) => path === this.result[at]?.path);
    this.known = guarded;
    return isSame ? this.result : (this.result = result);
  }

  private removable(guarded: Guarded[], stale: string[], policy: PolicyContext): Set<Guarded> {
    const { made } = this;
    const newWorktrees = guarded
      .filter((entry) => isPointer(entry) && made.has(entry.path))
      .map(({ path }) => dirname(path));
    for (const entry of guarded)
      if (entry.bySettings && newWorktrees.some((each) => isWithin(each, entry.path))) this.add(entry);

    const locked = new Set(guarded.filter((entry) => entry.locked).map(({ path }) => path));
    const around = { policy, isOwners: (path: string) => locked.has(path) && !made.has(path) };
    const isOwn = (entry: Guarded) => {
      const folder = isPointer(entry) ? gitFolderOf(dirname(entry.path)) : dirname(entry.path);
      if (!made.has(entry.path)) return stale.includes(folder) && !isPointer(entry) && !entry.hidden;
      if (!GIT_FOLDER.test(folder) || isWorktreeFolder(folder)) return true;
      // The owner's git works in the workspace's own repository and in its submodules, whoever made them.
      const repository = repositoryOf(folder);
      return dirname(repository) !== policy.root && made.has(join(repository, "config"));
    };
    const own = new Set(
      guarded.filter((entry) => isOwn(entry) && (entry.bySettings ?? isHarmless(entry, around))),
    );
    // What a protected worktree rests on is protected with it.
    const used = guarded
      .filter((entry) => isPointer(entry) && !own.has(entry))
      .map(({ path }) => gitFolderOf(dirname(path)));
    const isUsed = (entry: Guarded) =>
      entry.bySettings
        ? ![...own].some((each) => isPointer(each) && isWithin(dirname(each.path), entry.path))
        : !isPointer(entry) && used.some((folder) => isWithin(dirname(entry.path), folder));
    const open = new Set([...own].filter((entry) => !isUsed(entry)));
    const paths = new Set([...open].map(({ path }) => path));
    for (const path of made) if (!paths.has(path)) made.delete(path);
    return open;
  }
}
