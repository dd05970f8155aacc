import { randomUUID } from "node:crypto";
import { type PathLike, readdirSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import type { RawFolder } from "@tool-host/system";
import type { SnapshotDirectory } from "../store/catalog.ts";

/** A folder whose own size is above this holds thousands of names, and is listed off the main thread. */
const LARGE_FOLDER_BYTES = 64 * 1024;

/** In bytes, and sorted. */
export async function listFolder(at: PathLike, { size }: Stats): Promise<string[]> {
  return (size > LARGE_FOLDER_BYTES ? await readdir(at, "latin1") : readdirSync(at, "latin1")).sort();
}

export const namesIn = (folder: RawFolder, stats = folder.stats()) => listFolder(folder.self(), stats);

export function missingRoot(root: string, outcome: string): ToolHostError {
  return new ToolHostError(
    "WorkspaceNotFound",
    `The folder ${root} is missing, so ${outcome}. If it was moved or renamed, share it again where it is now, and undo works there.`,
  ).explained({
    en: "This folder is missing. If you moved or renamed it, share it again, and you can undo there.",
    zh: "找不到这个文件夹。如果你移动或重命名了它，请重新共享，之后就可以撤回。",
  });
}

export function replacedRoot(root: string): ToolHostError {
  return new ToolHostError(
    "LinkRefused",
    `${root} is no longer a folder, or is reached through a link. Move away what took its place, and try again.`,
  ).explained({
    en: `Something else has taken the place of the folder “${root}”. Move that away, and try again.`,
    zh: `文件夹“${root}”的位置被别的东西占用了。请把它移走后重试。`,
  });
}

// A restore makes each entry under a temporary name of the form that the file tools hide. The name bears the store's
// key, and only one task holds a store, so whichever finds such a name knows that a killed restore left it.

const prefixOf = ({ key }: SnapshotDirectory) => `.tool-host-${key}-`;

export const temporaryName = (directory: SnapshotDirectory) => `${prefixOf(directory)}${randomUUID()}.tmp`;

/** Removes a file, a link or an empty folder. */
export function removeEntry(folder: RawFolder, name: string): void {
  (folder.look(name)?.isDirectory() ? rmdirSync : unlinkSync)(folder.at(name));
}

export function removeTemporaries(
  directory: SnapshotDirectory,
  folder: RawFolder,
  names: readonly string[],
): void {
  const prefix = prefixOf(directory);
  for (const name of names)
    if (name.startsWith(prefix) && /^[0-9a-f-]{36}\.tmp$/.test(name.slice(prefix.length)))
      orUndefined(() => removeEntry(folder, name));
}
