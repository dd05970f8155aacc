// What the sandbox adds to a command, against what bare bubblewrap adds. Fails above 2 times, in a project of 1,000
// files or of 100,000.
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createAgent } from "../dist/index.js";
import { CLI, outputOf, row, withPair } from "./paired.mjs";

const [RUNS, BLOCKS, MOST] = [25, 4, 2];
const SHELL = ["/bin/bash", "--norc", "-c", "true"];
/** The host reads a folder again for as long as its last change is this recent. */
const SETTLE_MS = 2_100;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function addFiles(dir, from, to) {
  for (let index = from; index < to; index++) {
    const folder = join(dir, "src", String(Math.floor(index / 400)), String(Math.floor(index / 20)));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${index}.ts`), "export {};\n");
  }
}

async function timed(work) {
  await work();
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return times;
}

process.env.TOOL_HOST_CREDENTIALS = "file";
const rows = await withPair(async ({ dir, onHost }) => {
  execFileSync("git", ["init", "-q", dir]);
  writeFileSync(join(dir, ".env"), "TOKEN=1\n");
  const agent = await createAgent({ home: join(dirname(dir), "agent"), workspace: dir });
  const talk = agent.conversation();
  const start = ([program, ...args]) =>
    outputOf(spawn(program, args, { cwd: dir, stdio: ["ignore", "pipe", "pipe"] }));
  const mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", dir, dir];

  async function inMode(mode) {
    await outputOf(onHost([CLI, "policy", "mode", mode]));
    return timed(async () => {
      const { data, error } = await talk.call("Exec", { command: "true", target: "box/app" });
      if (data?.exitCode !== 0 || "sandbox" in data !== (mode === "sandbox"))
        throw new Error(`The command did not run in ${mode} mode: ${error?.message ?? data.output}`);
    });
  }

  async function measure(files) {
    await sleep(SETTLE_MS);
    const times = { plain: [], bare: [], full: [], sandbox: [] };
    for (let block = 0; block < BLOCKS; block++) {
      times.plain.push(...(await timed(() => start(SHELL))));
      times.bare.push(...(await timed(() => start(["bwrap", "--unshare-all", ...mounts, ...SHELL]))));
      for (const mode of ["full", "sandbox"]) times[mode].push(...(await inMode(mode)));
    }
    const [plain, bare, full, sandbox] = Object.values(times).map(median);
    return {
      files,
      bubblewrap: bare - plain,
      sandbox: sandbox - full,
      ratio: (sandbox - full) / (bare - plain),
    };
  }

  try {
    addFiles(dir, 0, 1_000);
    const small = await measure(1_000);
    addFiles(dir, 1_000, 100_000);
    return [small, await measure(100_000)];
  } finally {
    await agent.close();
  }
});

for (const { files, bubblewrap, sandbox, ratio } of rows) {
  const costs = `bare bubblewrap adds ${bubblewrap.toFixed(1)} ms, the sandbox ${sandbox.toFixed(1)} ms`;
  row(`${files} files`, `${costs}, ${ratio.toFixed(1)} times as much`, ratio <= MOST);
}
