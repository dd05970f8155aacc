import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { isWithin, realPath } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { messageOf, orUndefined, suggest, ToolHostError } from "@tool-host/protocol";
import { sharedFolders, type SnapshotHost } from "./host.ts";
import { SnapshotDirectory } from "./store/catalog.ts";

// From what the owner typed to a folder, an id and paths.

/** A folder that is shared or has snapshots. `name` is its workspace's id, or else its path. */
export type SnapshotFolder = SnapshotDirectory & { name: string };

export function folderAt(state: SnapshotHost, root: string): SnapshotFolder {
  const name = state.workspaceAt(root)?.id ?? root;
  return Object.assign(new SnapshotDirectory(state.snapshotsFolder, root), { name });
}

export function knownFolders(state: SnapshotHost): SnapshotFolder[] {
  const shared = sharedFolders(state).map(({ path }) => path);
  const kept = SnapshotDirectory.all(state.snapshotsFolder, (error) =>
    state.notify(`Warning: ${messageOf(error)}`),
  );
  return [...new Set([...shared, ...kept.map(({ root }) => root)])].map((root) => folderAt(state, root));
}

/** The agent may have removed it. */
const currentFolder = () => orUndefined(() => process.cwd());

/** The known folder that `typed` names, by a workspace's id or by its path. */
function findFolder(state: SnapshotHost, typed: string): SnapshotFolder | undefined {
  const named = sharedFolders(state).filter(({ id }) => id === typed);
  const [root, ...others] = new Set(named.map(({ path }) => path));
  if (others.length > 0)
    throw new ToolHostError(
      "InvalidInput",
      `${typed} could mean ${[root, ...others].join(" or ")}. Give the path.`,
    );
  if (root !== undefined) return folderAt(state, root);
  const path = resolve(expandHome(typed));
  return knownFolders(state).find((folder) => [path, realPath(path)].includes(folder.root));
}

/** The folder that `typed` names. Left out, it is the one that the owner is in, or else the only one. */
export function chooseFolder(state: SnapshotHost, typed: string | undefined): SnapshotFolder {
  const named = typed === undefined ? undefined : findFolder(state, typed);
  if (named) return named;
  const [folders, here] = [knownFolders(state), currentFolder()];
  const names = folders.map(({ name }) => name);
  if (typed !== undefined)
    throw new ToolHostError("WorkspaceNotFound", `No workspace is called ${typed}. ${suggest(typed, names)}`);
  const around = folders.filter(({ root }) => here !== undefined && isWithin(root, here));
  const shared = folders.filter(({ root }) => state.workspaceAt(root));
  const chosen =
    around.sort((a, b) => b.root.length - a.root.length)[0] ??
    [shared, folders].find(({ length }) => length === 1)?.[0];
  if (chosen) return chosen;
  if (folders.length > 0)
    throw new ToolHostError(
      "InvalidInput",
      `Say which folder: add --workspace with one of ${names.join(", ")}.`,
    );
  throw new ToolHostError(
    "WorkspaceNotFound",
    "No folder is shared here, and none has snapshots. Run this on the machine that shares the folder. For what was changed on the agent's own machine: tool-host undo --local",
  );
}

function withId<T extends SnapshotDirectory>(folders: readonly T[], typed: string) {
  const all = folders.flatMap((folder) =>
    (["snapshot", "visit", "restore"] as const).flatMap((kind) =>
      folder.catalog.read()[`${kind}s`].map(({ id }) => ({ folder, kind, id })),
    ),
  );
  return all.filter(({ id }) => typed !== "" && id.startsWith(typed.toLowerCase()));
}

/** Fewer digits than this begin some id by chance. */
const MIN_ID_DIGITS = 4;

/** For an id that was typed where a path or the other kind belongs: the two kinds look alike. */
export function explainId(folders: readonly SnapshotDirectory[], typed: string): string | undefined {
  const [found] = typed.length < MIN_ID_DIGITS ? [] : withId(folders, typed);
  if (!found) return undefined;
  return {
    visit: `That is a visit. To take it back: tool-host undo --visit ${found.id}`,
    snapshot: `That is a snapshot. To go back to it: tool-host snapshot restore ${found.id}`,
    restore: `That is a restore. To reverse it: tool-host snapshot restore ${found.id}`,
  }[found.kind];
}

/** The snapshot, visit or restore whose id begins with `typed`: in `workspace` if that is given, or else in any folder. */
export function chooseId(
  state: SnapshotHost,
  workspace: string | undefined,
  typed: string,
  kinds: readonly ("snapshot" | "visit" | "restore")[],
): { folder: SnapshotFolder; id: string } {
  const folders = workspace === undefined ? knownFolders(state) : [chooseFolder(state, workspace)];
  const [match, ...others] = withId(folders, typed).filter(({ kind }) => kinds.includes(kind));
  if (!match)
    throw new ToolHostError(
      "FileNotFound",
      `There is no ${kinds.filter((kind) => kind !== "restore").join(" or ")} ${typed}. ${explainId(folders, typed) ?? "See tool-host snapshot list."}`,
    );
  if (others.length === 0) return { folder: match.folder, id: match.id };
  const choices = [match, ...others].slice(0, 10).map(({ folder, id }) => `${id} in ${folder.name}`);
  throw new ToolHostError(
    "InvalidInput",
    `${typed} could mean ${choices.join(" or ")}. Give all of it, and --workspace.`,
  );
}

/** `path` from the workspace. Links are followed only up to it, since those inside may be what is to be undone. */
function inside(root: string, path: string): string | undefined {
  const ancestors = [path];
  for (let at = path; dirname(at) !== at;) ancestors.unshift((at = dirname(at)));
  const top = ancestors.find((folder) => folder === root || realPath(folder) === root);
  return top === undefined ? undefined : relative(top, path).split(sep).join("/") || ".";
}

/** Typed paths start at the current folder if that leads into the workspace, and otherwise at the workspace. */
export function choosePaths({ root }: Pick<SnapshotFolder, "root">, typed: readonly string[]): string[] {
  const here = currentFolder() ?? root;
  return typed.map((each) => {
    if (each === "") throw new ToolHostError("InvalidInput", "A path is empty. Name a file or a folder.");
    const path = expandHome(each);
    const outside = resolve(here, path);
    return (
      inside(root, outside) ??
      inside(root, resolve(root, path)) ??
      join(realPath(dirname(outside)), basename(outside)).replaceAll(sep, "/")
    );
  });
}

/**
 * Gives the folder that an import is for, from the one that was exported: what `typed` names, which need not be
 * shared; else that same folder if it is known here; else the usual choice. `toShareable` checks a new one, and gives its real path.
 */
export function chooseDestination(
  state: SnapshotHost,
  typed: string | undefined,
  toShareable: (typed: string) => string,
): (exported: string) => string {
  if (typed !== undefined) {
    const root = findFolder(state, typed)?.root ?? toShareable(typed);
    return () => root;
  }
  return (exported) => {
    const known = knownFolders(state);
    if (known.some(({ root }) => root === exported)) return exported;
    if (known.length > 0) return chooseFolder(state, undefined).root;
    throw new ToolHostError(
      "InvalidInput",
      `These are snapshots of ${exported}, which is not shared here. Add --workspace with the folder that they are for.`,
    );
  };
}
