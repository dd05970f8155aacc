// What it costs to know who did what. Two hosts take turns at each call: this build, and this build with undo off.
// With `--before CHECKOUT`, commands are compared with that built checkout in place of the second.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { cpus } from "node:os";
import { join, resolve } from "node:path";
import { readFlags } from "./flags.mjs";
import { fill, nested, quantile, timed, withAgent } from "./folders.mjs";
import { row } from "./paired.mjs";

const [WARM_UP, ROUNDS] = [300, 1000];
/** Two runs of one build differ by about this much. */
const NOISE = 1.05;
const LARGE_BYTES = 5 * 2 ** 30;

const { before } = readFlags({ more: { before: { type: "string" } } });

/** The median time of `work` on each side. */
async function medians(sides, work, rounds = ROUNDS) {
  const times = sides.map(() => []);
  for (let round = -Math.min(WARM_UP, rounds); round < rounds; round++)
    for (const at of round % 2 ? [0, 1] : [1, 0]) {
      const took = await timed(() => work(sides[at], round));
      if (round >= 0) times[at].push(took);
    }
  return times.map((each) => quantile(each, 0.5));
}

async function prepare({ dir, call }) {
  fill(dir, 10_000, nested);
  await call("WriteFile", { path: "small.txt", content: `${"a line of text\n".repeat(270)}round: 0` });
  execFileSync("sync");
}

const edit = ({ call }) => call("EditFile", { path: "small.txt", oldText: "round: ", newText: "round: 1" });
const run = ({ call }) => call("Exec", { command: "true" });
const both = ([ours, other], name) => `${ours.toFixed(2)} ms, against ${other.toFixed(2)} ms ${name}`;

async function commands(sides, name) {
  const [ours, other] = await medians(sides, run);
  row(
    "Exec of true in 10,000 unchanged files",
    `${both([ours, other], name)}: ${(ours / other).toFixed(2)} times`,
    ours <= NOISE * other,
  );
  const pair = await medians(sides, (side) => edit(side).then(() => run(side)), 100);
  console.log(`      An edit and then that Exec: ${both(pair, name)}`);
}

async function largeFile({ dir, call, owner }) {
  const [path, block] = [join(dir, "large.bin"), Buffer.alloc(64 * 2 ** 20, "kept ")];
  for (let at = 0; at < LARGE_BYTES; at += block.length) fs.appendFileSync(path, block);
  execFileSync("sync");
  const sum = () => execFileSync("cksum", [path], { encoding: "utf8" });
  const was = sum();
  const deleting = await timed(() => call("DeleteFiles", { paths: ["large.bin"] }));
  assert.ok(!fs.existsSync(path));
  const undoing = await timed(() => owner("undo", "large.bin", "--yes"));
  row(
    "Deleting a 5 GiB file",
    `${deleting.toFixed(0)} ms, and ${undoing.toFixed(0)} ms to undo`,
    deleting < 1000 && sum() === was,
  );
}

console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}`);
await withAgent(async (ours) => {
  await prepare(ours);
  await withAgent(async (off) => {
    await off.owner("config", "set", "snapshots", "off");
    await prepare(off);
    if (!before) await commands([ours, off], "with undo off");
    else
      await withAgent(
        (earlier) => prepare(earlier).then(() => commands([ours, earlier], "before")),
        resolve(before, "dist/cli.js"),
      );
    const [kept, unkept] = await medians([ours, off], edit);
    row(
      "EditFile of 4 KiB",
      `${both([kept, unkept], "with undo off")}: ${(kept - unkept).toFixed(2)} ms more`,
      kept - unkept <= 1,
    );
  });
  await largeFile(ours);
});
