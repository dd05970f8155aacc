import { accessSync, constants, existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { describeRule, isWithin, realPath, sharedPaths } from "@tool-host/core";
import { expandHome, fileError } from "@tool-host/platform";
import { checkName, orUndefined, suggest, toName, ToolHostError, uniqueName } from "@tool-host/protocol";
import { followMoves, SnapshotDirectory } from "@tool-host/snapshots";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";
import type { Workspace } from "../state/pairing.ts";
import { tendJobs } from "./jobs.ts";
import { changePairing, choosePairing } from "./pairings.ts";
import { blockOver } from "./rule-matches.ts";
import { hasFollowed, restrictionsMoved } from "./rule-moves.ts";
import { rulesAwayFrom, rulesLeftAt } from "./rule-warnings.ts";
import { endAllowances, keepRestrictionsAt, setRule } from "./rules.ts";

/** Whether a folder is a whole disk, or is or holds the home folder. */
export function isVast(dir: string): boolean {
  const path = realPath(dir);
  const diskOf = (folder: string) => statSync(folder, { throwIfNoEntry: false })?.dev;
  const isMounted = existsSync(path) && diskOf(path) !== diskOf(dirname(path));
  return path === dirname(path) || isMounted || isWithin(path, realPath(homedir()));
}

/** Checks that `dir` can be shared, and names it. */
export function toWorkspace(
  state: HostState,
  dir: string,
  id?: string,
  taken: readonly Workspace[] = [],
): Workspace {
  if (dir === "") throw new ToolHostError("InvalidInput", "Name the folder to share.");
  const typed = resolve(expandHome(dir));
  const path = realPath(typed);
  try {
    if (!statSync(path).isDirectory())
      throw new ToolHostError(
        "InvalidInput",
        `${typed} is not a folder. Name the folder to share.`,
      ).explained({
        en: `${typed} is not a folder. Choose a folder.`,
        zh: `${typed} 不是文件夹。请选择一个文件夹。`,
      });
    accessSync(path, constants.R_OK | constants.X_OK);
  } catch (error) {
    throw fileError(error, typed);
  }
  if (isWithin(state.home, path))
    throw new ToolHostError(
      "InvalidInput",
      `${typed} holds tool-host's own state and cannot be shared.`,
    ).explained({
      en: `${typed} holds tool-host’s own data, and cannot be shared. Choose another folder.`,
      zh: `${typed} 存放着 tool-host 自己的数据，不能共享。请选择其他文件夹。`,
    });
  const twin = taken.find((other) => other.path === path || other.id === id);
  if (twin)
    throw new ToolHostError("InvalidInput", `${twin.path} is already shared as ${twin.id}.`).explained({
      en: `${twin.path} is already shared with this assistant.`,
      zh: `${twin.path} 已经共享给这个助手了。`,
    });
  if (id !== undefined) return { id: checkName(id, "A workspace's id"), path };
  const takenIds = taken.map((other) => other.id);
  return { id: uniqueName(toName(basename(typed), "workspace"), takenIds), path };
}

/** Rules that cannot be read deny everything and say so themselves, and must not keep a folder shared. */
function warnOfRules(state: HostState, folder: string, warnings: typeof rulesLeftAt): void {
  const rules = orUndefined(() => state.rules().filter((rule) => !hasFollowed(state, rule)));
  if (!rules) return;
  const roots = sharedPaths(state);
  for (const warning of warnings(folder, rules, roots.filter(existsSync)))
    state.notify(`Warning: ${warning}`);
}

/** A rule that restricts by a full path holds in a folder that has moved, too. */
async function followRules(state: HostState, root: string): Promise<void> {
  const directory = SnapshotDirectory.all(state.snapshotsFolder).find((each) => each.root === root);
  const former = directory?.catalog.read().formerly?.at(-1)?.root;
  if (former === undefined) return;
  for (const rule of restrictionsMoved(former, root, state.rules()))
    state.notify(
      `The folder was ${former}, so this rule has been added: ${describeRule(await setRule(state, rule))}`,
    );
  const stale = state.workspaceAt(former);
  if (stale && !existsSync(former))
    state.notify(
      `${former} is still shared, though it is missing. To remove it: tool-host workspace remove ${stale.id}`,
    );
}

export async function addWorkspace(state: HostState, which: string | undefined, dir: string, id?: string) {
  let added!: Workspace;
  await changePairing(state, which, ({ workspaces }) => {
    workspaces.push((added = toWorkspace(state, dir, id, workspaces)));
    return events.shared.of({ path: added.path, id: added.id });
  });
  await followMoves(state);
  await followRules(state, added.path);
  warnOfRules(state, added.path, rulesAwayFrom);
  const pairing = choosePairing(state.pairings.read().pairings, which);
  const block = orUndefined(() => blockOver(state, pairing.pairingId, added.path));
  if (block)
    state.notify(`Warning: the rule "${describeRule(block)}" covers all of ${added.path}, and still holds.`);
  return added;
}

export async function removeWorkspace(state: HostState, which: string | undefined, id: string) {
  const { pairingId, workspaces: before } = choosePairing(state.pairings.read().pairings, which);
  const leaving = before.flatMap((workspace) => (workspace.id === id ? workspace.path : []));
  await keepRestrictionsAt(state, pairingId, leaving);
  let removed: Workspace[] = [];
  await changePairing(state, which, ({ workspaces }) => {
    const ids = workspaces.map((workspace) => workspace.id);
    if (!ids.includes(id))
      throw new ToolHostError(
        "WorkspaceNotFound",
        `No workspace is called ${id}. ${suggest(id, ids)}`,
      ).explained({
        en: "That folder is no longer shared.",
        zh: "这个文件夹已不再共享。",
      });
    removed = workspaces.splice(ids.indexOf(id), 1);
    return events.unshared.of({ id });
  });
  await tendJobs(state);
  await endAllowances(state, pairingId);
  for (const { path } of removed) {
    warnOfRules(state, path, rulesLeftAt);
    if (!existsSync(path) && existsSync(new SnapshotDirectory(state.snapshotsFolder, path).catalog.path))
      state.notify(
        `${path} is missing. If it has moved, share it there, and its visits can be undone again.`,
      );
  }
}
