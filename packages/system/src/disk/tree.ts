import type { Dirent, Stats } from "node:fs";
import { dirname } from "node:path";
import {
  counted,
  type LeaseContext,
  type Located,
  locateEntry,
  printable,
  realPath,
  type Rehearsal,
} from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { ToolHostError, unlessMissing, visible } from "@tool-host/protocol";
import { isFolder, listPinned } from "./listing.ts";
import { explain } from "./names.ts";
import { entryName, PinnedFolder, under } from "./pinned-folder.ts";
import { pacer, walkFolders } from "./walk.ts";
import { requireWritableFolder } from "./whole-file.ts";

/** Each entry is judged and remembered, which bounds how many one call can take. */
export const MAX_ENTRIES = 100_000;

/** An entry and all that is under it. */
export interface EntryTree {
  top: Located;
  /** Whether each is a folder, by real path. A folder comes before what is in it. */
  entries: Map<string, boolean>;
  /** Why it could not be looked at, which is kept back until the call has been judged. */
  problem?: ToolHostError;
}

/** Locates an entry to move, replace or delete: a link means itself, and the workspace is out of bounds. */
export function locateRemovable(lease: LeaseContext, typed: string): Located {
  const path = printable(lease.locate(typed, { follow: false }));
  if (path.real === lease.temporaryFolder)
    throw new ToolHostError(
      "InvalidInput",
      `${visible(typed)} is the temporary folder, which is never moved or deleted. Name what is in it.`,
    );
  // A disk that ignores case has more spellings of the same folder.
  const sameButForCase = (real: string) => real.toLowerCase() === path.real.toLowerCase();
  for (let above = lease.root; ; above = dirname(above)) {
    if (path.real === above || (sameButForCase(above) && realPath(path.real) === above)) {
      throw new ToolHostError(
        "InvalidInput",
        `${visible(typed)} is the workspace or a folder above it, which is never moved or deleted. Name what is in it.`,
      );
    }
    if (dirname(above) === above) return { ...path, mayBeLink: true };
  }
}

/** What is at `real`, if anything. */
export function statsIfThere(real: string): Stats | undefined {
  return unlessMissing(() => PinnedFolder.open(dirname(real)).use((folder) => folder.look(entryName(real))));
}

/** Looks at each of `tops`, and with `deep` at all below it, following no link. It passes over what `sees` does not. */
export async function scan(
  tops: readonly Located[],
  deep: boolean,
  signal: AbortSignal,
  sees?: (real: string) => boolean,
): Promise<EntryTree[]> {
  const pace = pacer(signal);
  const trees: EntryTree[] = [];
  let total = 0;
  for (const top of tops) {
    const entries = new Map<string, boolean>();
    const add = (entry: Dirent, folder: string) => {
      const real = under(folder, entry.name);
      if (sees?.(real) === false) return undefined;
      if (++total > MAX_ENTRIES) throw tooMany(top);
      if (entry.name.includes("\uFFFD") && !statsIfThere(real)) throw unnameable(top);
      entries.set(real, entry.isDirectory());
      return entry.isDirectory() ? real : undefined;
    };
    try {
      entries.set(top.real, await isFolder(top.real));
      await pace();
      if (deep && entries.get(top.real)) await walkFolders(top.real, pace, listPinned, add);
      trees.push({ top, entries });
    } catch (error) {
      trees.push({ top, entries: new Map(), problem: fileError(error, top.shown) });
    }
  }
  return trees;
}

/** Throws what would stop the removal or the move of these trees, as far as `rehearsal` sees. */
export async function rehearseRemoval(
  all: readonly EntryTree[],
  deep: boolean,
  root: string,
  rehearsal: Rehearsal,
) {
  const seen = all.filter(({ top }) => rehearsal.sees(top));
  // A problem may be with something hidden, so it counts only if it is still there without that.
  const sees = seenBy(rehearsal, root);
  const tops = seen.map(({ top }) => top);
  const found = seen.some(({ problem }) => problem) ? await scan(tops, deep, rehearsal.signal, sees) : seen;
  for (const { top, problem } of found) {
    try {
      if (problem) throw problem;
      requireWritableFolder(top.real);
    } catch (error) {
      throw await explain(error, top, root, rehearsal);
    }
  }
}

const tooMany = (top: Located) =>
  new ToolHostError(
    "LimitExceeded",
    `With ${top.shown} this call has over ${MAX_ENTRIES} entries. Take them in parts, or use a command.`,
  );

const unnameable = (top: Located) =>
  new ToolHostError(
    "NameRefused",
    `${top.shown} holds a name that is not valid UTF-8. Use a command for it.`,
  );

/** The entries under a tree's top, spelled through it so that rules on either spelling hold. */
export function entriesBelow(root: string, tree: EntryTree, top = tree.top): Located[] {
  return [...tree.entries.keys()].slice(1).map((real) => {
    const rest = real.slice(tree.top.real.length);
    return { ...locateEntry(root, top.spelled + rest), real: top.real + rest };
  });
}

/** Whether `rehearsal` sees an entry that was found by walking. */
export const seenBy = (rehearsal: Rehearsal, root: string) => (real: string) =>
  rehearsal.sees(locateEntry(root, real));

/** A tree in a summary or a result, without what `sees` does not. */
export function describeTree(
  { top: { shown }, entries }: EntryTree,
  sees?: (real: string) => boolean,
): string {
  const inside = (sees ? [...entries.keys()].filter(sees).length : entries.size) - 1;
  return inside < 1 ? shown : `${shown} (and ${counted(inside, "entry", "entries")} in it)`;
}

export const changedSinceJudged = ({ shown }: Located) =>
  new ToolHostError(
    "FileChanged",
    `${shown} changed after this call was checked, so nothing was done. Look at it and call again.`,
  );

/** Throws unless all that is in `now` was judged. */
export function requireJudged(now: EntryTree, judged: EntryTree | undefined): void {
  if (now.problem) throw now.problem;
  for (const [real, folder] of now.entries)
    if (judged?.entries.get(real) !== folder) throw changedSinceJudged(now.top);
}

/** An error in the middle of a batch, with how far the batch got. */
export function stoppedAt(error: unknown, shown: string, count: number): ToolHostError {
  const { code, message } = fileError(error, shown);
  return new ToolHostError(code, `${message} Before that, ${count} of the list had been done.`, { count });
}
