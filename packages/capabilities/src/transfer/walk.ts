import { constants, readdirSync, type Stats } from "node:fs";
import type { PolicyContext } from "@tool-host/core";
import { type Pipe, ToolHostError, visible } from "@tool-host/protocol";
import { isTemporary, pacer, PinnedFolder, requireRegular, walkFolders } from "@tool-host/system";
import { excluder, hiddenNames } from "./leaving-out.ts";
import type { Tree } from "./tree.ts";
import { type Entry, ENTRY_WEIGHT, MAX_ENTRIES, tooManyEntries } from "./wire.ts";

export interface Walked {
  /** Each folder comes before what is in it. */
  entries: Entry[];
  /** What is judged: the entries, and excluded ones that are asked about all the same. */
  judged: string[];
  /** Something was left out because it is denied. */
  withheld: boolean;
  /** What ended the walk early. It names the last entry, so it is told only once reading that is permitted. */
  problem?: unknown;
}

function entryOf(path: string, stats: Stats | undefined): Entry {
  // Windows reports every file as writable by all, which means something else elsewhere.
  const mode = (stats?.mode ?? 0) & (process.platform === "win32" ? 0o755 : 0o777);
  return [path, stats?.isDirectory() ? null : (stats?.size ?? 0), mode, stats?.mtimeMs ?? 0];
}

function requireSendable(stats: Stats | undefined, shown: string): void {
  if (!stats && shown.includes("\ufffd"))
    throw new ToolHostError("NameRefused", `The name ${visible(shown)} is not UTF-8. Rename or exclude it.`);
  if (!stats)
    throw new ToolHostError(
      "FileNotFound",
      `${shown} does not exist. ${shown.includes("*") ? "A source is one file or folder, with no wildcard." : "Check the path."}`,
    );
  if (stats.isSymbolicLink())
    throw new ToolHostError(
      "LinkRefused",
      `${shown} is a link, and links are not transferred. Exclude it, or name what it leads to.`,
    );
  if (!stats.isDirectory()) requireRegular(stats, shown);
}

const USER = process.getuid?.();

/** Most files are, which spares asking the system about each. */
const isOwnersToRead = (stats: Stats | undefined) =>
  stats?.isFile() === true && stats.uid === USER && (stats.mode & constants.S_IRUSR) !== 0;

function namesIn(tree: Tree, path: string): string[] {
  try {
    return PinnedFolder.open(tree.locate(path).real)
      .use((folder) => readdirSync(folder.at(".")))
      .filter((name) => !isTemporary(name))
      .sort();
  } catch (error) {
    throw tree.errorAt(path, error);
  }
}

/** Lists what would be sent, a folder at a time. The listing counts as memory that `pipe` keeps. */
export async function walk(
  tree: Tree,
  exclude: readonly string[],
  { signal, pipe, policy }: { signal: AbortSignal; pipe?: Pipe; policy?: PolicyContext },
): Promise<Walked> {
  const [entries, isExcluded, pace] = [[] as Entry[], excluder(tree, exclude), pacer(signal)];
  const hidden = policy && exclude.length > 0 ? hiddenNames(tree, exclude, policy) : undefined;
  const judged = [""];
  let withheld = false;
  /** Gives `path` back if it is a folder that is sent. */
  const add = (path: string): string | undefined => {
    const verdict = path === "" ? undefined : hidden?.judge(path);
    if (verdict === "denied") return void (withheld = true);
    const stats = tree.look(path);
    const isFolder = stats?.isDirectory() ?? false;
    if (path !== "" && stats?.isSymbolicLink() && hidden?.leadsToDenied(path)) return void (withheld = true);
    const excluded = path !== "" && isExcluded(path, isFolder);
    if (excluded && (verdict !== "asked" || hidden?.liftsQuestion(path, isFolder))) return undefined;
    pipe?.keep?.(ENTRY_WEIGHT + 2 * path.length);
    if (path !== "") judged.push(path);
    if (excluded) return undefined;
    if (entries.push(entryOf(path, stats)) > MAX_ENTRIES) throw tooManyEntries();
    requireSendable(stats, tree.shown(path));
    if (!isOwnersToRead(stats)) tree.requireAccess(path, constants.R_OK);
    return isFolder ? path : undefined;
  };
  try {
    const list = (path: string) => namesIn(tree, path);
    if (add("") !== undefined)
      await walkFolders<string, string>("", pace, list, (name, path) =>
        add(path === "" ? name : `${path}/${name}`),
      );
    return { entries, judged, withheld };
  } catch (problem) {
    return { entries, judged, withheld, problem };
  } finally {
    tree.close();
  }
}
