// Lists what a transfer sends: not what the caller leaves out, nor what the caller may not see.
import { constants, type Stats } from "node:fs";
import type { Located, PlanContext } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import { type HashIndex, isTemporary, pacer, requireRegular, walkFolders } from "@tool-host/system";
import { hiddenNames, type Verdict } from "./hidden-names.ts";
import { type Link, linksRefused, targetInside } from "./links.ts";
import { Listing } from "./listing.ts";
import type { Mounts } from "./mounts.ts";
import type { Selection } from "./selection.ts";
import type { Tree } from "./tree.ts";
import { type Entry, ENTRY_WEIGHT, MAX_ENTRIES, tooManyEntries } from "./wire.ts";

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
      `${shown} is a link, which a transfer never follows. Name what it leads to.`,
    );
  if (!stats.isDirectory()) requireRegular(stats, shown);
}

const USER = process.getuid?.();

/** Most files are, which spares asking the system about each. */
const isOwnersToRead = (stats: Stats | undefined) =>
  stats?.isFile() === true && stats.uid === USER && (stats.mode & constants.S_IRUSR) !== 0;

type Named = [name: string, path: string];

interface Folder {
  path: string;
  stats: Stats;
}

function entriesOf(tree: Tree, hashes: HashIndex, { path, stats }: Folder) {
  try {
    return hashes.entriesOf(path, stats);
  } catch (error) {
    throw tree.errorAt(path, error);
  }
}

export interface Source {
  tree: Tree;
  hashes: HashIndex;
  selection: Selection;
  takesLinks: boolean;
  /** Told of each folder. */
  mounts?: Mounts;
}

/**
 * Lists what would be sent, each folder before what is in it. The listing counts as memory that `pipe` keeps. `problem`
 * is why it cannot be sent. That names entries, so it is told only once reading those is permitted. What `sees` does not
 * is passed over.
 *
 * Listings hide some names, and whether a pattern lifts the denial of one would spell it out. So with any pattern, all
 * that is denied is left out.
 */
export async function walk(
  { tree, hashes, selection, takesLinks, mounts }: Source,
  context: PlanContext,
  sees?: (path: Located) => boolean,
) {
  const { signal, pipe } = context;
  const policy = context.policy?.();
  const [listing, links, pace] = [new Listing(), [] as Link[], pacer(signal)];
  const hidden = policy && (selection.hasPatterns || takesLinks) ? hiddenNames(tree, policy) : undefined;
  /** By folder, the names of the entries, and of excluded ones that are asked about all the same. */
  const judged = new Map<string, string[]>();
  let [judgedHere, judge]: [string[], ((name: string, path: string) => Verdict)?] = [[]];
  /** Something was left out because it is denied. */
  let withheld = false;
  const list = (folder: Folder) => {
    const chosen = folder.path === "" && selection.names && [...selection.names].sort();
    const { names, paths } = chosen ? { names: chosen, paths: chosen } : entriesOf(tree, hashes, folder);
    judged.set(folder.path, (judgedHere = []));
    judge = selection.hasPatterns ? hidden?.judgeIn(folder.path, names) : undefined;
    return names.map((name, at): Named => [name, paths[at] ?? name]);
  };
  /** Gives the entry back if it is a folder that is sent. */
  const add = ({ 0: name, 1: path }: Named, above?: Folder): Folder | undefined => {
    if (isTemporary(name) || sees?.(tree.locate(path)) === false) return undefined;
    const verdict = judge?.(name, path);
    if (verdict === "denied") return void (withheld = true);
    const known = hashes.recall(path);
    const stats = known?.stats ?? tree.look(path);
    const [isFolder, isLink] = [stats?.isDirectory() ?? false, above && stats?.isSymbolicLink()];
    if (isLink && hidden?.leadsToDenied(path)) return void (withheld = true);
    const excluded = above && selection.leavesOut(path, isFolder);
    if (verdict === "asked" ? selection.liftsQuestion(path, isFolder) : excluded) return undefined;
    pipe?.keep?.(ENTRY_WEIGHT + 2 * path.length);
    judgedHere.push(name);
    if (excluded) return undefined;
    if (listing.entries.length + links.length >= MAX_ENTRIES) throw tooManyEntries();
    if (isLink) return void links.push([path, targetInside(tree, path) ?? null]);
    listing.add(entryOf(path, stats), known?.sha256);
    if (isOwnersToRead(stats)) return undefined;
    requireSendable(stats, tree.shown(path));
    tree.requireAccess(path, constants.R_OK);
    if (!stats || !isFolder) return undefined;
    if (above) mounts?.note(path, stats, above.stats);
    return { path, stats };
  };
  try {
    const top = add(["", ""]);
    if (top) await walkFolders<Folder, Named>(top, pace, list, add);
    if (links.length > 0 && !takesLinks) throw linksRefused(tree, links);
    return { listing, links, judged, withheld };
  } catch (problem) {
    return { listing, links, judged, withheld, problem };
  } finally {
    tree.close();
  }
}
