import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { Socket } from "node:net";
import os from "node:os";
import type { Exit, Launch, Started } from "./child.ts";
import { posixSpawner } from "./posix-spawn.ts";
import { coverForMasters } from "./pty-masters.ts";
import { exitBySignal } from "./signals.ts";

export interface PipeOptions {
  /** Without it the process reads the end of its input at once. */
  stdin: boolean;
  /** Sends stderr to stdout, so that the two keep their order. Windows cannot, and keeps them apart. */
  merge?: boolean;
}

const reading = (fd: number) => new Socket({ fd, readable: true, writable: false });

function writing(fd: number): Socket {
  const socket = new Socket({ fd, readable: false, writable: true });
  // A pipe cannot be half closed.
  return socket.once("finish", () => socket.destroy());
}

function startWithLibc(launch: Launch, options: PipeOptions): Started {
  const spawner = posixSpawner();
  const unused = new Set<number>();
  const pipe = () => {
    const ends = spawner.pipe();
    unused.add(ends.reader).add(ends.writer);
    return ends;
  };
  const use = (fd: number) => (unused.delete(fd), fd);
  try {
    const input = options.stdin ? pipe() : undefined;
    const out = pipe();
    const err = options.merge ? undefined : pipe();
    return {
      ...spawner.spawn(launch, [input?.reader, out.writer, (err ?? out).writer]),
      stdin: input && writing(use(input.writer)),
      stdout: reading(use(out.reader)),
      stderr: err && reading(use(err.reader)),
    };
  } finally {
    for (const fd of unused) spawner.close(fd);
  }
}

const throughMergingShell = ({ program, args }: Launch) => ({
  program: "/bin/sh",
  args: ["-c", 'exec "$@" 2>&1', "sh", program, ...args],
});

async function startWithNode(launch: Launch, options: PipeOptions): Promise<Started> {
  const onWindows = process.platform === "win32";
  const { program, args } = options.merge && !onWindows ? throughMergingShell(launch) : launch;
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
        options.stdin ? "pipe" : "ignore",
        "pipe",
        "pipe",
        ...files,
        ...coverForMasters().slice(files.length),
      ],
    });
    const { pid, stdin, stdout, stderr } = child;
    if (pid === undefined || !stdout) throw (await once(child, "error"))[0];
    const exit = new Promise<Exit>((resolve) =>
      child.once("exit", (code, signal) =>
        resolve(signal ? exitBySignal(os.constants.signals[signal]) : { code: code ?? 1 }),
      ),
    );
    return { pid, stdin: stdin ?? undefined, stdout, stderr: stderr ?? undefined, exit };
  } finally {
    for (const fd of files) closeSync(fd);
  }
}

/** Starts a process without a terminal, as the leader of a new session. */
export async function startPiped(launch: Launch, options: PipeOptions): Promise<Started> {
  const started =
    process.platform === "linux" ? startWithLibc(launch, options) : await startWithNode(launch, options);
  const { stdin, stdout, stderr, exit } = started;
  for (const stream of [stdin, stdout, stderr]) stream?.on("error", () => undefined);
  if (stdin) void exit.then(() => stdin.destroy());
  return started;
}
