// The rows about many or large files. Every copy is compared with its source.
import { deepEqual, equal } from "node:assert/strict";
import { randomBytes, randomInt } from "node:crypto";
import { appendFileSync, cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { reading } from "./calls.mjs";
import { alternate, quantile, timeOnce } from "./measure.mjs";
import { dataOf } from "./stage.mjs";

const [FILES, FILES_A_FOLDER] = [10_000, 100];
const NEEDLE = "a_needle";

function largeFile(folder) {
  const path = join(folder, "large");
  if (!existsSync(path)) for (let mib = 0; mib < 1024; mib++) appendFileSync(path, randomBytes(2 ** 20));
  return path;
}

/** Lines of random text, 0.5 to 8 KiB a file. One file in 200 holds the needle. */
export function tree(folder, files = FILES) {
  const [top, folders] = [join(folder, `tree-${files}`), files / FILES_A_FOLDER];
  if (existsSync(top)) return top;
  for (let at = 0; at < folders; at++) mkdirSync(join(top, `part-${at}`), { recursive: true });
  for (let at = 0; at < files; at++) {
    const text = randomBytes(randomInt(384, 6000)).toString("base64").replace(/.{63}/g, "$&\n");
    writeFileSync(
      join(top, `part-${at % folders}`, `file-${at}.txt`),
      at % 200 ? text : `${NEEDLE}\n${text}`,
    );
  }
  return top;
}

/** A side that copies `from` to `to`. It starts with nothing there and nothing left for the disk to write. */
function copying({ run }, from, to, copy, clear = () => rmSync(to, { force: true })) {
  return {
    before: () => (clear(), run("sync", [])),
    run: copy,
    check: () => run("diff", ["-rq", from, to]),
  };
}

const transfer = ({ talk }, direction, localPath, remotePath) =>
  dataOf(talk, "RemoteToolHost.Transfer", { direction, localPath, remotePath });

export async function* large(stage, slow) {
  const { local, dir, scp } = stage;
  const [here, there] = [largeFile(local), join(dir, "large")];
  const times = (from, to, direction, paths) => {
    const side = (copy) => copying(stage, from, to, copy);
    const sides = {
      ours: side(() => transfer(stage, direction, here, "large")),
      peer: side(() => scp(...paths("tunnel"))),
    };
    if (stage.isNear) sides.direct = side(() => scp(...paths("direct")));
    return alternate(sides, { rounds: slow ? 1 : 3 });
  };
  const goal = { against: "scp", must: 1.5, aim: 2 };
  const up = await times(here, there, "upload", (host) => [here, `${host}:${there}`]);
  yield { work: "1 GiB up", ...goal, ...up };
  const down = await times(there, here, "download", (host) => [`${host}:${there}`, here]);
  yield { work: "1 GiB down", ...goal, ...down };
  rmSync(there);
}

/** The sides that copy a tree of `files`: to where nothing is, and to where it is already. */
function treeCopies(stage, files) {
  const { local, dir, rsync, run } = stage;
  const here = tree(local, files);
  const there = join(dir, basename(here));
  const push = () => transfer(stage, "upload", here, basename(here));
  // Moved away, not deleted: ext4 is many times slower to create files where it has just freed some.
  const away = () => join(dirname(local), randomBytes(6).toString("hex"));
  const fresh = (copy) =>
    copying(stage, here, there, copy, () => existsSync(there) && renameSync(there, away()));
  const sync = (host) => () => rsync("-a", `${here}/`, `${host}:${there}`);
  return {
    ours: fresh(push),
    rsync: (host) => fresh(sync(host)),
    oursAgain: { run: push, check: ({ skipped }) => equal(skipped, files) },
    rsyncAgain: { run: sync("master"), check: () => run("diff", ["-rq", here, there]) },
  };
}

export async function* small(stage) {
  const { ours, rsync, oursAgain, rsyncAgain } = treeCopies(stage, FILES);
  const sides = { ours, peer: rsync("tunnel"), ...(stage.isNear && { direct: rsync("direct") }) };
  const fresh = await alternate(sides, { rounds: 5 });
  yield { work: "10,000 new files", against: "rsync -a", must: 1.25, aim: 2, ...fresh };
  const again = await alternate({ ours: oursAgain, peer: rsyncAgain }, { rounds: 5 });
  const against = "rsync -a, connection held open";
  yield { work: "The same files, unchanged", against, must: 1, aim: 2, ...again };
}

/** Ten times the files may take eleven times as long. */
export async function* tenfold(stage) {
  const [few, many] = [treeCopies(stage, FILES), treeCopies(stage, 10 * FILES)];
  const row = async (work, side, rounds) => {
    const { ours, peer } = await alternate({ ours: many[side], peer: few[side] }, { rounds });
    const tenTimes = Object.fromEntries(Object.entries(peer).map(([name, ms]) => [name, 10 * ms]));
    return { work, against: "ten times our own 10,000", must: 10 / 11, ours, peer: tenTimes };
  };
  yield await row("100,000 new files", "ours", 3);
  yield await row("The same 100,000, unchanged", "oursAgain", 5);
}

/** This repository's own sources, which compress. */
export async function* source(stage) {
  const [here, there] = [join(stage.local, "source"), join(stage.dir, "source")];
  const filter = (path) => !path.includes("node_modules");
  cpSync(new URL("../../packages", import.meta.url), here, { recursive: true, filter });
  const fresh = (copy) =>
    copying(stage, here, there, copy, () => rmSync(there, { recursive: true, force: true }));
  const sides = {
    ours: fresh(() => transfer(stage, "upload", here, "source")),
    peer: fresh(() => stage.rsync("-az", `${here}/`, `tunnel:${there}`)),
  };
  yield { work: "A source tree", against: "rsync -az", must: 1, ...(await alternate(sides, { rounds: 5 })) };
}

export async function* grep({ dir, talk, run }) {
  const top = tree(dir);
  const sides = {
    ours: {
      run: () => dataOf(talk, "GrepFiles", { pattern: NEEDLE, path: basename(top) }),
      check: ({ matches, truncated }) => deepEqual([matches.length, truncated], [FILES / 200, false]),
    },
    peer: {
      run: () => run(rgPath, ["--no-config", "-n", NEEDLE, top]),
      check: (printed) => equal(printed.trim().split("\n").length, FILES / 200),
    },
  };
  const times = await alternate(sides, { rounds: 21, warmUp: 3 });
  yield { work: "GrepFiles, 10,000 files", against: "ripgrep on the spot", aim: 1 / 1.3, ...times };
}

/** The 99th percentile of ReadFile, in the very lease that runs a transfer. */
export async function* crowded(stage) {
  const [side, localPath, there] = [reading(stage), largeFile(stage.local), join(stage.dir, "crowd")];
  const tail = async (goOn) => {
    const times = [];
    while (goOn(times.length)) times.push(await timeOnce(side));
    const ms = quantile(times, 0.99);
    return { median: ms, low: ms, high: ms };
  };
  const peer = await tail((count) => count < 1000);
  let isOver = false;
  const copied = transfer(stage, "upload", localPath, "crowd").finally(() => (isOver = true));
  const [ours] = await Promise.all([tail(() => !isOver), copied]);
  await stage.run("cmp", [localPath, there]);
  rmSync(there);
  const must = peer.median / (peer.median + 50);
  yield { work: "ReadFile during a transfer, p99", against: "its idle self", must, ours, peer };
}
