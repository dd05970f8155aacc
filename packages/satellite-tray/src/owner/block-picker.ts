import { readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isWithin, pathLooksOf, sharedPaths } from "@tool-host/core";
import { blockFinder, type HostState } from "@tool-host/host";
import { fileError } from "@tool-host/platform";
import type { Folder } from "../view/common.ts";
import type { PickerListing } from "../view/rules.ts";
import { folderAt } from "./folders.ts";

const MAX_ENTRIES = 200;

/** The shared folders that lie in no other. */
export function outermostShared(state: HostState): string[] {
  const all = [...new Set(sharedPaths(state))];
  return all.filter((path) => !all.some((other) => other !== path && isWithin(other, path)));
}

async function entriesOf(folder: string, search: string) {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw fileError(error, folder);
  });
  const wanted = pathLooksOf(search.trim());
  const found = entries
    .filter(({ name }) => pathLooksOf(name).includes(wanted))
    .map(async (entry) => {
      const raw = join(folder, entry.name);
      const target = entry.isSymbolicLink() ? await stat(raw).catch(() => undefined) : entry;
      return { ...folderAt(raw), isFolder: target?.isDirectory() ?? false };
    });
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const rank = ({ name, isFolder }: Folder & { isFolder: boolean }) =>
    (isFolder ? 0 : 2) + Number(name.startsWith("."));
  return (await Promise.all(found)).sort((a, b) => rank(a) - rank(b) || compare(a.name, b.name));
}

/** What is in the folder `raw`, folders first. Without one it is the shared folders, or what is in the only one. */
export async function listToBlock(
  state: HostState,
  raw: string | undefined,
  search: string,
): Promise<PickerListing> {
  const roots = outermostShared(state);
  const folder = raw ?? (roots.length === 1 ? roots[0] : undefined);
  const all =
    folder === undefined
      ? roots.map((root) => ({ name: root, raw: root, isFolder: true }))
      : await entriesOf(folder, search);
  const trailTo = (path: string): Folder[] =>
    roots.includes(path) || path === dirname(path)
      ? [folderAt(path)]
      : [...trailTo(dirname(path)), folderAt(path)];
  const finders = state
    .livePairings()
    .map(({ pairingId, workspaces }) =>
      workspaces.map(({ path: root }) => ({ root, blockOver: blockFinder(state, pairingId, root) })),
    );
  const isBlocked = (path: string) => {
    const sharers = finders.flatMap((own) => own.find(({ root }) => isWithin(root, path)) ?? []);
    return sharers.length > 0 && sharers.every(({ blockOver }) => blockOver(path) !== undefined);
  };
  return {
    trail: folder === undefined ? [] : trailTo(folder),
    entries: all.slice(0, MAX_ENTRIES).map((entry) => ({ ...entry, isBlocked: isBlocked(entry.raw) })),
    more: Math.max(0, all.length - MAX_ENTRIES),
  };
}
