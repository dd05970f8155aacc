// Unseen is not deleted. Nothing is removed at one end until the other has proven that it has no such entry.
import { readdirSync, type Stats } from "node:fs";
import { isWithin } from "@tool-host/core";
import { PinnedFolder } from "@tool-host/system";
import { targetInside } from "./links.ts";
import type { Mounts } from "./mounts.ts";
import { isPlain, nameOf, parentOf } from "./names.ts";
import type { Selection } from "./selection.ts";
import type { Tree } from "./tree.ts";

/** Why an entry is left alone. */
export const UNSEEN = {
  policy: "policy denies it, or would ask the owner",
  ignored: "it is ignored",
  excluded: "it is excluded",
  unmounted: "its disk is not mounted",
  link: "it is a link that leads out of the folder",
  special: "it is a FIFO, a socket or a device",
  name: "its name cannot be stored",
  there: "it has just changed",
};

const NOTHING: ReadonlySet<string> = new Set();

/** It remembers what it has looked at, so make one for each scan. */
export class Absences {
  private readonly folders = new Map<string, ReadonlySet<string> | string>();

  constructor(
    private readonly tree: Tree,
    private readonly selection: Selection,
    private readonly mounts: Mounts,
    private readonly mayRead: (real: string) => boolean,
  ) {}

  /** Undefined if nothing is at `path`. Where policy hides the path, the answer does not depend on the disk. */
  doubtAbout(path: string, isFolder: boolean): string | undefined {
    const found = this.attempt(path, () => this.find(path, isFolder));
    return typeof found === "object" ? UNSEEN.there : found;
  }

  private find(path: string, isFolder: boolean): Stats | string | undefined {
    const [{ tree }, names] = [this, this.namesIn(parentOf(path))];
    if (typeof names === "string") return names;
    const { real } = tree.locate(path);
    if (!isPlain(nameOf(path)) || !isWithin(tree.top.real, real)) return UNSEEN.name;
    if (!this.mayRead(real)) return UNSEEN.policy;
    if (this.selection.excludes(path, isFolder)) return UNSEEN.excluded;
    if (this.selection.leavesOut(path, isFolder)) return UNSEEN.ignored;
    // Some disks would also find a name in another case.
    const stats = names.has(nameOf(path)) ? tree.look(path) : undefined;
    return this.mounts.isAway(path, stats) ? UNSEEN.unmounted : stats;
  }

  private namesIn(path: string): ReadonlySet<string> | string {
    const names = this.folders.get(path) ?? this.attempt(path, () => this.list(path));
    this.folders.set(path, names);
    return names;
  }

  private list(path: string): ReadonlySet<string> | string {
    if (path !== "") {
      const found = this.find(path, true);
      if (typeof found === "string") return found;
      if (!found || found.isFile()) return NOTHING;
      // A folder may have been moved to another disk, with a link left in its place.
      if (found.isSymbolicLink()) return targetInside(this.tree, path) === undefined ? UNSEEN.link : NOTHING;
      if (!found.isDirectory()) return UNSEEN.special;
    }
    return PinnedFolder.open(this.tree.locate(path).real).use(
      (folder) => new Set(readdirSync(folder.at("."))),
    );
  }

  private attempt<T>(path: string, work: () => T): T | string {
    try {
      return work();
    } catch (error) {
      return this.tree.errorAt(path, error).message;
    }
  }
}
