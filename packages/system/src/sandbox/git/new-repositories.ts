// What `git init`, `clone`, `worktree add` and `submodule update` make of the files that say what git runs.
import { constants, fchmodSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  commonFolderOf,
  comparable,
  type ConfigEntry,
  controlsOf,
  gitFolderOf,
  isWithin,
  keyOfEntry,
  look,
  mayAccess,
  entriesIn,
  parseGitConfig,
  selfRunningKind,
  targetOf,
} from "@tool-host/core";
import { isTemporary } from "../../disk/temporary-files.ts";
import type { Guarded } from "../scan.ts";
import { isAllowedInNew, isDestination, isPlainGitConfig } from "./allowed-settings.ts";
import { Destinations } from "./destinations.ts";
import { withAppended } from "./edit-config.ts";
import { isSearched, leadsTo } from "./places.ts";
import { createFile, inFolder, readSmall, readSmallAt, textOfBytes, withEntry } from "./small-files.ts";
import { isTwin, type Surroundings } from "./twins.ts";

/** A repository's own folder, a submodule's or a worktree's. */
export const GIT_FOLDER = /\/\.git(\/(modules|worktrees)\/.+)?$/s;
const CONFIG = /^config(\.worktree)?$/;
/** git stops at this with an error. Without a `.git`, it would act on the repository further up. */
const DEAD_END = "gitdir: /dev/null/this-folder's-.git-was-set-aside\n";

/** The folder where a worktree has its own HEAD and index. */
export const isWorktreeFolder = (folder: string) => basename(dirname(folder)) === "worktrees";

/** The outermost repository that a git folder belongs to. */
const repositoryOf = (gitFolder: string) =>
  /^.*?\/\.git(?=\/|$)/s.exec(gitFolder)?.[0] ??
  (isWorktreeFolder(gitFolder) ? dirname(dirname(gitFolder)) : gitFolder);

/** `cp -r` in a sandbox copies the link to the sandbox's copy, and that copy. The copy takes the link's place. */
function resolveCopiedLink(path: string): void {
  const target = targetOf(path);
  if (target === undefined || !isTemporary(target)) return;
  inFolder(dirname(path), (folder) => {
    const mode = folder.look(target)?.mode ?? 0;
    if (readSmall(folder, target) === undefined) return;
    renameSync(folder.at(target), folder.at(basename(path)));
    withEntry(folder, basename(path), constants.O_RDONLY, (fd) => fchmodSync(fd, (mode & 0o644) | 0o200));
  });
}

/** A submodule's settings say where its files are checked out. The `.git` there keeps that folder from being swapped. */
function isOwnWorktree(entry: ConfigEntry, gitFolder: string, { policy }: Surroundings): boolean {
  if (keyOfEntry(entry) !== "core.worktree" || !gitFolder.includes("/.git/modules/")) return false;
  const worktree = leadsTo(gitFolder, textOfBytes(entry.value ?? ""), policy.root);
  const isDirect = /^(\/|(\.\.\/)+)(?!(.*\/)?\.\.(\/|$))/s.test(entry.value ?? "");
  return (
    isDirect && worktree !== undefined && isSearched(worktree, policy) && gitFolderOf(worktree) === gitFolder
  );
}

function mayStay(entry: ConfigEntry, gitFolder: string, around: Surroundings): boolean {
  if (!isAllowedInNew(entry)) return isOwnWorktree(entry, gitFolder, around);
  return !isDestination(entry) || new Destinations(gitFolder, around.policy).isSafe(entry.value ?? "");
}

function isPlainConfig(path: string, around: Surroundings): boolean {
  resolveCopiedLink(path);
  const text = readSmallAt(path);
  return text !== undefined && isPlainGitConfig(text, (entry) => mayStay(entry, dirname(path), around));
}

/** Whether no command can have chosen what git runs from this folder, or can later put another in its place. */
function isGuarded(gitFolder: string, around: Surroundings): boolean {
  const { root } = around.policy;
  const repository = repositoryOf(gitFolder);
  if (!isWithin(root, gitFolder))
    return isWorktreeFolder(gitFolder) && dirname(dirname(gitFolder)) === commonFolderOf(gitFolderOf(root));
  const config = join(repository, "config");
  return (
    (isWorktreeFolder(gitFolder) || gitFolder.includes("/.git/modules/")) &&
    isSearched(gitFolder, around.policy) &&
    (around.isOwners(config) || isPlainConfig(config, around))
  );
}

/** A `.git` file. Settings may name hooks and programs by paths from the worktree's top, so those count too. */
function isPlainPointer(path: string, around: Surroundings): boolean {
  const text = readSmallAt(path);
  // git makes the file before it writes it.
  if (text === "" || text === DEAD_END) return true;
  const [worktree, { root }] = [dirname(path), around.policy];
  const [, target] = /^gitdir: ((?:\.\.\/)*[^\p{Cc}]*[^\s\p{Cc}])\n?$/u.exec(textOfBytes(text ?? "")) ?? [];
  // A folder that `..` steps out of could become a link.
  if (target === undefined || /(^|\/)(?!\.\.\/)[^/]*\/\.\.(\/|$)/.test(target)) return false;
  const gitFolder = leadsTo(worktree, target, root);
  if (gitFolder === undefined || !isGuarded(gitFolder, around)) return false;
  const isGuardedByName = (each: string) =>
    ["at-once", "generated"].includes(selfRunningKind(comparable(each)) ?? "");
  return controlsOf(gitFolder, worktree, [])
    .filter((control) => isWithin(worktree, control.path) && !isGuardedByName(control.path))
    .every(
      (control) => leadsTo("/", control.path, root) && (!look(control.path) || isTwin(control.path, around)),
    );
}

const hasOnlySamples = (hooks: string) =>
  look(hooks)?.isDirectory() === true &&
  mayAccess(hooks, constants.R_OK) &&
  entriesIn(hooks).every(({ name }) => name.endsWith(".sample"));

/** Whether a new file of git's runs nothing. Undefined for any other entry. */
export function isHarmlessControl({ path, byShape }: Guarded, around: Surroundings): boolean | undefined {
  const [folder, name] = [dirname(path), basename(path)];
  if (name === ".git") return isPlainPointer(path, around);
  if (!byShape && !GIT_FOLDER.test(folder)) return undefined;
  if (name === "hooks") return hasOnlySamples(path);
  if (name !== "commondir") return CONFIG.test(name) && isPlainConfig(path, around);
  return (
    isWorktreeFolder(folder) &&
    ["", "../..\n"].includes(readSmallAt(path) ?? "none") &&
    isGuarded(folder, around)
  );
}

/**
 * After the entry at `path` was renamed to `aside`. A folder gets a `.git` that leads nowhere, and a clone keeps its
 * remotes and branches. Gives whether it left something at `path`.
 */
export function leaveStandIn({ path, byShape }: Guarded, aside: string, around: Surroundings): boolean {
  const name = basename(path);
  const standIn = (text = "") => {
    if (name === ".git") return DEAD_END;
    if (!CONFIG.test(name) || !(byShape === true || GIT_FOLDER.test(dirname(path)))) return undefined;
    const entries = parseGitConfig(text).entries.filter((entry) => mayStay(entry, dirname(path), around));
    return entries.some(({ section }) => section !== "core") ? withAppended("", entries) : undefined;
  };
  const left = inFolder(dirname(path), (folder) => {
    const text = standIn(readSmall(folder, aside));
    if (text !== undefined) createFile(folder, name, text, 0o644);
    return text !== undefined;
  });
  return left === true;
}
