import { rmSync } from "node:fs";
import { join } from "node:path";
import { bootMark, StateFile, writeState } from "@tool-host/platform";
import * as z from "zod";

/** With `boot`, it holds only until the machine starts again: a shutdown stops the host just as its owner would. */
const FORMAT = {
  version: 1,
  schema: z.object({ boot: z.string().optional(), restart: z.boolean().optional() }),
};

/** Says that the host was stopped and did not die, so that no agent's call starts it. */
export class StopMark {
  private readonly file: StateFile<z.infer<typeof FORMAT.schema>>;

  constructor(folder: string) {
    this.file = new StateFile(join(folder, "stopped.json"), FORMAT, () => ({}));
  }

  get holds(): boolean {
    const mark = this.file.readStored();
    return mark !== undefined && !mark.restart && (mark.boot ?? bootMark()) === bootMark();
  }

  setForGood(): void {
    writeState(this.file.path, {}, FORMAT);
  }

  setUntilReboot(): void {
    if (!this.holds && !this.file.read().restart) writeState(this.file.path, { boot: bootMark() }, FORMAT);
  }

  /** The coming stop leaves no mark. */
  announceRestart(): void {
    writeState(this.file.path, { restart: true }, FORMAT);
  }

  clear(): void {
    rmSync(this.file.path, { force: true });
  }
}
