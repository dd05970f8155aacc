import { createHash } from "node:crypto";
import { lstatSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { systemCode } from "@tool-host/protocol";
import { isAscii, isSettled, nativePath, type Watcher } from "@tool-host/system";
import type { Objects } from "../store/objects.ts";
import { type TreeEntry, treeLookup } from "../store/tree.ts";
import type { SeenFile } from "./entries.ts";
import { listFolder } from "./folders.ts";
import {
  type BudgetRule,
  type ByMaker,
  byMaker,
  type FileSizes,
  MAKERS,
  type OmissionCheck,
} from "./limits.ts";
import { childPath } from "./names.ts";

/** A folder and all that is below it, as far as names and stats tell. */
export interface FolderSummary {
  inode: number;
  /** Any later change below the folder changes this. 0 if that is not sure. */
  stamp: number;
  files: number;
  loads: ByMaker<FileSizes>;
  excluded: number;
}

const FIELDS = 5;
/** A folder with this many entries is not looked at a second time when one of them has changed. */
const MANY_ENTRIES = 256;

/** A folder's names in order, with the stats of its files. */
export class Listing {
  constructor(
    readonly inode: number,
    readonly names: string[],
    private readonly facts: Float64Array,
  ) {}

  /** Its mode is not a file's unless the entry is one that a snapshot goes into. */
  seen(index: number): SeenFile {
    const fact = (field: number) => this.facts[(index + 1) * FIELDS + field] ?? 0;
    return { mode: fact(0), ino: fact(1), size: fact(2), mtimeMs: fact(3), ctimeMs: fact(4) };
  }
}
/** How many entries are looked at between two chances for the host's other work. */
const BATCH = 64;

/**
 * A quick look over the workspace, which tells the budget what there is and lets a snapshot pass over each folder in
 * which nothing has changed. It reads no content, so it goes by ordinary paths.
 */
export class Prescan {
  /** By path, for each folder that has a stamp. */
  readonly summaries = new Map<string, FolderSummary>();
  /** How many files there are of each size. */
  readonly sizes = byMaker(() => new Map<number, number>());

  /** By path, for the large folders. */
  readonly listings = new Map<string, Listing>();

  constructor(
    private readonly objects: Objects,
    private readonly omissionAt: OmissionCheck,
    private readonly watcher: Watcher | undefined,
    /** When the look begins, by the disk's times at their earliest. */
    private readonly began: number,
    private readonly budgetOf: BudgetRule = () => "owner",
  ) {}

  /** `old` is the folder in the earlier snapshot, which tells who made each file. */
  async folder(real: string, path: string, own: Stats, old?: TreeEntry): Promise<FolderSummary> {
    const loads = byMaker(() => ({ bytes: 0, largest: 0 }));
    const summary: FolderSummary = { inode: own.ino, stamp: 0, files: 0, loads, excluded: 0 };
    const previous = old && treeLookup(this.objects, old);
    const [prefix, isPlain] = [real.endsWith(sep) ? real : real + sep, isAscii(real)];
    let isSure = true;
    const unsure = (error: unknown) => {
      if (systemCode(error) === undefined) throw error;
      isSure = false;
      return [];
    };
    this.watcher?.watch(path, real, own);
    const names = await listFolder(nativePath(real), own).catch(unsure);
    const facts = new Float64Array((names.length + 1) * FIELDS);
    note(facts, 0, own);
    let at = FIELDS;
    for (const name of names) {
      if (at % (BATCH * FIELDS) === FIELDS) await this.objects.pace();
      try {
        const [inner, child] = [prefix + name, childPath(path, name)];
        const stats = lstatSync(isPlain && isAscii(name) ? inner : Buffer.from(inner, "latin1"));
        const omission = this.omissionAt(child, inner, stats);
        if (omission === "excluded" || omission === "special") {
          summary.excluded++;
          facts[at] = omission === "excluded" ? -1 : -2;
        } else if (omission) isSure = false;
        else if (stats.isDirectory()) {
          const below = await this.folder(inner, child, stats, previous?.(name));
          isSure &&= (facts[at] = below.stamp) !== 0;
          add(summary, below);
        } else {
          note(facts, at, stats);
          isSure &&= isSettled(stats, this.began);
          if (stats.isFile()) this.count(summary, stats.size, this.budgetOf(previous?.(name), stats));
        }
      } catch (error) {
        unsure(error);
      }
      at += FIELDS;
    }
    if (names.length >= MANY_ENTRIES) this.listings.set(path, new Listing(own.ino, names, facts));
    if (!isSure) return summary;
    const digest = createHash("sha256").update(facts).update(names.join("/"), "latin1").digest();
    summary.stamp = digest.readUIntBE(0, 6);
    this.summaries.set(path, summary);
    return summary;
  }

  private count(summary: FolderSummary, size: number, maker: TreeEntry["maker"]): void {
    const [load, sizes] = [summary.loads[maker], this.sizes[maker]];
    summary.files++;
    load.bytes += size;
    load.largest = Math.max(load.largest, size);
    sizes.set(size, (sizes.get(size) ?? 0) + 1);
  }
}

function note(facts: Float64Array, at: number, { ino, size, mtimeMs, ctimeMs, mode }: Stats): void {
  facts[at] = mode;
  facts[at + 1] = ino;
  facts[at + 2] = size;
  facts[at + 3] = mtimeMs;
  facts[at + 4] = ctimeMs;
}

function add(summary: FolderSummary, below: FolderSummary): void {
  summary.files += below.files;
  summary.excluded += below.excluded;
  for (const maker of MAKERS) {
    const [load, { bytes, largest }] = [summary.loads[maker], below.loads[maker]];
    load.bytes += bytes;
    load.largest = Math.max(load.largest, largest);
  }
}
