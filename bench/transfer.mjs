// Large transfers through real processes: their peak memory, and the bytes that cross the host's link.
// Linux only. `--scale 0.01` makes every size that much smaller, and `--only large,resumed,many` runs some parts.
// It needs about 11 GiB of temporary space.
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { readFlags } from "./flags.mjs";
import { meter } from "./meter.mjs";
import { agentPeaks, CLI, outputOf, PLACE, residentMiB, row, withPair } from "./paired.mjs";

const [MiB, GiB] = [2 ** 20, 2 ** 30];
const { only, scale } = readFlags({ parts: ["large", "resumed", "many"], maxScale: 1 });
const scaled = (bytes) => Math.ceil((bytes * scale) / MiB) * MiB;

/** Runs push or pull, and gives its result, its time and each process's peak so far. */
async function copy(pair, ...args) {
  const began = performance.now();
  const client = pair.onAgent([CLI, ...args, "--json"]);
  client.stderr.resume();
  const [result, { agent, resident }] = await Promise.all([
    text(client.stdout).then(JSON.parse),
    agentPeaks(client, pair),
  ]);
  if (resident === 0) throw new Error("No resident process ran the command.");
  const [hub, host] = [pair.hub, pair.host].map((each) => residentMiB(each, "VmHWM"));
  const peaks = { client: agent, resident, hub, host };
  const memory = Object.entries(peaks).map(([name, peak]) => `${name} ${peak} MiB`);
  return {
    ...result,
    peak: Math.max(...Object.values(peaks)),
    figure: `${memory.join(", ")}; ${((performance.now() - began) / 1000).toFixed(1)} s`,
  };
}

async function sha256(path) {
  const hash = createHash("sha256");
  for await (const chunk of fs.createReadStream(path, { highWaterMark: MiB })) hash.update(chunk);
  return hash.digest("hex");
}

/** Writes `length` random bytes at each offset. */
function scribble(path, offsets, length) {
  const file = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT);
  for (const offset of offsets) fs.writeSync(file, randomBytes(length), 0, length, offset);
  fs.closeSync(file);
}

const every = (step, size) => Array.from({ length: Math.floor(size / step) }, (_, at) => at * step);

const largest = (gibs) => async (pair, link) => {
  const [local, size] = [join(dirname(pair.dir), "largest"), scaled(gibs * GiB)];
  if (size < 10 * GiB) await outputOf(pair.onHost([CLI, "config", "set", "maxTransferBytes", String(size)]));
  // Sparse, to spare the disk. Holes are read, sent and written like any other bytes.
  scribble(local, every(16 * MiB, size), 4096);
  fs.truncateSync(local, size + 1);
  link.bytes = 0;
  const refused = await copy(pair, "push", local, `${PLACE}:largest`);
  row(
    "One byte over the limit",
    `${refused.error?.code}, after ${link.bytes} bytes on the link`,
    refused.error?.code === "LimitExceeded" && link.bytes < 65_536,
  );

  fs.truncateSync(local, size);
  const expected = await sha256(local);
  const up = await copy(pair, "push", local, `${PLACE}:largest`);
  row(
    `Push ${size / GiB} GiB`,
    up.figure,
    up.ok && up.peak < 200 && (await sha256(join(pair.dir, "largest"))) === expected,
  );
  fs.renameSync(local, join(pair.dir, "largest"));
  const down = await copy(pair, "pull", `${PLACE}:largest`, local);
  row(
    `Pull ${size / GiB} GiB`,
    down.figure,
    down.ok && down.peak < 200 && (await sha256(local)) === expected,
  );
};

async function cutAndChanged(pair, link) {
  const [local, size] = [join(dirname(pair.dir), "data"), scaled(GiB)];
  const measure = async (name, most, marks = []) => {
    Object.assign(link, { bytes: 0, marks });
    const { ok, figure } = await copy(pair, "push", local, `${PLACE}:data`, "--overwrite");
    const [share, identical] = [
      link.bytes / size,
      ok && (await sha256(local)) === (await sha256(join(pair.dir, "data"))),
    ];
    row(
      name,
      `${(100 * share).toFixed(2)}% of the file on the link; ${figure}`,
      identical && share < most && marks.length === 0,
    );
  };
  scribble(local, every(MiB, size), MiB);
  await measure(
    `Push ${size / GiB} GiB, cut five times`,
    1.1,
    [1, 2, 3, 4, 5].map((sixths) => (sixths * size) / 6),
  );
  scribble(local, [Math.floor(size / 3)], Math.ceil(size / 100));
  await measure("Replace it after 1% changed in one place", 0.03);
  scribble(local, every(100 * 4096, size), 4096);
  await measure("Replace it after 1% changed in scattered 4 KiB pages", 0.03);
}

const manyEntries = (files) => async (pair) => {
  const [local, count] = [join(dirname(pair.dir), "tree"), Math.ceil(files * scale)];
  const nameOf = (at) => `folder-${at % 1000}/file-${at}.txt`;
  for (let at = 0; at < count; at++) {
    if (at < 1000) fs.mkdirSync(dirname(join(local, nameOf(at))), { recursive: true });
    fs.writeFileSync(join(local, nameOf(at)), String(at));
  }
  const first = await copy(pair, "push", local, `${PLACE}:tree`);
  const arrived =
    first.ok &&
    every(1, count).every((at) => fs.readFileSync(join(pair.dir, "tree", nameOf(at)), "utf8") === String(at));
  row(`Push ${count} files`, first.figure, arrived && first.peak < 400);
  const again = await copy(pair, "push", local, `${PLACE}:tree`);
  row("The same again, unchanged", again.figure, again.data?.skipped === count && again.peak < 400);
};

const JOBS = {
  large: [1, 10].map(largest),
  resumed: [cutAndChanged],
  many: [10_000, 100_000, 200_000].map(manyEntries),
};

for (const job of only.flatMap((name) => JOBS[name])) {
  const link = meter();
  await withPair((pair) => job(pair, link), { via: link.via });
}
