import { closeSync, lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isWithin, look } from "@tool-host/core";
import { orUndefined, systemCode } from "@tool-host/protocol";
import { foldersToPin, isMask, type Layer, stack } from "./layers.ts";
import { type Bind, CLOSED_FILE, EMPTY_FOLDER, type MountNamespace, TOP } from "./mount-namespace.ts";

/** What lacks its mount: a mask, or a folder that leads to one and so must keep its name. */
export type Gap = Layer | { path: string; access: "pin"; volatile?: undefined };

const isBelow = (folder: string, path: string) => folder !== path && isWithin(folder, path);

/** The mounts that protect files in one view: which it needs, which are missing, and how to make them. */
export class Masks {
  /** The folders that were pinned later: through which mount, and which folder had the name. */
  private readonly pins = new Map<string, { through: string; ino: number | undefined }>();

  constructor(
    private readonly space: MountNamespace,
    private layers: Layer[],
  ) {}

  add(masks: readonly Layer[]): void {
    this.layers = stack([...this.layers, ...masks]);
  }

  secrets(): string[] {
    return this.layers.flatMap(({ path, access, volatile }) =>
      access === "hidden" && !volatile ? path : [],
    );
  }

  wanted(): Gap[] {
    const { layers } = this;
    const pins = layers
      .filter(({ access }) => access === "write")
      .flatMap((each) => foldersToPin(layers, each));
    return [...pins.map((path): Gap => ({ path, access: "pin" })), ...layers.filter(isMask)];
  }

  /** Those of `wanted` that exist and are bare. */
  gaps(): Gap[] {
    const { space } = this;
    const mounts = space.mounts();
    const mounted = new Set(mounts.map(({ path }) => path));
    const readOnly = new Set(mounts.filter((each) => each.readOnly).map(({ path }) => path));
    return this.wanted().filter((gap) => {
      const { path } = gap;
      let inside;
      try {
        inside = lstatSync(space.at(TOP + path));
      } catch (error) {
        // A folder that is closed now can be opened again.
        return !["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "") && !mounted.has(path);
      }
      if (gap.access === "pin") {
        const pin = this.pins.get(path);
        const isPinned = mounted.has(path) || (pin?.ino === inside.ino && mounted.has(pin.through));
        return inside.isDirectory() && !isPinned;
      }
      if (gap.link !== undefined && !inside.isDirectory())
        return !mounted.has(path) || !inside.isSymbolicLink();
      const real = look(path);
      const isShown = inside.ino === real?.ino && inside.dev === real.dev;
      return !readOnly.has(path) || (gap.access === "hidden" && isShown);
    });
  }

  /** Only `gaps` tells what it achieved. */
  async mount(gaps: readonly Gap[]): Promise<void> {
    const held: number[] = [];
    const hold = (path: string) => held[held.push(this.space.hold(path)) - 1] ?? -1;
    try {
      // A mask on a folder covers those in it, which therefore wait for the next call.
      const folders = gaps.filter((gap) => gap.access !== "pin" && gap.folder);
      const outermost = gaps.filter((gap) => !folders.some((each) => isBelow(each.path, gap.path)));
      await this.space.bind(outermost.flatMap((gap) => orUndefined(() => this.bindsFor(gap, hold)) ?? []));
    } finally {
      for (const fd of held) closeSync(fd);
    }
  }

  private bindsFor(gap: Gap, hold: (path: string) => number): Bind[] {
    const { space } = this;
    const { path } = gap;
    const stats = lstatSync(space.at(TOP + path));
    if (gap.access === "pin") {
      // A folder's name is held by any mount on it. This one lies under the sandbox's own /proc, where nothing sees it.
      const above = `/proc/${basename(space.unusedPath())}`;
      const through = `${above}/${basename(path)}`;
      mkdirSync(space.at(TOP + above));
      this.pins.set(path, { through, ino: stats.ino });
      return [
        [hold(dirname(path)), TOP + above],
        [EMPTY_FOLDER, TOP + through],
      ];
    }
    // A link can be read through, whatever is mounted on it.
    if (stats.isSymbolicLink()) return [];
    const target = hold(TOP + path);
    if (gap.access === "hidden") return [[stats.isDirectory() ? EMPTY_FOLDER : CLOSED_FILE, target]];
    if (gap.link === undefined || !stats.isFile()) return [[hold(path), target]];
    const link = space.unusedPath();
    symlinkSync(gap.link, space.at(link));
    return [[hold(link), target]];
  }
}
