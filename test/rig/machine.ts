import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findRunningHub, stopRunningHub } from "@tool-host/platform";
import { listResidents, stopResidents } from "../../packages/cli/src/resident/control.ts";
import { afterTest, type Defer, scratch } from "./scratch.ts";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

export interface RunOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string | Buffer;
}

/** Another account than the tests' own, and the programs that it can reach. */
export interface Account {
  id?: number;
  node: string;
  cli: string;
}

/** A process of the built program. */
export class Running {
  stdout = "";
  stderr = "";
  readonly child;
  /** The exit status, or the signal's name. */
  readonly exited: Promise<number | string>;

  constructor(
    args: string[],
    { env, cwd }: RunOptions,
    account: Account = { node: process.execPath, cli: CLI },
  ) {
    this.child = spawn(account.node, [account.cli, ...args], { env, cwd, uid: account.id, gid: account.id });
    this.child.stdin.on("error", () => {});
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    this.exited = once(this.child, "close").then(([status, signal]) => status ?? signal);
  }

  /** Waits until what it has printed matches, `times` times. */
  says(pattern: RegExp, times = 1) {
    return new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const found = [...(this.stdout + this.stderr).matchAll(new RegExp(pattern, "g"))][times - 1];
        if (!found) return;
        for (const stream of [this.child.stdout, this.child.stderr]) stream.off("data", look);
        resolve(found);
      };
      for (const stream of [this.child.stdout, this.child.stderr]) stream.on("data", look);
      void this.exited.then(() => reject(new Error(`It ended without saying ${pattern}:\n${this.stderr}`)));
      look();
    });
  }

  stop(signal: NodeJS.Signals = "SIGTERM") {
    this.child.kill(signal);
    this.child.kill("SIGCONT");
    return this.exited;
  }
}

/** One throwaway machine: a state folder, a user's home folder, and the processes started on it. */
export class Machine {
  readonly root: string;
  readonly home: string;
  account: Account | undefined;
  readonly env: Record<string, string | undefined>;

  constructor(
    readonly defer: Defer = afterTest,
    env: RunOptions["env"] = {},
  ) {
    this.root = scratch({}, defer);
    this.home = join(this.root, "state");
    mkdirSync(join(this.root, "user"));
    const user = {
      HOME: join(this.root, "user"),
      PATH: process.env.PATH,
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
    };
    this.env = { ...user, TOOL_HOST_HOME: this.home, TOOL_HOST_CREDENTIALS: "file", ...env };
    // A command may have started one in the background.
    defer(() => stopRunningHub(this.home));
    defer(() => stopResidents(this.home));
  }

  /** The resident processes that commands have started here. */
  residents() {
    return listResidents(this.home);
  }

  /** Kills a command together with the resident that runs it, so that neither can clean up after the other. */
  crash(running: Running) {
    const pids = this.residents().flatMap(({ pid, busy }) => (busy ? pid : []));
    for (const pid of pids) process.kill(pid, "SIGSTOP");
    const exited = running.stop("SIGKILL");
    for (const pid of pids) process.kill(pid, "SIGKILL");
    return exited;
  }

  /** Starts a command that keeps running. It is stopped when the test ends. */
  start(args: string[], { env, cwd = this.root }: RunOptions = {}) {
    const running = new Running(args, { env: { ...this.env, ...env }, cwd }, this.account);
    this.defer(() => running.stop());
    return running;
  }

  /** Runs a command to its end. */
  async run(args: string[], options: RunOptions = {}) {
    const running = this.start(args, options);
    running.child.stdin.end(options.input);
    return { status: await running.exited, stdout: running.stdout, stderr: running.stderr };
  }

  /** Runs a command with `--json`, and gives the document that it printed. */
  async json(...args: string[]) {
    const { stdout, stderr } = await this.run([...args, "--json"]);
    try {
      return JSON.parse(stdout);
    } catch {
      throw new Error(`tool-host ${args.join(" ")} printed no JSON:\n${stdout}${stderr}`);
    }
  }

  /** Runs a command that must succeed. */
  async ok(...args: string[]) {
    const { status, stdout, stderr } = await this.run(args);
    if (status !== 0)
      throw new Error(`tool-host ${args.join(" ")} ended with ${status}:\n${stdout}${stderr}`);
    return stdout;
  }

  /** Starts a hub: by default on a free loopback port, and with `[]` as it ran last. */
  async startHub(flags = ["--listen", "127.0.0.1", "--port", "0"]) {
    const running = this.start(["hub", ...flags]);
    await running.says(/The hub listens/);
    return Object.assign(running, await findRunningHub(this.home));
  }

  /** Starts the host, and waits until it is online for that many pairings. */
  async serve(pairings = 1, options?: RunOptions) {
    const running = this.start(["serve"], options);
    await running.says(/Online for/, pairings);
    return running;
  }
}
