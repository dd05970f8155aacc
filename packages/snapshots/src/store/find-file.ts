import type { Version } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { fileIdentity, type TopFolder } from "@tool-host/system";
import { nameOf, parentOf } from "../disk/names.ts";
import { isStored } from "./content.ts";
import type { Objects } from "./objects.ts";
import { readTree, topEntry, type TreeEntry } from "./tree.ts";

/** Gives the entry at `path`, if that is this very file and its content is stored. */
export type FileFinder = (path: string, file: Version) => TreeEntry | undefined;

/** For the files that a tool moved and did not copy, and that have gone since. It is quickest in tree order. */
export function fileFinder(objects: Objects, top: TopFolder): FileFinder {
  /** The folders down to the last one that was asked about. */
  const open = new Map<string, Map<string, TreeEntry>>();
  const entryAt = (path: string): TreeEntry | undefined => {
    const folder = parentOf(path);
    if (folder === path) return path === "" ? topEntry(top) : undefined;
    let entries = open.get(folder);
    if (!entries) {
      for (const other of open.keys()) if (other !== "" && !path.startsWith(`${other}/`)) open.delete(other);
      entries = new Map(Array.from(readTree(objects, entryAt(folder)), (entry) => [entry.name, entry]));
      open.set(folder, entries);
    }
    return entries.get(nameOf(path));
  };
  // What is damaged is not there.
  return (path, file) =>
    orUndefined(() => {
      const entry = entryAt(path);
      const isIt = entry?.kind === "file" && fileIdentity(entry) === fileIdentity(file);
      return isIt && isStored(objects, entry) ? entry : undefined;
    });
}
