import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { faultyPair } from "../rig/faulty-pair.ts";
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
const HEARTBEAT_MS = isFull ? 100 : 400;

test(
  `nothing is lost or doubled through ${FAULTS} faults of seed ${SEED}`,
  { timeout: 120_000 + FAULTS * 2_000 },
  async () => {
    const paired = await faultyPair({
      mode: "full",
      config: { heartbeatSeconds: String(HEARTBEAT_MS / 1000) },
    });
    const work = new Workload(await paired.connect(), paired.dir, new Dice(`trees ${SEED}`));
    const faults = new Faults(paired, new Dice(`faults ${SEED}`), HEARTBEAT_MS);
    const began = performance.now();

    await work.during(async () => {
      while (faults.total < FAULTS) {
        await work.progress();
        await faults.burst(FAULTS - faults.total);
      }
    });

    expect(readFileSync(join(paired.dir, "lines"), "utf8")).toBe(numbers(work.lines));
    const printed = Number(readFileSync(join(paired.dir, "printed"), "utf8"));
    expect(work.output).toBe(numbers(printed));
    expect(Math.max(...Object.values(work.resumed))).toBeGreaterThan(0);

    const list = (counts) =>
      Object.entries(counts)
        .sort()
        .map(([name, count]) => `${name} ${count}`)
        .join(", ");
    const summary = `
Seed     ${SEED}
Faults   ${faults.total}: ${list(faults.counts)}
Resumed  open calls, by job: ${list(work.resumed)}
Refused  ${work.refused} calls, unsent, while the link was down
Lines    ${work.lines}, each exactly once
Output   ${printed} lines, without a gap
Trees    ${work.trees} copies, all identical
Time     ${Math.round((performance.now() - began) / 1000)} s
`;
    if (isFull) process.stdout.write(summary);
  },
);
