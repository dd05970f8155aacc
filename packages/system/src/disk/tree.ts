import type { Dirent, Stats } from "node:fs";
import { dirname } from "node:path";
import {
  counted,
  type LeaseContext,
  type Located,
  locateEntry,
  printable,
  realPath,
  type Words,
} from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { ToolHostError, unlessMissing, visible } from "@tool-host/protocol";
import { isFolder, listPinned } from "./listing.ts";
import { entryName, PinnedFolder, under } from "./pinned-folder.ts";
import { pacer, walkFolders } from "./walk.ts";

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

/** Looks at each of `tops`, and with `deep` at all below it, following no link. */
export async function scan(
  tops: readonly Located[],
  deep: boolean,
  signal: AbortSignal,
): Promise<EntryTree[]> {
  const pace = pacer(signal);
  const trees: EntryTree[] = [];
  let total = 0;
  for (const top of tops) {
    const entries = new Map<string, boolean>();
    const add = (entry: Dirent, folder: string) => {
      const real = under(folder, entry.name);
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

/** A tree in a summary. */
export function describeTree({ top: { shown }, entries }: EntryTree): Words {
  const inside = entries.size - 1;
  if (inside < 1) return { en: shown, zh: shown };
  return {
    en: `${shown} (and ${counted(inside, "entry", "entries")} in it)`,
    zh: `${shown}（及其中的 ${inside} 项）`,
  };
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
