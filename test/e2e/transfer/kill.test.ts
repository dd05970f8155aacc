import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pair } from "../../rig/pair.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

const NAMES = Array.from({ length: 12 }, (_, at) => `f${at}`);
/** Every third file is large enough to travel as changed blocks. */
const version = () =>
  Object.fromEntries(NAMES.map((name, at) => [name, randomBytes(at % 3 === 0 ? 6 * 2 ** 20 : 300_000)]));
const ROUNDS = Number(process.env.KILL_ROUNDS ?? 2);

test.each([
  ["push", "host"],
  ["push", "agent"],
  ["pull", "host"],
  ["pull", "agent"],
])(
  "kill -9 of a %s's %s leaves each file wholly old or wholly new, and nothing else",
  { timeout: ROUNDS * 40_000 },
  async (command, victim) => {
    const paired = await pair({ mode: "full" });
    const [before, after] = [version(), version()];
    const [source, destination] = [scratch(after), scratch()];
    const args =
      command === "push"
        ? ["push", source, `box:${destination}`, "--overwrite"]
        : ["pull", `box:${source}`, destination, "--overwrite"];
    const ageOf = (name) =>
      [before, after].findIndex((each) => each[name].equals(readFileSync(join(destination, name))));
    let { serving } = paired;

    // Each file makes an event, so every one of these points lies inside the transfer.
    for (const point of fc.sample(fc.noBias(fc.integer({ min: 1, max: NAMES.length })), {
      numRuns: ROUNDS,
      seed: command.length + victim.length,
    })) {
      writeFiles(destination, before);
      const running = paired.agent.start(args);
      await new Promise((resolve) => {
        let events = 0;
        const watcher = watch(
          destination,
          () =>
            ++events === point &&
            (watcher.close(),
            resolve(victim === "host" ? serving.stop("SIGKILL") : paired.agent.crash(running))),
        );
      });
      expect(NAMES.map(ageOf)).not.toContain(-1);

      if (victim === "host") serving = await paired.host.serve();
      await running.exited;
      await paired.agent.ok("call", "FindFiles", '{"pattern":"*"}', "--on", "box");
      expect(readdirSync(destination).sort()).toEqual(NAMES.toSorted());
      expect(NAMES.map(ageOf)).not.toContain(-1);
    }
    await paired.agent.ok(...args);
    expect(NAMES.map(ageOf)).toEqual(NAMES.map(() => 1));
  },
);
