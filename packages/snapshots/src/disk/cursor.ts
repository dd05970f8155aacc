import { resolve } from "node:path";
import type { SnapshotDirectory } from "../store/catalog.ts";
import { loosen } from "./loosen.ts";
import { baseOf, childPath } from "./names.ts";
import { Pin } from "./pin.ts";

interface Level {
  name: string;
  path: string;
  pin: Pin;
  relock?: () => Promise<void>;
}

/** The folders down to the one that is worked in. In the workspace, the owner has `bits` on each until it is left. */
export class Cursor {
  private readonly levels: Level[] = [];

  constructor(
    private readonly directory: SnapshotDirectory,
    private readonly bits: number,
  ) {}

  async enter(path: string): Promise<Pin> {
    const last = this.levels.at(-1);
    if (last?.path === path) return last.pin;
    const base = baseOf(path);
    const wanted = [base, ...path.slice(base.length).split("/").filter(Boolean)];
    const parted = this.levels.findIndex(({ name }, at) => name !== wanted[at]);
    if (parted >= 0) await this.leave(parted);
    let level =
      this.levels.at(-1) ?? (await this.descend(base, base, Pin.root(resolve(base || this.directory.root))));
    for (const name of wanted.slice(this.levels.length))
      level = await this.descend(name, childPath(level.path, name), level.pin.folder(name));
    return level.pin;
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

  private async descend(name: string, path: string, pin: Pin): Promise<Level> {
    const level: Level = { name, path, pin };
    this.levels.push(level);
    if (baseOf(path) === "") level.relock = await loosen(this.directory, pin, path, this.bits);
    return level;
  }
}
