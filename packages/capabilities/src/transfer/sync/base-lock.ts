import { hash } from "node:crypto";
import { join } from "node:path";
import { type LocalServer, makePrivateFolder, serveLocal } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { Base, type Pair } from "./base.ts";
import type { SyncInput } from "./inputs.ts";

/** Gives one sync its base, and keeps every other from it, also while a watch waits for a lost link. */
export class BaseLock {
  private held: { file: string; base: Base; lock?: LocalServer } | undefined;

  constructor(
    private readonly agentFolder: string,
    private readonly pair: Pair,
    private readonly input: Pick<SyncInput, "dryRun" | "reset" | "forgetIgnored">,
  ) {}

  get isHeld(): boolean {
    return this.held !== undefined;
  }

  /** `remote` is what the host's session calls its folder. */
  async baseFor(remote: string): Promise<Base> {
    const [pair, { dryRun, reset, forgetIgnored }] = [this.pair, this.input];
    const name = hash("sha256", JSON.stringify([pair.local, pair.target, remote])).slice(0, 16);
    const file = join(makePrivateFolder(join(this.agentFolder, "sync")), name);
    if (this.held?.file === file) return this.held.base;
    await this.close();
    const base = () => Base.open(`${file}.jsonl`, pair, dryRun);
    const lock = dryRun ? undefined : await serveLocal(`${file}.sock`, () => undefined);
    if (!dryRun && !lock)
      throw new ToolHostError(
        "WorkspaceBusy",
        "Another sync of these two folders is running. Stop it, or leave them to it.",
      );
    try {
      this.held = { file, lock, base: reset ? base().emptied() : base() };
      if (forgetIgnored) this.held.base.forgetIgnored();
      return this.held.base;
    } catch (error) {
      await lock?.close();
      throw error;
    }
  }

  /** From now on nothing counts as agreed. */
  forget(): void {
    if (this.held) this.held.base = this.held.base.emptied();
  }

  async close(): Promise<void> {
    const { held } = this;
    this.held = undefined;
    await held?.lock?.close();
  }
}
