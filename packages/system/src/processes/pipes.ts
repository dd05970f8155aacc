import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import type { Exit, Launch, Started } from "./child.ts";
import type { Fifos } from "./fifos.ts";
import { openInputPipe } from "./input-pipe.ts";
import { coverForMasters } from "./pty-masters.ts";
import { exitBySignal, watchForRealTime } from "./signals.ts";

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
  try {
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
        ...coverForMasters(),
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
        resolve(signal ? exitBySignal(constants.signals[signal]) : (unreported ?? { code: code ?? 1 }));
      }),
    );
    return { pid: child.pid, stdin, stdout, stderr, exit };
  } catch (error) {
    for (const { reader } of pipes) reader.destroy();
    input?.writer.destroy();
    throw error;
  } finally {
    for (const { writer } of pipes) closeSync(writer);
    if (input) closeSync(input.reader);
  }
}
