import * as fs from "node:fs";
import { systemCode } from "@tool-host/protocol";
import type { SnapshotDirectory } from "../store/catalog.ts";
import { Pin } from "./pin.ts";
import { removeTemporaries } from "./temporary.ts";

// `chmod 000` must not put a change beyond undoing, and a read-only folder must get its files back. So the owner's own
// bits are set for a moment. A folder's mode is recorded first, and the next user of the store puts it back after a kill.

export const [READ, READ_WRITE] = [0o500, 0o700];

export const modeOf = (stats: fs.Stats) => stats.mode & 0o7777;

/** Whether the owner lacks any of `bits`, and this process needs them and may set them. */
function lacks(stats: fs.Stats, bits: number): boolean {
  return (stats.mode & bits) !== bits && stats.uid !== 0 && stats.uid === process.geteuid?.();
}

/** Gives the owner `bits` on the folder at `path`. If that took a change, resolves to a function that takes it back. */
export async function loosen(
  { catalog }: SnapshotDirectory,
  folder: Pin,
  path: string,
  bits: number,
): Promise<(() => Promise<void>) | undefined> {
  const stats = folder.stats();
  if (!lacks(stats, bits)) return undefined;
  const mode = modeOf(stats);
  await catalog.update(({ loosened }) => loosened.push({ path, mode }));
  folder.chmod(mode | bits);
  return async () => {
    folder.chmod(mode);
    await catalog.update(({ loosened }) => loosened.pop());
  };
}

/** Opens a file for reading, even if the owner's own bit forbids that. */
export function openByForce(folder: Pin, name: string, { mode }: Pick<fs.Stats, "mode">): number {
  if (mode & 0o400) return folder.open(name, fs.constants.O_RDONLY);
  const file = folder.file(name);
  try {
    const stats = file.stats();
    // A file with other names may lie outside the workspace too.
    const isShut = stats.isFile() && stats.nlink === 1 && lacks(stats, 0o400);
    if (isShut) file.chmod(modeOf(stats) | 0o400);
    try {
      return folder.open(name, fs.constants.O_RDONLY);
    } finally {
      if (isShut) file.chmod(modeOf(stats));
    }
  } finally {
    file.close();
  }
}

/** Puts back the modes that a killed process left loosened. */
export async function tighten(directory: SnapshotDirectory): Promise<void> {
  const { loosened } = directory.catalog.read();
  for (const { path, mode } of loosened.toReversed()) {
    const pins: Pin[] = [];
    try {
      let folder = Pin.root(directory.root);
      pins.push(folder);
      for (const name of path.split("/").filter(Boolean)) pins.push((folder = folder.folder(name)));
      const stats = folder.stats();
      if (![mode | READ, mode | READ_WRITE].includes(modeOf(stats))) continue;
      removeTemporaries(directory, folder, await folder.names(stats));
      folder.chmod(mode);
    } catch (error) {
      // The folder has gone, or is another's by now.
      if (systemCode(error) === undefined) throw error;
    } finally {
      for (const pin of pins) pin.close();
    }
  }
  if (loosened.length > 0) await directory.catalog.update((draft) => (draft.loosened = []));
}
