// One host, doing nothing and doing very much.
import { equal } from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createAgent } from "../../dist/index.js";
import { PLACE, residentMiB, row, withPair } from "../paired.mjs";
import { dataOf } from "../versus/stage.mjs";

const cpuMs = ({ pid }) =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (sum, task) => sum + parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8")) / 1e6,
    0,
  );

export const idle = (scale) =>
  withPair(async ({ host }) => {
    const ms = 30_000 * scale;
    await sleep(ms); // Node tidies its heap up to three times after it starts, 8 s apart.
    const before = cpuMs(host);
    await sleep(ms);
    const [percent, mib] = [(100 * (cpuMs(host) - before)) / ms, residentMiB(host)];
    row("An idle host", `${mib} MiB, and ${percent.toFixed(2)}% of a core`, mib < 100 && percent < 0.5);
  });

/** On SIGUSR2 the host collects its garbage, and prints what is left. */
const TELLING_HEAP = [
  "--expose-gc",
  "--import",
  `data:text/javascript,process.on("SIGUSR2", () => (gc(), console.log(process.memoryUsage().heapUsed)))`,
];

async function heapMiB(host) {
  const told = new Promise((resolve) => host.stdout.once("data", resolve));
  host.kill("SIGUSR2");
  return Number(String(await told)) / 2 ** 20;
}

export const calls = (scale) =>
  withPair(
    async ({ dir, host }) => {
      writeFileSync(join(dir, "a.txt"), "text");
      const agent = await createAgent({ home: join(dirname(dir), "agent"), workspace: dir });
      const talk = agent.conversation({ route: PLACE });
      const call = async (at) => {
        if (at % 1000 === 0)
          equal((await dataOf(talk, "Exec", { command: `echo ${at}` })).output.trim(), `${at}`);
        else if (at % 100 === 0)
          equal((await dataOf(talk, "WriteFile", { path: `${at % 700}`, content: "x" })).bytes, 1);
        else equal((await dataOf(talk, "ReadFile", { path: "a.txt" })).content, "text");
      };
      const [step, heaps] = [Math.round(200_000 * scale), []];
      try {
        for (let made = 0; heaps.length < 5;) {
          const until = made + step;
          const caller = async () => {
            while (made < until) await call(++made);
          };
          await Promise.all(Array.from({ length: 32 }, caller));
          heaps.push(await heapMiB(host));
        }
      } finally {
        await agent.close();
      }
      row(
        `The host's heap after each ${step} of ${5 * step} calls`,
        `${heaps.map((mib) => mib.toFixed(1)).join(", ")} MiB`,
        heaps[4] < 1.1 * heaps[0],
      );
    },
    { hostFlags: TELLING_HEAP },
  );
