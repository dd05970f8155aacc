import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { hubMetric } from "../../rig/hub-metric.ts";
import type { Dice } from "./dice.ts";

/** A kill costs a start of the hub, so it is the rarest. */
const WEIGHTS = { cut: 14, stall: 10, blackhole: 8, freeze: 2, kill: 1 };
const ROUTES = { handedOver: 2, bare: 1, framed: 1 };
/** Three silent beats end a link, so some stalls are ridden out and some are not. */
const LONGEST_STALL_BEATS = 5;
const LONGEST_PAUSE_MS = 100;

const zeros = (keys: object) => Object.fromEntries(Object.keys(keys).map((key) => [key, 0]));

/** Does harm to a `faultyPair` whose hub serves metrics, and counts it. */
export class Faults {
  readonly counts = zeros(WEIGHTS);
  /** The faults that met an open link, by the route that it was seen to take. */
  readonly met = zeros(ROUTES);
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
      const [side, heldMs] = [this.dice.below(2), this.dice.below(LONGEST_STALL_BEATS * this.heartbeatMs)];
      await sleep(this.dice.below(LONGEST_PAUSE_MS));
      const leg = await this.liveLeg(side);
      await this.noteRoutes();
      this.reroute();
      if (kind === "stall") stalls.push(sleep(heldMs).then(leg.stall()));
      else if (kind === "freeze") await this.freezeHub(heldMs);
      else if (kind === "kill") await this.paired.killHub().then(() => this.paired.startHub());
      else leg[kind]();
      this.counts[kind]++;
      this.total++;
    }
    await Promise.all(stalls);
  }

  /** A link that is handed over has only the host's leg. */
  private async liveLeg(side: number) {
    const { agent, host } = this.paired.legs;
    if (side === 0 && agent.live.length > 0) return agent;
    await expect.poll(() => host.live.length, { interval: 5 }).toBeGreaterThan(0);
    return host;
  }

  private async noteRoutes() {
    const { agent } = this.paired.legs;
    if (agent.live.some(({ isBare }) => isBare)) this.met.bare++;
    if (agent.live.some(({ isBare, opening }) => !isBare && opening.includes("dial"))) this.met.framed++;
    if ((await hubMetric(this.paired.runningHub(), "relays_handed_over")) > 0) this.met.handedOver++;
  }

  /** For the link that follows this fault. A route that no fault has met yet comes first. */
  private reroute() {
    const picked = this.dice.pick(ROUTES);
    this.paired.route(Object.keys(ROUTES).find((route) => this.met[route] === 0) ?? picked);
  }

  private async freezeHub(ms: number) {
    const { child } = this.paired.runningHub();
    child.kill("SIGSTOP");
    await sleep(ms);
    child.kill("SIGCONT");
  }
}
