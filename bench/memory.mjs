// The peak resident memory of host and agent under huge output and a huge file. Linux only: it reads VmHWM.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { cpus } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readFlags, usage } from "./flags.mjs";
import { agentPeaks, CLI, outputOf, PLACE, residentMiB, withPair } from "./paired.mjs";

const LIMIT_MIB = 200;
const AGENT = fileURLToPath(new URL("memory.agent.mjs", import.meta.url));
const LINE_BYTES = 100;

const { scale } = readFlags({ maxScale: 10 });
if (scale < 0.001 || process.platform !== "linux") usage("It needs Linux, and a --scale of 0.001 or more.");
const outputLines = Math.ceil((700e6 * scale) / LINE_BYTES);
const fileLines = Math.ceil((5 * 2 ** 30 * scale) / LINE_BYTES);

// Every line holds its number, so that a lost, doubled or misplaced piece changes the hash.
const FILLER = "x".repeat(LINE_BYTES - 12);
const FIRST = 1e10;
const line = (at) => `${FIRST + at}${FILLER}\n`;
const COMMAND = `seq ${FIRST} ${FIRST + outputLines - 1} | sed 's/$/${FILLER}/'`;

function* blocksOf(lines) {
  for (let from = 0; from < lines; from += 10_000)
    yield Array.from({ length: Math.min(10_000, lines - from) }, (_, at) => line(from + at)).join("");
}

async function sha256(blocks) {
  const hash = createHash("sha256");
  for await (const block of blocks) hash.update(block);
  return hash.digest("hex");
}

/** Each job starts its agent with `start(args)`, and throws unless the right bytes arrived. */
const JOBS = [
  {
    name: "Output through Exec",
    lines: outputLines,
    async run(start) {
      const { exitCode, output, omittedChars } = JSON.parse(
        await outputOf(start([AGENT, "run", PLACE, COMMAND])),
      );
      assert.equal(exitCode, 0);
      assert.ok(
        output.startsWith(line(0)) && output.endsWith(line(outputLines - 1)),
        "Head or tail is wrong.",
      );
      // Beside the head and the tail, the output holds a note on what is left out.
      const note = output.length + omittedChars - outputLines * LINE_BYTES;
      assert.ok(note > 0 && note < 1000, `The amount left out is off by ${note}.`);
    },
  },
  {
    name: "Output through exec",
    lines: outputLines,
    async run(start) {
      const arrived = await outputOf(start([CLI, "exec", PLACE, "--", COMMAND]), sha256);
      assert.equal(arrived, await sha256(blocksOf(outputLines)));
    },
  },
  {
    name: "Every page of a file",
    lines: fileLines,
    async run(start, dir) {
      await writeFile(join(dir, "huge.log"), blocksOf(fileLines));
      const arrived = JSON.parse(await outputOf(start([AGENT, "page", PLACE, "huge.log"])));
      assert.equal(arrived.sha256, await sha256(blocksOf(fileLines)));
    },
  },
];

console.log(
  `Node.js ${process.version}, ${cpus().length} x ${cpus()[0]?.model}. Peak resident memory in MiB:`,
);
const rows = {};
for (const { name, lines, run } of JOBS) {
  // New processes for each job, because a peak never comes down.
  await withPair(async (pair) => {
    let peaks;
    await run((args) => {
      const child = pair.onAgent(args);
      peaks = agentPeaks(child, pair);
      return child;
    }, pair.dir);
    const { agent, resident } = await peaks;
    const [host, hub] = [pair.host, pair.hub].map((each) => residentMiB(each, "VmHWM"));
    const within = Math.max(host, agent, resident) <= LIMIT_MIB;
    if (!within) process.exitCode = 1;
    rows[name] = {
      MB: Math.round((lines * LINE_BYTES) / 1e6),
      host,
      agent,
      ...(resident > 0 && { "agent's resident": resident }),
      hub,
      [`host and agent within ${LIMIT_MIB}`]: within,
    };
  });
}
console.table(rows);
