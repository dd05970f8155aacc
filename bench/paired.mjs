// A hub and a paired host, each a process of the built program, on loopback and with throwaway state.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
export const PLACE = "box/app";

/** Prints a figure, and fails the run unless its goal `holds`. */
export function row(name, figure, holds) {
  console.log(`${holds ? "ok  " : "FAIL"}  ${name}: ${figure}`);
  if (!holds) process.exitCode = 1;
}

/** With `VmHWM`, the peak so far. */
export function residentMiB({ pid }, field = "VmRSS") {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Math.round(parseInt(status.split(`${field}:`)[1]) / 1024);
}

const SAMPLE_MS = 5;

/**
 * The peaks in MiB of `child`, which runs on the agent's machine, and of the largest resident process there, when `child`
 * has ended. They are read over and over, since /proc forgets a process at its exit, and a flag that made Node.js tell
 * would keep the command out of a resident.
 */
export async function agentPeaks(child, { dir }) {
  const roster = join(dir, "../agent/agent/residents");
  const peaks = { agent: 0, resident: 0 };
  const note = (role, pid) => {
    try {
      peaks[role] = Math.max(peaks[role], residentMiB({ pid }, "VmHWM") || 0);
    } catch (error) {
      if (error.code !== "ENOENT" && error.code !== "ESRCH") throw error;
    }
  };
  const residents = new Set();
  const sample = () => {
    for (const name of existsSync(roster) ? readdirSync(roster) : []) residents.add(name.split("-")[1]);
    for (const pid of residents) note("resident", pid);
    if (child.exitCode === null) note("agent", child.pid);
  };
  const timer = setInterval(sample, SAMPLE_MS);
  await once(child, "exit").finally(() => clearInterval(timer));
  sample();
  return peaks;
}

/** Resolves when `child` has printed `words`, and rejects if it ends first. */
export function says(child, words) {
  let printed = "";
  return new Promise((resolve, reject) => {
    const hear = (chunk) => {
      printed = (printed + chunk).slice(-10_000);
      if (!printed.includes(words)) return;
      for (const stream of [child.stdout, child.stderr]) stream.off("data", hear).resume();
      resolve(child);
    };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", hear);
    child.once("close", () => reject(new Error(`It ended without saying "${words}":\n${printed}`)));
  });
}

/** What `child` prints on stdout. Rejects unless it exits with 0. */
export async function outputOf(child, read = text) {
  const [output, errors, [status]] = await Promise.all([
    read(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (status !== 0) throw new Error(`A process ended with ${status}:\n${errors}`);
  return output;
}

/**
 * Runs `work({ dir, hub, host, onAgent, onHost })`, and then removes everything, also after Ctrl-C. `dir` is shared as PLACE in
 * `full` mode, and `onAgent(args)` starts Node.js on the agent's machine. `via(port)` may give an address that the host
 * dials in place of the hub's, and `hostFlags` are for the host's Node.js. `cli` is another build's program. With
 * `farHub`, the hub has a state folder of its own, and the agent is enrolled there. `prepareHost(HOME)` resolves to more
 * variables for the host.
 */
export async function withPair(work, { via, hostFlags = [], cli = CLI, farHub = false, prepareHost } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "tool-host-bench-")));
  const [dir, HOME] = ["app", "user"].map((name) => join(root, name));
  for (const folder of [dir, HOME]) mkdirSync(folder);
  const started = [];
  const variables = { host: await prepareHost?.(HOME) };
  const on = (machine) => (args) => {
    const env = {
      PATH: process.env.PATH,
      HOME,
      TOOL_HOST_HOME: join(root, machine),
      TOOL_HOST_CREDENTIALS: "file",
      ...variables[machine],
    };
    // Detached, so that Ctrl-C reaches only this process, which ends the others in order.
    const child = spawn(process.execPath, args, {
      cwd: root,
      env,
      stdio: ["ignore", "pipe", "pipe"],
      detached: true,
    });
    started.push({ child, ended: once(child, "exit") });
    return child;
  };
  const [onAgent, onHost] = [on("agent"), on("host")];

  async function run() {
    const onHub = farHub ? on("hub") : onAgent;
    const hub = await says(onHub([cli, "hub", "--listen", "127.0.0.1", "--port", "0"]), "The hub listens");
    if (farHub) {
      const link = await outputOf(onHub([cli, "hub", "enroll", "--host", "127.0.0.1", "--json"]));
      await outputOf(onAgent([cli, "hub", "use", JSON.parse(link).url]));
    }
    const invite = async (...flags) =>
      JSON.parse(await outputOf(onAgent([cli, "invite", "--json", ...flags]))).url;
    const address = via && !farHub ? ["--host", await via(Number(new URL(await invite()).port))] : [];
    const url = await invite("--name", "box", ...address);
    await outputOf(onHost([cli, "join", url, "--workspace", dir, "--mode", "full"]));
    const host = await says(onHost([...hostFlags, cli, "serve"]), "Online for");
    return work({ dir, hub, host, onAgent, onHost });
  }

  const over = new AbortController();
  const interruptions = ["SIGINT", "SIGTERM"].map(async (name) => {
    await once(process, name, { signal: over.signal });
    throw new Error(`Stopped by ${name}.`);
  });
  try {
    return await Promise.race([run(), ...interruptions]);
  } finally {
    over.abort();
    await once(onAgent([cli, "resident", "stop"]), "exit");
    for (const { child, ended } of started.reverse()) {
      child.kill();
      await ended;
    }
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
