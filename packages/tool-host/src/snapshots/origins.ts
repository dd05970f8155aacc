import type { Snapshot } from "./store/catalog.ts";
import type { Objects } from "./store/objects.ts";
import { type Entry, readTree, topEntry } from "./store/tree.ts";

/**
 * Where a file is from that a snapshot never saw, though it is older. `moved-in`: the very file existed elsewhere then.
 * `old`: only its times say so, as they do after a move between two disks, but also after a mere copy.
 */
export type Origin = "moved-in" | "old";

/** A disk's clock ticks seldom, so a new file's times can be this many microseconds early. */
const TICK = 20_000;

/** Elsewhere a new file can have an early birth time: macOS lowers it with the mtime, and Windows hands it on by name. */
const IS_BIRTH_SURE = process.platform === "linux";

/** Tells which files came into the workspace from outside since a snapshot. Each may be the only copy. */
export class Origins {
  private readonly taken: number;
  private inodes: Promise<Set<number>> | undefined;

  constructor(
    private readonly objects: Objects,
    private readonly snapshot: Snapshot,
  ) {
    this.taken = Date.parse(snapshot.time) * 1000 - TICK;
  }

  /** `before` is what the snapshot has at that path, and `touchedAt` the latest ctime of `now` and the folders around it. */
  async of(
    before: Entry | undefined,
    now: Entry | undefined,
    touchedAt: number,
  ): Promise<Origin | undefined> {
    // A move sets a ctime. Without that sign, early times only mean that the disk's clock is behind.
    if (!now || now.kind === "folder" || touchedAt < this.taken) return undefined;
    const wasBornEarlier = now.born > 0 && now.born < this.taken;
    if (!wasBornEarlier && now.mtime >= this.taken) return undefined;
    if (before?.hash === now.hash || (before?.inode === now.inode && before.born === now.born))
      return undefined;
    // The inodes of an import are another disk's.
    if (!wasBornEarlier || this.snapshot.importedAt !== undefined) return "old";
    if ((await (this.inodes ??= this.listInodes())).has(now.inode)) return undefined;
    // Some disks number their inodes anew at each mount.
    const mayBeSame = before?.kind === now.kind && (before.born === now.born || before.born === 0);
    return IS_BIRTH_SURE && !mayBeSame ? "moved-in" : "old";
  }

  private async listInodes(folder = topEntry(this.snapshot.top), into = new Set<number>()) {
    for (const entry of readTree(this.objects, folder)) {
      if (entry.kind === "folder") await this.listInodes(entry, into);
      else into.add(entry.inode);
      await this.objects.breathe();
    }
    return into;
  }
}
