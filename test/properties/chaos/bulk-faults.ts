import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { writeFiles } from "../../rig/scratch.ts";
import type { Dice } from "./dice.ts";
import type { Workload } from "./workload.ts";

const MiB = 2 ** 20;
/** Well past the size at which a call moves to a socket of its own. */
const FILE_BYTES = 40 * MiB;
const LATEST_HIT_BYTES = 6 * MiB;
const KINDS = ["cut", "stall", "blackhole"];

/** Copies one large file, and harms the bulk socket that carries it. */
export class BulkFaults {
  /** The faults that hit only a bulk socket, by kind, and how many of them the call channel outlived. */
  readonly met = { cut: 0, stall: 0, blackhole: 0, outlived: 0 };
  private readonly bytes: Buffer;

  constructor(
    private readonly legs,
    private readonly work: Workload,
    /** The agent's workspace holds both ends of the copy, since the snapshots of the host's would keep each one. */
    private readonly dir: string,
    private readonly dice: Dice,
  ) {
    this.bytes = dice.bytes(FILE_BYTES);
    writeFiles(dir, { source: this.bytes });
  }

  /** False if the copy ended before it had a socket to hit. */
  async strike(heldMs: number): Promise<boolean> {
    const { agent, host } = this.legs;
    const picked = KINDS[this.dice.below(KINDS.length)];
    const kind = KINDS.find((each) => this.met[each] === 0) ?? picked;
    const [isUpload, isAlone] = [this.dice.below(2) === 0, this.dice.below(4) > 0];
    const leg = this.dice.below(2) === 0 && agent.live.length > 0 ? agent : host;
    const afterBytes = 8192 + this.dice.below(LATEST_HIT_BYTES);
    let beside;
    let stalled;
    leg.onTraffic = (passage) => {
      if (!passage.isBulk || passage.bytesCarried < afterBytes) return;
      leg.onTraffic = undefined;
      beside = leg.live.filter((each) => each.isChannel);
      const release = leg[kind](isAlone ? [passage] : undefined);
      if (release) stalled = sleep(heldMs).then(release);
    };

    const [source, copy] = ["source", "copy"].map((name) => join(this.dir, name));
    await this.work.copy(
      isUpload
        ? { direction: "upload", localPath: source, remotePath: copy }
        : { direction: "download", localPath: copy, remotePath: source },
    );
    leg.onTraffic = undefined;
    expect(readFileSync(copy).equals(this.bytes)).toBe(true);
    rmSync(copy);
    if (beside && isAlone) {
      this.met[kind]++;
      if (beside.some((channel) => channel.isLive)) this.met.outlived++;
    }
    await stalled;
    return beside !== undefined;
  }
}
