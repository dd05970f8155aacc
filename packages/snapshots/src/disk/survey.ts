import { createHash } from "node:crypto";
import { lstatSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { systemCode } from "@tool-host/protocol";
import { isAscii, nativePath } from "@tool-host/system";
import type { Objects } from "../store/objects.ts";
import { earlierIn, type Entry } from "../store/tree.ts";
import { listFolder } from "./folders.ts";
import { type Bounds, type ByMaker, byMaker, type Load, makerOf, MAKERS } from "./limits.ts";
import { childPath } from "./names.ts";
import { isSettled } from "./reading.ts";
import type { Watcher } from "./watcher.ts";

/** A folder and all that is below it, as far as names and stats tell. */
export interface Outline {
  inode: number;
  /** Any later change below the folder changes this. 0 if that is not sure. */
  stamp: number;
  files: number;
  loads: ByMaker<Load>;
  excluded: number;
}

const FIELDS = 5;
/** How many entries are looked at between two chances for the host's other work. */
const BATCH = 64;

/**
 * A quick look over the workspace, which tells the budget what there is and lets a snapshot pass over each folder in
 * which nothing has changed. It reads no content, so it goes by ordinary paths.
 */
export class Survey {
  /** By path, for each folder that has a stamp. */
  readonly outlines = new Map<string, Outline>();
  /** How many files there are of each size. */
  readonly sizes = byMaker(() => new Map<number, number>());

  private readonly began = Date.now();

  constructor(
    private readonly objects: Objects,
    private readonly bounds: Bounds,
    private readonly watcher: Watcher | undefined,
    private readonly isVisitOpen = false,
  ) {}

  /** `old` is the folder in the earlier snapshot, which tells who made each file. */
  async folder(real: string, path: string, own: Stats, old?: Entry): Promise<Outline> {
    const loads = byMaker(() => ({ bytes: 0, largest: 0 }));
    const outline: Outline = { inode: own.ino, stamp: 0, files: 0, loads, excluded: 0 };
    const earlier = old && earlierIn(this.objects, old);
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
      if (at % (BATCH * FIELDS) === FIELDS) await this.objects.breathe();
      try {
        const [inner, child] = [prefix + name, childPath(path, name)];
        const stats = lstatSync(isPlain && isAscii(name) ? inner : Buffer.from(inner, "latin1"));
        const omission = this.bounds(child, inner, stats);
        if (omission === "excluded" || omission === "special") {
          outline.excluded++;
          facts[at] = omission === "excluded" ? -1 : -2;
        } else if (omission) isSure = false;
        else if (stats.isDirectory()) {
          const below = await this.folder(inner, child, stats, earlier?.(name));
          isSure &&= (facts[at] = below.stamp) !== 0;
          add(outline, below);
        } else {
          note(facts, at, stats);
          isSure &&= isSettled(stats, this.began);
          if (stats.isFile()) this.count(outline, stats.size, makerOf(earlier?.(name), this.isVisitOpen));
        }
      } catch (error) {
        unsure(error);
      }
      at += FIELDS;
    }
    if (!isSure) return outline;
    outline.stamp = createHash("sha256")
      .update(facts)
      .update(names.join("/"), "latin1")
      .digest()
      .readUIntBE(0, 6);
    this.outlines.set(path, outline);
    return outline;
  }

  private count(outline: Outline, size: number, maker: Entry["maker"]): void {
    const [load, sizes] = [outline.loads[maker], this.sizes[maker]];
    outline.files++;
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

function add(outline: Outline, below: Outline): void {
  outline.files += below.files;
  outline.excluded += below.excluded;
  for (const maker of MAKERS) {
    const [load, { bytes, largest }] = [outline.loads[maker], below.loads[maker]];
    load.bytes += bytes;
    load.largest = Math.max(load.largest, largest);
  }
}
