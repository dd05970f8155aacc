import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import os from "node:os";
import { join } from "node:path";
import { makePrivateFolder } from "@tool-host/platform";
import type { Exit, Launch, Started } from "./child.ts";
import { coverForMasters } from "./pty-masters.ts";
import { exitBySignal, watchForRealTime } from "./signals.ts";
import { firstLineOf, outputOf, SYSTEM_ONLY } from "./system-programs.ts";

const BATCH = 8;

interface OutputPipe {
  reader: Socket;
  /** For the child. The caller closes it. */
  writer: number;
}

/**
 * Real pipes for a child's output. Node's own are sockets, on which Linux fails `echo x > /dev/stderr`, and one of
 * which cannot be both stdout and stderr. Making a FIFO costs a process, so they are made in batches and used again.
 */
export class Fifos {
  private readonly free: string[] = [];
  private made = 0;
  private making: Promise<boolean> | undefined;

  constructor(private readonly leaseFolder: string) {}

  /** Undefined where there is no need for one, or no way to make one. */
  async open(): Promise<OutputPipe | undefined> {
    if (process.platform !== "linux") return undefined;
    for (;;) {
      const path = this.free.pop();
      if (path !== undefined) return this.connect(path);
      if (!(await (this.making ??= this.make().finally(() => (this.making = undefined))))) return undefined;
    }
  }

  private connect(path: string): OutputPipe | undefined {
    let fd: number | undefined;
    try {
      fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      const writer = openSync(path, constants.O_WRONLY);
      const reader = new Socket({ fd, readable: true, writable: false });
      // Only the end of the stream shows that no process of the last command can still write here.
      reader.once("end", () => this.free.push(path));
      return { reader, writer };
    } catch {
      if (fd !== undefined) closeSync(fd);
      return undefined;
    }
  }

  private async make(): Promise<boolean> {
    try {
      const folder = makePrivateFolder(join(this.leaseFolder, "pipes"));
      const paths = Array.from({ length: BATCH }, () => join(folder, String(this.made++)));
      await outputOf("mkfifo", ["-m", "600", ...paths], SYSTEM_ONLY);
      this.free.push(...paths);
      return true;
    } catch {
      return false;
    }
  }
}

interface InputPipe {
  writer: Socket;
  /** For the child. The caller closes it. */
  reader: number;
}

/** Makes a pipe, says where /proc shows it, and holds it until its own input ends. */
const LEND_PIPE = "exec 3<&0; : | { exec 4<&0; cd -P /proc/self/fd && pwd -P && read -r line <&3; }";

function connect(path: string): InputPipe {
  const reader = openSync(path, constants.O_RDONLY);
  try {
    const writer = new Socket({ fd: openSync(path, constants.O_WRONLY), readable: false, writable: true });
    // A pipe cannot be half closed.
    return { reader, writer: writer.once("finish", () => writer.destroy()) };
  } catch (error) {
    closeSync(reader);
    throw error;
  }
}

/**
 * A real pipe for a child's input. Node's own is a socket, which Linux cannot open as /dev/stdin, and opening a FIFO
 * would wait for ever once the input has ended. Undefined where there is no need for one.
 */
async function openInputPipe(): Promise<InputPipe | undefined> {
  if (process.platform !== "linux") return undefined;
  const lender = spawn("/bin/sh", ["-c", LEND_PIPE], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "ignore", ...coverForMasters()],
  });
  try {
    const folder = await firstLineOf(lender, "no pipe could be made for its input");
    return connect(`${folder}/4`);
  } finally {
    lender.stdin?.destroy();
  }
}

export interface PipeOptions {
  /** Without it the process reads the end of its input at once. */
  stdin: boolean;
  /** Sends stderr to stdout, so that the two keep their order. Windows cannot, and keeps them apart. */
  merge?: boolean;
}

const throughMergingShell = ({ program, args }: Launch) => ({
  program: "/bin/sh",
  args: ["-c", 'exec "$@" 2>&1', "sh", program, ...args],
});

/** Starts a process without a terminal, as the leader of a new session. */
export async function startPiped(launch: Launch, options: PipeOptions, fifos: Fifos): Promise<Started> {
  const onWindows = process.platform === "win32";
  const input = options.stdin ? await openInputPipe() : undefined;
  const out = await fifos.open();
  const err = options.merge ? undefined : await fifos.open();
  const pipes = [out, err].filter((pipe) => pipe !== undefined);
  const { program, args } = options.merge && !out && !onWindows ? throughMergingShell(launch) : launch;
  const files: number[] = [];
  try {
    for (const [path, flags] of launch.files ?? []) files.push(openSync(path, flags));
    const child = spawn(program, args, {
      cwd: launch.folder,
      env: launch.env,
      detached: !onWindows,
      windowsHide: true,
      windowsVerbatimArguments: launch.verbatim,
      stdio: [
        input?.reader ?? (options.stdin ? "pipe" : "ignore"),
        out?.writer ?? "pipe",
        (options.merge ? out : err)?.writer ?? "pipe",
        ...files,
        ...coverForMasters().slice(files.length),
      ],
    });
    const stdout = out?.reader ?? child.stdout;
    if (child.pid === undefined || !stdout) throw (await once(child, "error"))[0];
    const stderr = err?.reader ?? child.stderr ?? undefined;
    const stdin = input?.writer ?? child.stdin ?? undefined;
    for (const stream of [stdin, stdout, stderr]) stream?.on("error", () => undefined);
    const realTimeExit = watchForRealTime(child.pid, stdout);
    const exit = new Promise<Exit>((resolve) =>
      child.once("exit", (code, signal) => {
        stdin?.destroy();
        const unreported = realTimeExit();
        resolve(signal ? exitBySignal(os.constants.signals[signal]) : (unreported ?? { code: code ?? 1 }));
      }),
    );
    return { pid: child.pid, stdin, stdout, stderr, exit };
  } catch (error) {
    for (const { reader } of pipes) reader.destroy();
    input?.writer.destroy();
    throw error;
  } finally {
    for (const fd of [...files, ...pipes.map(({ writer }) => writer)]) closeSync(fd);
    if (input) closeSync(input.reader);
  }
}
