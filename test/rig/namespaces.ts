import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { CLI, Machine, Running } from "./machine.ts";
import { lacks, needs } from "./programs.ts";
import { afterTest, type Defer, scratch } from "./scratch.ts";

/** Holds the namespaces that `command` makes until the test ends, and gives the process to enter them by. */
async function hold(...command: string[]) {
  const holder = spawn(command[0], [...command.slice(1), "sh", "-c", "echo; exec cat"]);
  const gone = once(holder, "close");
  afterTest(() => (holder.stdin.end(), gone));
  await Promise.race([once(holder.stdout, "data"), gone]);
  return String(holder.pid);
}

const ENTER = ["--user", "--preserve-credentials", "--mount"];

function needsNamespaces(context: TestContext, unshare: string[]) {
  for (const program of ["unshare", "nsenter", "ip"]) needs(context, program);
  if (spawnSync(unshare[0], [...unshare.slice(1), "true"]).status !== 0) lacks(context, "user namespaces");
}

/** Listens in its own network, and hands each connection to its parent. */
const LISTENER = `
  const listening = process.argv.slice(1).map((port) => new Promise((done) =>
    net.createServer({ pauseOnConnect: true }, (socket) => process.send(port, socket)).listen(port, "127.0.0.1", done)));
  Promise.all(listening).then(() => console.log());
  process.on("disconnect", () => process.exit());`;

/**
 * A network that has only loopback, where `ports` lead to the same ports of the test's own loopback. It gives the
 * words that run a command in it.
 */
export async function loopbackOnly(context: TestContext, ports: number[], defer: Defer) {
  const unshare = ["unshare", "--user", "--map-root-user", "--net"];
  needsNamespaces(context, unshare);
  const start = ["sh", "-c", `${needs(context, "ip")} link set lo up && exec "$@"`, "sh"];
  const holder = spawn(
    unshare[0],
    [...unshare.slice(1), ...start, process.execPath, "-e", LISTENER, ...ports.map(String)],
    {
      stdio: ["ignore", "pipe", "inherit", "ipc"],
    },
  );
  defer(() => holder.kill());
  holder.on("message", (port, inside) => {
    const outside = connect(Number(port), "127.0.0.1");
    inside
      ?.on("error", () => outside.destroy())
      .pipe(outside)
      .on("error", () => inside.destroy())
      .pipe(inside);
  });
  await once(holder.stdout, "data");
  return [
    needs(context, "nsenter"),
    "--target",
    String(holder.pid),
    "--user",
    "--preserve-credentials",
    "--net",
  ];
}

/** A machine with a network of its own, on which shell lines are run. */
class Isolated extends Machine {
  constructor(
    readonly pid: string,
    path: string,
  ) {
    super(afterTest, { PATH: path });
  }

  /** Starts one command, as a person would type it. */
  type(line: string, env = {}) {
    const running = new Running(
      [this.pid, ...ENTER, "--net", `--wd=${this.root}`, "bash", "-c", `exec ${line}`],
      { env: { ...this.env, ...env } },
      { node: "nsenter", cli: "--target" },
    );
    afterTest(() => running.stop());
    return running;
  }

  /** Runs one that must succeed, and gives what it printed. */
  async does(line: string, env = {}) {
    const running = this.type(line, env);
    running.child.stdin.end();
    if ((await running.exited) !== 0) throw new Error(`${line} failed:\n${running.stdout}${running.stderr}`);
    return running.stdout;
  }

  script(lines: string) {
    return this.does('bash -ec "$LINES_TO_RUN"', { LINES_TO_RUN: lines });
  }
}

/**
 * Three network namespaces. The agent and the host each have one cable, to the hub, which they know as hub.example.com.
 * All is inside a user namespace with mounts of its own, so it needs no root and leaves nothing behind.
 */
export async function threeNetworks(context: TestContext) {
  const unshare = ["unshare", "--user", "--map-root-user", "--mount", "--net"];
  needsNamespaces(context, unshare);
  const files = scratch({
    "tool-host": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    hosts: "127.0.0.1 localhost\n192.0.2.1 hub.example.com\n",
  });
  chmodSync(join(files, "tool-host"), 0o755);
  const path = `${files}:${process.env.PATH}:/usr/sbin:/sbin`;
  const hub = new Isolated(await hold(...unshare), path);
  await hub.script(
    `mount --bind ${files}/hosts /etc/hosts; ip link set lo up; ip address add 192.0.2.1/32 dev lo`,
  );

  async function cabled(name: string, network: string) {
    const machine = new Isolated(
      await hold("nsenter", "--target", hub.pid, ...ENTER, "unshare", "--net"),
      path,
    );
    await hub.script(`ip link add ${name} type veth peer name cable netns ${machine.pid}
      ip address add ${network}.1/24 dev ${name}; ip link set ${name} up`);
    await machine.script(`ip link set lo up; ip address add ${network}.2/24 dev cable; ip link set cable up
      ip route add 192.0.2.1/32 via ${network}.1`);
    return Object.assign(machine, { address: `${network}.2` });
  }
  return { hub, agent: await cabled("to-agent", "198.51.100"), host: await cabled("to-host", "203.0.113") };
}
