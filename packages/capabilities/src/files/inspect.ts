// What the owner's card says is at stake. None of it may reach the caller.
import type { Dirent } from "node:fs";
import { relative } from "node:path";
import {
  type Amount,
  entriesIn,
  type Forecast,
  type Located,
  locateEntry,
  look,
  mayHoldSecret,
  pathList,
  type Rehearsal,
  shownPath,
} from "@tool-host/core";
import { type FileFilter, isCutShort, type trees, under, walkFolders } from "@tool-host/system";
import type { Contents, DeleteFields, SearchFields } from "./cards.ts";

/** How many files the trees hold, which takes no look at the disk. */
export function countOf(all: readonly trees.EntryTree[]): Amount {
  let files = 0;
  for (const { entries } of all) for (const isFolder of entries.values()) if (!isFolder) files++;
  return { files };
}

/** The files of one folder are named from that folder, which the card has named already. */
export async function inspectTrees(
  all: readonly trees.EntryTree[],
  root: string,
  signal: AbortSignal,
): Promise<Contents & Pick<DeleteFields, "inside">> {
  const [amount, secrets, inside] = [{ files: 0, bytes: 0 }, [] as string[], [] as string[]];
  const isMore = await isCutShort(signal, async (pace) => {
    for (const { top, entries } of all) {
      for (const [real, isFolder] of entries) {
        if (isFolder) continue;
        await pace();
        amount.files++;
        amount.bytes += look(real)?.size ?? 0;
        if (real === top.real) continue;
        const name = all.length === 1 ? relative(top.real, real) : shownPath(root, real);
        inside.push(name);
        if (mayHoldSecret(locateEntry(root, real), root)) secrets.push(name);
      }
    }
  });
  return { amount: { ...amount, isMore }, secrets: pathList(secrets), inside: pathList(inside.sort()) };
}

/** What a yes would let a search of `top` into. Files that git ignores count too, so it may read fewer. */
export function searchForecast(
  top: Located,
  root: string,
  rehearsal: Rehearsal,
  filter?: FileFilter,
): Forecast {
  const inspect = async (): Promise<Partial<SearchFields>> => {
    const stats = look(top.real);
    if (!stats?.isDirectory()) return { isFolder: false, amount: stats && { files: 1, bytes: stats.size } };
    const [amount, leftOut] = [{ files: 0, bytes: 0 }, [] as string[]];
    const visit = (entry: Dirent, folder: string) => {
      const real = under(folder, entry.name);
      if (entry.isDirectory()) return entry.name === ".git" ? undefined : real;
      if (!entry.isFile() || filter?.accepts(real) === false) return undefined;
      if (rehearsal.mayRead(real)) {
        amount.files++;
        amount.bytes += look(real)?.size ?? 0;
      } else if (mayHoldSecret(locateEntry(root, real), root)) leftOut.push(relative(top.real, real));
      return undefined;
    };
    const isMore = await isCutShort(rehearsal.signal, (pace) =>
      walkFolders(top.real, pace, entriesIn, visit),
    );
    return { isFolder: true, amount: { ...amount, isMore }, leftOut: pathList(leftOut) };
  };
  return { inspect };
}
