import { randomUUID } from "node:crypto";
import { rmdirSync, unlinkSync } from "node:fs";
import type { SnapshotDirectory } from "../store/catalog.ts";
import type { Pin } from "./pin.ts";

// A restore makes each entry under a temporary name of the form that the file tools hide. The name bears the store's
// key, and only one task holds a store, so whichever finds such a name knows that a killed restore left it.

const prefixOf = ({ key }: SnapshotDirectory) => `.tool-host-${key}-`;

export const temporaryName = (directory: SnapshotDirectory) => `${prefixOf(directory)}${randomUUID()}.tmp`;

/** Removes a file, a link or an empty folder. */
export function removeEntry(folder: Pin, name: string): void {
  (folder.look(name)?.isDirectory() ? rmdirSync : unlinkSync)(folder.at(name));
}

/** Gives the names that are left. */
export function removeTemporaries(directory: SnapshotDirectory, folder: Pin, names: string[]): string[] {
  const prefix = prefixOf(directory);
  return names.filter((name) => {
    if (!name.startsWith(prefix) || !/^[0-9a-f-]{36}\.tmp$/.test(name.slice(prefix.length))) return true;
    try {
      removeEntry(folder, name);
      return false;
    } catch {
      return true;
    }
  });
}
