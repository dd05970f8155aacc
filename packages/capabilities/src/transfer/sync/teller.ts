import { look } from "@tool-host/core";
import type { Pacer } from "@tool-host/system";
import type { Absences } from "../absences.ts";
import { pathIn } from "../names.ts";
import type { Tree } from "../tree.ts";
import {
  ABSENT,
  HOLDS_HIDDEN,
  isFolder,
  isUnseen,
  type State,
  type States,
  statesIn,
  unseenState,
} from "./states.ts";
import type { Note } from "./wire.ts";

/** How many notes are made between two looks at the clock. */
const STEPS = 64;

/** Brings what the agent has been `told` up to what a scan has read, with a note of each difference. */
export class Teller {
  constructor(
    private readonly told: States,
    private readonly tree: Tree,
    private readonly absences: Absences,
    private readonly notes: Note[],
    private readonly pace: Pacer,
  ) {}

  /** `folders` has the text of each that was read whole, and `singles` the state of other entries, if they were found. */
  async tellAll(
    folders: ReadonlyMap<string, string>,
    singles: ReadonlyMap<string, State | undefined>,
    doubted: readonly string[],
  ): Promise<void> {
    for (const [folder, text] of folders) {
      if (this.told.textOf(folder) === text) continue;
      const now = new Map(statesIn(text));
      await this.tellMissingIn(folder, now);
      for (const [name, state] of now) await this.tell(pathIn(folder, name), state);
      // One text takes a third of the memory.
      if (this.told.inside(folder).size === now.size) this.told.setText(folder, text);
    }
    for (const [path, state] of singles)
      await (state === undefined ? this.tellMissing(path) : this.tell(path, state));
    for (const folder of doubted) if (!folders.has(folder)) await this.tellMissingIn(folder);
  }

  private async tell(path: string, state: State): Promise<void> {
    if (this.told.get(path) === state) return;
    this.told.set(path, state);
    if (this.notes.push(["seen", path, state]) % STEPS === 0) await this.pace();
    if (!isFolder(state)) await this.tellMissingIn(path);
  }

  /** It is absent only if that can be proven. */
  private async tellMissing(path: string): Promise<void> {
    const before = this.told.get(path);
    if (before === ABSENT) return;
    const wasFolder =
      isFolder(before) || (isUnseen(before) && look(this.tree.locate(path).real)?.isFile() !== true);
    const doubt = before === HOLDS_HIDDEN ? undefined : this.absences.doubtAbout(path, wasFolder);
    await this.tell(path, doubt === undefined ? ABSENT : unseenState(doubt));
  }

  private async tellMissingIn(folder: string, found?: ReadonlyMap<string, State>): Promise<void> {
    const missing = [...this.told.inside(folder).keys()].filter((name) => !found?.has(name));
    for (const name of missing) await this.tellMissing(pathIn(folder, name));
  }
}
