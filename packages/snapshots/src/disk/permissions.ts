import * as fs from "node:fs";
import { resolve } from "node:path";
import { systemCode } from "@tool-host/protocol";
import { PinnedFolder, type RawFolder } from "@tool-host/system";
import type { SnapshotDirectory } from "../store/catalog.ts";
import { namesIn, removeTemporaries } from "./folders.ts";
import { baseOf, childPath } from "./names.ts";

// `chmod 000` must not put a change beyond undoing, and a read-only folder must get its files back. So the owner's own
// bits are set for a moment. A folder's mode is recorded first, and the next user of the store puts it back after a kill.

export const [READ, READ_WRITE] = [0o500, 0o700];

export const modeOf = (stats: Pick<fs.Stats, "mode">) => stats.mode & 0o7777;

/** Whether the owner lacks any of `bits`, and this process needs them and may set them. */
function lacks(stats: fs.Stats, bits: number): boolean {
  return (stats.mode & bits) !== bits && stats.uid !== 0 && stats.uid === process.geteuid?.();
}

/** Gives the owner `bits` on the folder at `path`. If that took a change, resolves to a function that takes it back. */
export async function loosen(
  { catalog, isOnlyRead }: SnapshotDirectory,
  folder: RawFolder,
  path: string,
  bits: number,
): Promise<(() => Promise<void>) | undefined> {
  const stats = folder.stats();
  if (!lacks(stats, bits)) return undefined;
  // A checkpoint would take the loose mode for a change.
  if (isOnlyRead) throw new Error("Opening a shut folder takes the store's lock.");
  const mode = modeOf(stats);
  await catalog.update(({ loosened }) => loosened.push({ path, mode }));
  folder.chmod(mode | bits);
  return async () => {
    folder.chmod(mode);
    await catalog.update(({ loosened }) => loosened.pop());
  };
}

/** Opens a file for reading, even if the owner's own bit forbids that. */
export function openByForce(folder: RawFolder, name: string, { mode }: Pick<fs.Stats, "mode">): number {
  if (mode & 0o400) return folder.openUnverified(name, fs.constants.O_RDONLY);
  return folder.child(name, { isFolder: false }).use((file) => {
    const stats = file.stats();
    // A file with other names may lie outside the workspace too.
    const isShut = stats.isFile() && stats.nlink === 1 && lacks(stats, 0o400);
    if (isShut) file.chmod(modeOf(stats) | 0o400);
    try {
      return folder.openUnverified(name, fs.constants.O_RDONLY);
    } finally {
      if (isShut) file.chmod(modeOf(stats));
    }
  });
}

/** Puts back the modes that a killed process left loosened. */
export async function tighten(directory: SnapshotDirectory): Promise<void> {
  const { loosened } = directory.catalog.read();
  for (const { path, mode } of loosened.toReversed()) {
    const folders = new FolderStack(directory, 0);
    try {
      const folder = await folders.enter(path);
      const stats = folder.stats();
      if (![mode | READ, mode | READ_WRITE].includes(modeOf(stats))) continue;
      removeTemporaries(directory, folder, await namesIn(folder, stats));
      folder.chmod(mode);
    } catch (error) {
      // The folder has gone, or is another's by now.
      if (systemCode(error) === undefined) throw error;
    } finally {
      await folders.leave();
    }
  }
  if (loosened.length > 0) await directory.catalog.update((draft) => (draft.loosened = []));
}

interface Level {
  name: string;
  path: string;
  pin: RawFolder;
  relock?: () => Promise<void>;
}

/**
 * The folders down to the one that is worked in, each reached from the one above. In the workspace, the owner has `bits`
 * on each until it is left, so this gets into folders that a `Cursor` cannot.
 */
export class FolderStack {
  private readonly levels: Level[] = [];

  constructor(
    private readonly directory: SnapshotDirectory,
    private readonly bits: number,
  ) {}

  async enter(path: string): Promise<RawFolder> {
    const last = this.levels.at(-1);
    if (last?.path === path) return last.pin;
    const base = baseOf(path);
    const wanted = [base, ...path.slice(base.length).split("/").filter(Boolean)];
    const parted = this.levels.findIndex(({ name }, at) => name !== wanted[at]);
    if (parted >= 0) await this.leave(parted);
    let level =
      this.levels.at(-1) ??
      (await this.descend(base, base, PinnedFolder.openRaw(resolve(base || this.directory.root))));
    for (const name of wanted.slice(this.levels.length))
      level = await this.descend(name, childPath(level.path, name), level.pin.child(name));
    return level.pin;
  }

  /** The folder at which `enter(path)` has just failed. */
  nextTowards(path: string): string {
    const [base, depth] = [baseOf(path), this.levels.length];
    return base + path.slice(base.length).split("/").slice(0, depth).join("/");
  }

  /** Leaves all but the outermost `depth` folders. */
  async leave(depth = 0): Promise<void> {
    for (let level; this.levels.length > depth && (level = this.levels.pop());)
      try {
        await level.relock?.();
      } finally {
        level.pin.close();
      }
  }

  private async descend(name: string, path: string, pin: RawFolder): Promise<Level> {
    const level: Level = { name, path, pin };
    this.levels.push(level);
    if (baseOf(path) === "") level.relock = await loosen(this.directory, pin, path, this.bits);
    return level;
  }
}
