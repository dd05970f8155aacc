// What undo costs: a visit's first command against `git status`, or with --large, the first waits, memory and stalls on a huge folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { fill, ms, nested, quantile, timed, withAgent } from "./folders.mjs";
import { CLI, outputOf } from "./paired.mjs";

const [ROUNDS, MOST_TIMES_GIT, LIMIT_MIB, FIRST_WRITE_MS] = [9, 5, 400, 1000];
/** Neither git nor a snapshot trusts the times of a file that was written just now. */
const SETTLE_MS = 3_000;

const { large } = parseArgs({ options: { large: { type: "boolean" } } }).values;

async function unchangedFiles({ dir, call, owner }) {
  fill(dir, 10_000, nested);
  fs.writeFileSync(join(dir, ".gitignore"), "node_modules\n");
  const git = (...args) =>
    execFileSync("git", ["-c", "gc.auto=0", "-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
      cwd: dir,
      encoding: "utf8",
    });
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "all"],
    ["gc", "-q"],
  ])
    git(...args);
  execFileSync("sync");
  await sleep(SETTLE_MS);
  // Snapshots leave this folder out, so the change itself alters nothing that they or git look at.
  fs.mkdirSync(join(dir, "node_modules"));
  const change = () => call("WriteFile", { path: "node_modules/touched", content: "" });
  // Unlike a file tool, a command waits for the snapshot.
  const command = () => call("Exec", { command: "true" });
  const cold = await timed(command);
  await change();

  const [statuses, firsts, laters, edited] = [[], [], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    await owner("undo", "--yes"); // It ends the visit.
    statuses.push(await timed(() => assert.equal(git("status", "--porcelain"), "")));
    firsts.push(await timed(command));
    for (let more = 0; more < 20; more++) laters.push(await timed(change));
  }
  for (let round = 0; round < ROUNDS; round++) {
    await owner("undo", "--yes");
    for (let at = round * 20; at < 10_000; at += 1000)
      fs.appendFileSync(join(dir, nested(at), `file-${at}.ts`), "\n");
    edited.push(await timed(command));
    await change();
  }
  const { snapshots, visits } = await owner("snapshot", "list");
  assert.equal(visits.length, 2 * ROUNDS + 1);
  assert.ok(snapshots.at(-1).files > 10_000);
  const ratio = quantile(firsts, 0.5) / quantile(statuses, 0.5);
  console.table({
    "git status": ms(statuses),
    "A visit's first command, with its snapshot": `${ms(firsts)}, ${ratio.toFixed(1)} times git status`,
    "The same after 10 files were edited": ms(edited),
    "Each later change": ms(laters),
    "The first command ever, which stores every file": ms([cold]),
  });
  assert.ok(ratio <= MOST_TIMES_GIT, `That is more than ${MOST_TIMES_GIT} times git status.`);
}

async function largeFolder({ dir, host, call, owner, onHost }) {
  fill(dir, 200_000, (at) => (at < 100_000 ? nested(at) : "flat"));
  const block = randomBytes(2 ** 20);
  for (let at = 0; at < 2048; at++) fs.appendFileSync(join(dir, "huge.bin"), block.fill(`${at} `, 0, 8));

  const firstWrite = await timed(() => call("WriteFile", { path: "new", content: "" }));
  let isTaking = true;
  const taking = timed(() => call("Exec", { command: "true" })).finally(() => (isTaking = false));
  const reads = [];
  for (; isTaking; await sleep(20))
    reads.push(await timed(() => call("ReadFile", { path: "flat/file-100000.ts" })));
  const took = await taking;
  await owner("undo", "--yes"); // It ends the visit.
  const knownCommand = await timed(() => call("Exec", { command: "touch new" }));
  await owner("undo", "--yes");
  const knownWrite = await timed(() => call("WriteFile", { path: "new", content: "" }));
  await call("Exec", { command: "true" });
  const removing = await timed(() => call("Exec", { command: "rm -r flat huge.bin" }));

  const report = "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS))";
  let printed = "";
  const undoing = await timed(
    async () => (printed = await outputOf(onHost(["--import", report, CLI, "undo", "--yes"]))),
  );
  assert.deepEqual(
    [fs.readdirSync(join(dir, "flat")).length, fs.statSync(join(dir, "huge.bin")).size],
    [100_000, 2 ** 31],
  );
  const status = fs.readFileSync(`/proc/${host.pid}/status`, "utf8");
  const peaks = [/VmHWM:\s*(\d+)/.exec(status)[1], /\d+\n$/.exec(printed)[0]].map((kib) =>
    Math.round(kib / 1024),
  );
  console.table({
    "The first write, in a folder that is new to the host": ms([firstWrite]),
    "The first command, which waits for every file to be stored": `${(took / 1000).toFixed(1)} s, host at ${peaks[0]} MiB`,
    "A ReadFile meanwhile": `${ms(reads)} median, ${ms(reads, 0.99)} p99, ${ms(reads, 1)} at most`,
    "A later visit's first write": ms([knownWrite]),
    "A later visit's first command": `${(knownCommand / 1000).toFixed(1)} s`,
    "A command that deletes 100,000 files and 2 GiB": `${(removing / 1000).toFixed(1)} s`,
    "Undoing the loss of 100,000 files and 2 GiB": `${(undoing / 1000).toFixed(1)} s, ${peaks[1]} MiB`,
  });
  assert.ok(Math.max(...peaks) <= LIMIT_MIB, `That is more than ${LIMIT_MIB} MiB.`);
  assert.ok(
    Math.max(firstWrite, knownWrite) <= FIRST_WRITE_MS,
    `A first write took over ${FIRST_WRITE_MS} ms.`,
  );
}

console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}`);
await withAgent(large ? largeFolder : unchangedFiles);
