import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { askLocal } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import { expect } from "vitest";
import * as z from "zod";
import { CLI, Machine } from "./machine.ts";
import { find } from "./programs.ts";
import { afterTest, scratch } from "./scratch.ts";

const TOOLS = "sh bash cat cp env gzip head id ldd mkdir mv rm rmdir sha256sum sleep stat tar uname".split(
  " ",
);

/** A folder for PATH that has a system's usual tools, no Node and no systemd. `scripts` take the place of some. */
export function plainTools(scripts: Record<string, string | null> = {}, defer = afterTest) {
  const bin = scratch({}, defer);
  fs.chmodSync(bin, 0o755);
  for (const name of TOOLS) if (!(name in scripts) && find(name)) fs.symlinkSync(find(name), join(bin, name));
  for (const [name, script] of Object.entries(scripts))
    if (script !== null) fs.writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return bin;
}

/** An agent's machine whose hub, if one is started, takes a free port of loopback. */
export async function agentWithHub() {
  const agent = new Machine();
  return Object.assign(agent, { hub: await agent.startHub() });
}

/** A user's home folder on this machine, and the command that gives a shell there. It has this Node, unless `scripts` say otherwise. */
export function farMachine(scripts: Record<string, string | null> = {}, home = scratch()) {
  const bin = plainTools({ node: `exec "${process.execPath}" "$@"`, ...scripts });
  const [root, state] = [join(home, ".local/share/tool-host"), join(home, ".tool-host")];
  const env = { HOME: home, PATH: bin, SHELL: "/bin/sh" };
  const pid = async (folder = state) =>
    (await askLocal(join(folder, "host/control.sock"), { type: "status" }, z.object({ pid: z.int() })))?.pid;
  async function kill(signal = "SIGKILL", folder = state) {
    const running = await pid(folder);
    if (running) process.kill(running, signal);
    while (running && fs.existsSync(`/proc/${running}/exe`))
      await new Promise((next) => setTimeout(next, 10));
  }
  afterTest(() => kill("SIGTERM"));
  return {
    ...{ home, root, state, env, pid, kill },
    via: `cd "${home}" && exec env -i HOME="${home}" PATH="${bin}" SHELL=/bin/sh sh`,
    /** Runs one of the owner's commands there. */
    owner: (...args: string[]) =>
      new Promise((done) =>
        execFile(join(root, "tool-host"), [...args, "--json"], { env }, (error, stdout) =>
          done(orUndefined(() => JSON.parse(stdout)) ?? error),
        ),
      ),
  };
}

/** The files and links below a folder. */
export const filesIn = (folder: string) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => !fs.lstatSync(join(folder, name)).isDirectory());

/** From now on `agent` runs another build, in whose every process `code` runs first. */
export function upgradeAgent(agent: Machine, code = "") {
  const [from, root] = [dirname(dirname(CLI)), scratch()];
  fs.cpSync(join(from, "dist"), join(root, "dist"), {
    recursive: true,
    filter: (path) => !path.endsWith("bytecode"),
  });
  for (const name of ["package.json", "node_modules"]) fs.symlinkSync(join(from, name), join(root, name));
  const cli = join(root, "dist/cli.js");
  fs.writeFileSync(cli, fs.readFileSync(CLI, "utf8").replace("\n", `\n// ${root}\n${code}\n`));
  agent.account = { node: process.execPath, cli };
}

/** Runs a command, a copy and a job on `box`, in its folder `project`. */
export async function expectWork(agent, word: string) {
  expect(await agent.ok("exec", "box", "--", "echo", word)).toBe(`${word}\n`);
  const bytes = Buffer.alloc(12_000_000, word);
  fs.writeFileSync(join(agent.root, word), bytes);
  await agent.ok("push", word, `box:${word}`);
  await agent.ok("pull", `box:${word}`, `${word}.back`);
  expect(fs.readFileSync(join(agent.root, `${word}.back`)).equals(bytes)).toBe(true);
  const job = (await agent.ok("exec", "box", "--detach", "--", "echo", word)).trim();
  expect(await agent.ok("jobs", "logs", job, "--follow")).toBe(`${word}\n`);
}
