import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { accessSync, constants, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isWithin, realPath } from "@tool-host/core";
import { stopRunningHub, withFileErrors } from "@tool-host/platform";
import { Changes, within } from "@tool-host/protocol";

export type Actor = "agent" | "owner";

/** The bundle is one flat folder, so the program lies beside this code. */
const PROGRAM = fileURLToPath(new URL("cli.js", import.meta.url));
const STOP_MS = 15_000;

/** Makes a command stop when its stdin closes: on every system, and also if the demo is killed. */
const TETHER =
  'data:text/javascript,process.stdin.on("end",()=>process.emit("SIGTERM")||process.exit(1)).resume().unref()';

/** One process of the program. */
export class DemoProcess {
  /** stdout and stderr together. */
  printed = "";
  /** Resolves to the exit status, which is null after a signal. */
  readonly ended: Promise<number | null>;
  private isOver = false;
  private readonly changes = new Changes();

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    const hear = (text: string) => {
      this.printed += text;
      this.changes.notify();
    };
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", hear);
    child.stdin.on("error", () => undefined);
    child.on("error", (error) => hear(error.message));
    this.ended = new Promise((resolve) => child.once("close", resolve));
    void this.ended.then(() => {
      this.isOver = true;
      this.changes.notify();
    });
  }

  /** Waits until `isReady`, which it asks whenever the process has printed something. False if it ends first. */
  async until(isReady: () => Promise<unknown>): Promise<boolean> {
    for (let seen = ""; !this.isOver;) {
      if (seen === this.printed) await this.changes.next();
      seen = this.printed;
      // What it printed on becoming ready may still be in the pipe.
      if (await isReady()) return setImmediate(true);
    }
    return false;
  }

  async stop(): Promise<void> {
    this.child.stdin.end();
    if ((await within(STOP_MS, this.ended)) === undefined) this.child.kill("SIGKILL");
    await this.ended;
  }
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Two throwaway machines in one temporary folder, and the processes that run on them. */
export class DemoMachines {
  readonly root: string;
  private readonly processes: DemoProcess[] = [];

  /** The folder is made outside `avoid`, unless that holds every temporary folder. */
  constructor(avoid: string | undefined) {
    const candidates = [tmpdir(), "/tmp", "/var/tmp"].map(realPath).filter(isWritable);
    const parent = candidates.find((each) => avoid === undefined || !isWithin(avoid, each)) ?? tmpdir();
    this.root = withFileErrors(parent, () => realPath(mkdtempSync(join(parent, "tool-host-demo-"))));
  }

  /** The state folder of an actor's machine. */
  homeOf(actor: Actor): string {
    return join(this.root, actor);
  }

  /** Starts a command. Unless its stdin is needed for `input`, it cannot outlive the demo. */
  start(actor: Actor, args: string[], input?: string): DemoProcess {
    const inherited = Object.entries(process.env).filter(([name]) => !/_proxy$|^TOOL_HOST_/i.test(name));
    // An empty home folder keeps the user's own shell start-up files out of it.
    const userHome = join(this.root, "home");
    mkdirSync(userHome, { recursive: true });
    const tether = input === undefined ? ["--import", TETHER] : [];
    const child = spawn(process.execPath, [...tether, PROGRAM, ...args], {
      cwd: this.root,
      env: {
        ...Object.fromEntries(inherited),
        HOME: userHome,
        TOOL_HOST_HOME: this.homeOf(actor),
        TOOL_HOST_CREDENTIALS: "file",
      },
      // Ctrl-C reaches only the demo, which then ends the others in order.
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    const running = new DemoProcess(child);
    this.processes.push(running);
    if (input !== undefined) child.stdin.end(input);
    return running;
  }

  async close(): Promise<void> {
    for (const running of this.processes.splice(0).reverse()) await running.stop();
    // Had the hub died, the agent would have started another in the background.
    await stopRunningHub(this.homeOf("agent")).catch(() => undefined);
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}
