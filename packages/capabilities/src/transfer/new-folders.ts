import { chmodSync, mkdirSync, statSync, utimesSync } from "node:fs";
import type { Recorder } from "@tool-host/core";
import { systemCode } from "@tool-host/protocol";
import { type Pacer, PinnedFolder } from "@tool-host/system";
import { PERMISSIONS, trySetting } from "./attributes.ts";
import { parentOf } from "./names.ts";
import type { Tree } from "./tree.ts";
import type { Entry } from "./wire.ts";

/** A new folder gets this bit from a shared folder above it, and keeps it. */
const INHERITS_GROUP = 0o2000;

function setMode(folder: PinnedFolder, mode: number): void {
  const itself = folder.at(".");
  const had = statSync(itself).mode & 0o7777;
  const wanted = (mode & PERMISSIONS) | (had & INHERITS_GROUP);
  if (wanted !== had) trySetting(() => chmodSync(itself, wanted));
}

/** Makes a folder that can be filled. The umask is undone at once, because a second run would take it for one that was always here. */
export function makeFolder(parent: PinnedFolder, name: string, mode: number, onMade?: () => void): void {
  mkdirSync(parent.at(name), (mode & PERMISSIONS) | 0o700);
  onMade?.();
  if (((parent.look(name)?.mode ?? 0) & PERMISSIONS) === ((mode & PERMISSIONS) | 0o700)) return;
  parent.child(name).use((folder) => setMode(folder, mode | 0o700));
}

/** The folders that the destination lacks. Each is made when the first file needs it. */
export class NewFolders {
  private readonly missing: Map<string, Entry>;

  /** In `all`, each comes after its parent. */
  constructor(
    private readonly tree: Tree,
    private readonly all: readonly Entry[],
    private readonly recorder: Recorder,
  ) {
    this.missing = new Map(all.map((entry) => [entry[0], entry]));
  }

  /** Those that the entry at `path` still needs, outermost first. */
  missingAbove(path: string): Entry[] {
    const folders: Entry[] = [];
    for (let folder; path !== "" && (folder = this.missing.get((path = parentOf(path))));)
      folders.push(folder);
    return folders.reverse();
  }

  /** For one that has come into place by a rename. */
  arrived(path: string): void {
    this.missing.delete(path);
  }

  /** One that another program has made meanwhile will do. */
  make([path, , mode]: Entry): void {
    const { madeFolder } = this.recorder;
    try {
      const { folder, name } = this.tree.reach(path, { create: madeFolder });
      makeFolder(folder, name, mode, () => madeFolder(folder.pinnedPath(name)));
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw this.tree.errorAt(path, error);
    }
    this.missing.delete(path);
  }

  async makeRest(pace: Pacer): Promise<void> {
    for (const folder of this.missing.values()) {
      this.make(folder);
      await pace();
    }
  }

  /** Comes last, because writing into a folder changes its time, and its mode may forbid that. */
  async finish(pace: Pacer): Promise<void> {
    for (const [path, , mode, mtime] of this.all.toReversed()) {
      try {
        PinnedFolder.open(this.tree.locate(path).real).use((folder) => {
          trySetting(() => utimesSync(folder.at("."), new Date(), new Date(mtime)));
          setMode(folder, mode);
        });
      } catch (error) {
        throw this.tree.errorAt(path, error);
      }
      await pace();
    }
  }
}
