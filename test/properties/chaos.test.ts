import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { faultyPair } from "../rig/faulty-pair.ts";
import { BulkFaults } from "./chaos/bulk-faults.ts";
import { CommandKills } from "./chaos/command-kills.ts";
import { Dice } from "./chaos/dice.ts";
import { Faults } from "./chaos/faults.ts";
import { numbers, Workload } from "./chaos/workload.ts";

function wholeNumber(name: string, usual: number) {
  const value = Number(process.env[name] ?? usual);
  if (Number.isInteger(value) && value > 0) return value;
  throw new Error(`${name} must be a whole number above 0.`);
}

// `npm run chaos` has the machine to itself. The short round shares it, and so has a slower heartbeat.
const isFull = import.meta.env.MODE === "chaos";
const [SEED, FAULTS] = [wholeNumber("CHAOS_SEED", 1), wholeNumber("CHAOS_FAULTS", isFull ? 1000 : 12)];
/** A short round goes on for this long at most, until every path has been taken. */
const SPARE_FAULTS = 40;
const HEARTBEAT_MS = isFull ? 100 : 400;

test(
  `nothing is lost or doubled through ${FAULTS} faults of seed ${SEED}`,
  { timeout: 120_000 + FAULTS * 2_000 },
  async () => {
    const paired = await faultyPair({
      mode: "full",
      metrics: true,
      config: { heartbeatSeconds: String(HEARTBEAT_MS / 1000) },
    });
    paired.route("handedOver");
    const talk = await paired.connect();
    const work = new Workload(talk, paired.dir, new Dice(`trees ${SEED}`));
    const bulk = new BulkFaults(paired.legs, work, talk.localDir, new Dice(`bulk ${SEED}`));
    const kills = await CommandKills.open(paired, new Dice(`kills ${SEED}`));
    const faults = new Faults(paired, bulk, kills, new Dice(`faults ${SEED}`), HEARTBEAT_MS);
    const began = performance.now();

    const untaken = () =>
      Object.entries({ ...faults.met, ...bulk.met, ...kills.met, ...work.rounds }).filter(
        ([, count]) => count === 0,
      );

    await work.during(async () => {
      while (faults.total < FAULTS + (untaken().length > 0 ? SPARE_FAULTS : 0)) {
        await work.progress();
        await faults.burst(Math.max(1, FAULTS - faults.total));
      }
    });

    expect(readFileSync(join(paired.dir, "lines"), "utf8")).toBe(numbers(work.lines));
    const printed = Number(readFileSync(join(paired.dir, "printed"), "utf8"));
    expect(work.output).toBe(numbers(printed));
    expect(Math.max(...Object.values(work.resumed))).toBeGreaterThan(0);
    expect(untaken()).toEqual([]);
    // Each side has kept an index of hashes, which the still tree must not have fooled.
    for (const home of [paired.routedHome, paired.host.home])
      await expect.poll(() => readdirSync(join(home, "cache")).join()).toMatch(/hashes-/);
    await kills.checkLeftovers();

    const list = (counts) =>
      Object.entries(counts)
        .sort()
        .map(([name, count]) => `${name} ${count}`)
        .join(", ");
    const summary = `
Seed     ${SEED}
Faults   ${faults.total}: ${list(faults.counts)}
Links    that a fault met: ${list(faults.met)}
Bulk     sockets hit alone: ${list(bulk.met)}
Resumed  open calls, by job: ${list(work.resumed)}
Refused  ${work.refused} calls, unsent, while the link was down
Lines    ${work.lines}, each exactly once
Output   ${printed} lines, without a gap
Trees    ${work.trees} copies, all identical. Rounds: ${list(work.rounds)}
Time     ${Math.round((performance.now() - began) / 1000)} s
`;
    if (isFull) process.stdout.write(summary);
  },
);
