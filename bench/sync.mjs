// sync on a tree of 100,000 files, and a delta after an insertion, against rsync through a reverse tunnel.
// Linux only. `--only tree,slow,insertion` runs some parts, and `--scale 0.1` makes each that much smaller.
import { deepEqual } from "node:assert/strict";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readFlags } from "./flags.mjs";
import { meter } from "./meter.mjs";
import { agentPeaks, CLI, outputOf, PLACE, residentMiB, row, says } from "./paired.mjs";
import { tree } from "./versus/copies.mjs";
import { alternate, formatMs, quantile } from "./versus/measure.mjs";
import { withStage } from "./versus/stage.mjs";

const { only, scale } = readFlags({ parts: ["tree", "slow", "insertion"], maxScale: 1 });
const FILES = 100 * Math.ceil(1000 * scale);
const [SAVES, MAX_MIB] = [20, 400];
/** Long enough to hold a scan of the whole tree, which a watch makes now and then. */
const IDLE_MS = 150_000 * scale;
const TICK_MS = 10;

function cpuMs({ pid }) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return TICK_MS * (Number(fields[11]) + Number(fields[12]));
}

/** From the save of a file in `from` until `to` has it. */
async function timeSave(from, to) {
  const at = randomInt(FILES);
  const [path, content] = [`part-${at % (FILES / 100)}/file-${at}.txt`, randomBytes(1000).toString("hex")];
  const watcher = fs.watch(dirname(join(to, path)));
  const began = performance.now();
  fs.writeFileSync(join(from, path), content);
  while (fs.readFileSync(join(to, path), "utf8") !== content)
    await once(watcher, "change", { signal: AbortSignal.timeout(30_000) });
  watcher.close();
  return performance.now() - began;
}

async function watching(stage, words, here, there, roundTripMs) {
  const child = await says(stage.onAgent([CLI, ...words, "--watch"]), "Watching for changes");
  for (const [name, from, to] of [
    ["here", here, there],
    ["there", there, here],
  ]) {
    const times = [];
    while (times.length < SAVES) times.push(await sleep(300).then(() => timeSave(from, to)));
    const [median, high] = [0.5, 0.9].map((share) => quantile(times, share));
    const figure = `${formatMs(median)}, and ${formatMs(high)} at the 90th percentile`;
    row(
      `A file saved ${name} arrives, at ${roundTripMs} ms of round trip`,
      figure,
      median <= 100 + roundTripMs,
    );
  }
  if (roundTripMs === 0) {
    // A visit's first change has the host store its snapshot in the background, which is no part of idling.
    for (let used = 0; cpuMs(stage.host) - used > 100; await sleep(5000)) used = cpuMs(stage.host);
    const before = [child, stage.host].map(cpuMs);
    await sleep(IDLE_MS);
    const [agent, host] = [child, stage.host].map((each, at) => (100 * (cpuMs(each) - before[at])) / IDLE_MS);
    row(
      "An idle watch",
      `agent ${agent.toFixed(2)}% of a core, host ${host.toFixed(2)}%`,
      Math.max(agent, host) < 1,
    );
    const peaks = [child, stage.host].map((each) => residentMiB(each, "VmHWM"));
    row(
      "Peak memory after the watch",
      `agent ${peaks[0]} MiB, host ${peaks[1]} MiB`,
      Math.max(...peaks) < MAX_MIB,
    );
  }
  child.kill("SIGINT");
  await once(child, "exit");
}

const wholeTree = (roundTripMs) =>
  withStage({ roundTripMs }, async (stage) => {
    // The tree begins here on the fast link, and there on the slow one.
    const name = basename(tree(roundTripMs === 0 ? stage.local : stage.dir, FILES));
    const [here, there] = [join(stage.local, name), join(stage.dir, name)];
    const words = ["sync", here, `${PLACE}:${name}`];
    const [began, first] = [performance.now(), stage.onAgent([CLI, ...words])];
    const [{ agent, resident }] = await Promise.all([agentPeaks(first, stage), outputOf(first)]);
    const [took, ours, host] = [
      performance.now() - began,
      Math.max(agent, resident),
      residentMiB(stage.host, "VmHWM"),
    ];
    await stage.run("diff", ["-rq", here, there]);
    row(
      `A first sync of ${FILES} files ${roundTripMs === 0 ? "up" : "down"}`,
      `${formatMs(took)}; agent ${ours} MiB, host ${host} MiB`,
      Math.max(ours, host) < MAX_MIB,
    );
    if (roundTripMs === 0) {
      const copy = join(stage.dir, "copy");
      const rsync = (via) => ({ run: () => stage.rsync("-a", `${here}/`, `${via}:${copy}`), check() {} });
      const nothing = { toRemote: 0, toLocal: 0, deleted: 0, conflicts: [], skipped: [] };
      const sync = {
        run: () => stage.cli(...words, "--json"),
        check: (printed) => deepEqual(JSON.parse(printed), nothing),
      };
      const times = await alternate(
        { sync, fresh: rsync("tunnel"), held: rsync("master") },
        { rounds: 7, warmUp: 2 },
      );
      const against = ({ median }) => `${formatMs(median)}, ratio ${(median / times.sync.median).toFixed(2)}`;
      const figure = `${formatMs(times.sync.median)}; rsync -a ${against(times.fresh)}; with its connection held open ${against(times.held)}`;
      row("A sync with nothing to do", figure, times.fresh.median >= 2 * times.sync.median);
    }
    await watching(stage, words, here, there, roundTripMs);
    await stage.run("diff", ["-rq", here, there]);
  });

/** Ours is all that crosses the host's link. rsync's is its own count, without ssh. */
function insertion() {
  const link = meter();
  return withStage({ via: link.via }, async ({ local, dir, cli, rsync, run }) => {
    for (const mib of [5, 500].map((each) => Math.ceil(each * scale))) {
      const [old, here] = [randomBytes(mib * 2 ** 20), join(local, "file")];
      for (const [where, at] of [
        ["before", 0],
        ["into the middle of", randomInt(old.length)],
      ]) {
        for (const name of ["ours", "theirs"]) fs.writeFileSync(join(dir, name), old);
        fs.writeFileSync(here, Buffer.concat([old.subarray(0, at), randomBytes(9), old.subarray(at)]));
        await cli("exec", PLACE, "--", "true");
        link.bytes = 0;
        const began = performance.now();
        await cli("push", here, `${PLACE}:ours`, "--overwrite");
        const [ours, between] = [link.bytes, performance.now()];
        const stats = await rsync("-a", "--stats", "--no-h", here, `master:${join(dir, "theirs")}`);
        const times = [between - began, performance.now() - between].map(formatMs);
        const theirs = [...stats.matchAll(/Total bytes \w+: (\d+)/g)].reduce(
          (sum, [, bytes]) => sum + Number(bytes),
          0,
        );
        for (const name of ["ours", "theirs"]) await run("cmp", [here, join(dir, name)]);
        row(
          `9 bytes put ${where} ${mib} MiB`,
          `${ours} bytes in ${times[0]}; rsync ${theirs} in ${times[1]}`,
          ours <= theirs,
        );
      }
    }
  });
}

const PARTS = { tree: () => wholeTree(0), slow: () => wholeTree(50), insertion };
for (const name of only) await PARTS[name]();
