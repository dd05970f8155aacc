import { type Dirent, lstatSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { type ReadContext, realPath } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { inParent, PinnedFolder } from "./pinned-folder.ts";
import { isTemporary } from "./temporary-files.ts";

export function isFolder(real: string): Promise<boolean> {
  return inParent(real, {}, (folder, name) => lstatSync(folder.at(name)).isDirectory());
}

/** Every entry of the folder at `real`, whatever policy says of it. */
export async function listPinned(real: string): Promise<Dirent[]> {
  const folder = PinnedFolder.open(real);
  try {
    return await readdir(folder.at("."), { withFileTypes: true });
  } finally {
    folder.close();
  }
}

/** Whether the entry at `path` may be shown. A link is judged by its own name and by where it leads. */
export function mayShowEntry(path: string, isLink: boolean, context: ReadContext): boolean {
  if (isTemporary(basename(path)) || !context.mayRead(path)) return false;
  // A link that loops leads nowhere.
  return !isLink || (orUndefined(() => context.mayRead(realPath(path))) ?? true);
}

export function mayShow(folder: string, entry: Dirent, context: ReadContext): boolean {
  return mayShowEntry(join(folder, entry.name), entry.isSymbolicLink(), context);
}

/** For a search or listing of `folder` that shows nothing. It depends on policy alone, and not on what is there. */
export function unlistedNote(folder: string, context: ReadContext): string | false {
  return (
    !context.mayRead(join(folder, ".env")) &&
    "Any file that policy denies or asks about, such as a .env, is left out. Name one in `path` to ask for it."
  );
}
