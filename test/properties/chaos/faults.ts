import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { hubMetric } from "../../rig/hub-metric.ts";
import type { BulkFaults } from "./bulk-faults.ts";
import type { CommandKills } from "./command-kills.ts";
import type { Dice } from "./dice.ts";

/** The last four each cost a large copy or the start of a process, so they are the rarest. */
const WEIGHTS = {
  cut: 24,
  stall: 16,
  blackhole: 12,
  freeze: 2,
  bulk: 4,
  killHub: 1,
  killResident: 2,
  killClient: 2,
};
const ROUTES = { handedOver: 2, bare: 1, framed: 1 };
/** Three silent beats end a link, so some stalls are ridden out and some are not. */
const LONGEST_STALL_BEATS = 5;
const LONGEST_PAUSE_MS = 100;
const MAX_MISSES = 20;

const zeros = (keys: object) => Object.fromEntries(Object.keys(keys).map((key) => [key, 0]));

/** Does harm to a `faultyPair` whose hub serves metrics, and counts it. */
export class Faults {
  readonly counts = zeros(WEIGHTS);
  /** The faults that met an open link, by the route that it was seen to take. */
  readonly met = zeros(ROUTES);
  total = 0;
  private missesInARow = 0;

  constructor(
    private readonly paired,
    private readonly bulk: BulkFaults,
    private readonly kills: CommandKills,
    private readonly dice: Dice,
    private readonly heartbeatMs: number,
  ) {}

  /** One to three faults, with no wait for a recovery between them. */
  async burst(atMost: number) {
    const stalls = [];
    for (let left = Math.min(atMost, 1 + this.dice.below(3)); left > 0; left--) {
      const picked = this.dice.pick(WEIGHTS);
      const kind = this.overdue() ?? picked;
      const [side, heldMs] = [this.dice.below(2), this.dice.below(LONGEST_STALL_BEATS * this.heartbeatMs)];
      await sleep(this.dice.below(LONGEST_PAUSE_MS));
      const leg = await this.liveLeg(side);
      await this.noteRoutes();
      this.reroute();
      if (kind === "stall") stalls.push(sleep(heldMs).then(leg.stall()));
      else if (kind === "freeze") await this.freezeHub(heldMs);
      else if (kind === "killHub") await this.paired.killHub().then(() => this.paired.startHub());
      else if (kind === "cut" || kind === "blackhole") leg[kind]();
      else if (!(await this.strike(kind, heldMs))) continue;
      this.counts[kind]++;
      this.total++;
    }
    await Promise.all(stalls);
  }

  /** Even the shortest round has one of each kind. */
  private overdue() {
    const isBulkDue = Object.values(this.bulk.met).includes(0);
    return Object.keys(WEIGHTS).find((kind) => this.counts[kind] === 0) ?? (isBulkDue ? "bulk" : undefined);
  }

  /** The faults that start their own victim, and count only if they meet it. */
  private async strike(kind: string, heldMs: number) {
    const isHit = await (kind === "bulk"
      ? this.bulk.strike(heldMs)
      : this.kills.strike(kind === "killClient" ? "client" : "resident"));
    this.missesInARow = isHit ? 0 : this.missesInARow + 1;
    expect(this.missesInARow, `${kind} faults that met nothing`).toBeLessThan(MAX_MISSES);
    return isHit;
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
    if (agent.live.some(({ isBare, isChannel }) => !isBare && isChannel)) this.met.framed++;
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
