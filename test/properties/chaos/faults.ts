import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import type { Dice } from "./dice.ts";

/** A kill costs a start of the hub, so it is the rarest. */
const WEIGHTS = { cut: 14, stall: 10, blackhole: 8, kill: 1 };
/** Three silent beats end a link, so some stalls are ridden out and some are not. */
const LONGEST_STALL_BEATS = 5;
const LONGEST_PAUSE_MS = 100;

/** Does harm to a `faultyPair`, and counts it. */
export class Faults {
  readonly counts = { cut: 0, stall: 0, blackhole: 0, kill: 0 };
  total = 0;

  constructor(
    private readonly paired,
    private readonly dice: Dice,
    private readonly heartbeatMs: number,
  ) {}

  /** One to three faults, with no wait for a recovery between them. */
  async burst(atMost: number) {
    const stalls = [];
    for (let left = Math.min(atMost, 1 + this.dice.below(3)); left > 0; left--) {
      // Even the shortest round has one of each kind.
      const kind = Object.keys(WEIGHTS)[this.total] ?? this.dice.pick(WEIGHTS);
      const leg = this.paired.legs[this.dice.pick({ agent: 1, host: 1 })];
      await sleep(this.dice.below(LONGEST_PAUSE_MS));
      await expect.poll(() => leg.live.length, { interval: 5 }).toBeGreaterThan(0);
      if (kind === "stall")
        stalls.push(sleep(this.dice.below(LONGEST_STALL_BEATS * this.heartbeatMs)).then(leg.stall()));
      else if (kind === "kill") await this.paired.killHub().then(this.paired.startHub);
      else leg[kind]();
      this.counts[kind]++;
      this.total++;
    }
    await Promise.all(stalls);
  }
}
