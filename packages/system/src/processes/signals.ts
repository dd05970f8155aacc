import { existsSync } from "node:fs";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { posixLine } from "@tool-host/core";
import type { Exit } from "./child.ts";
import { fatalSignalOf } from "./process-table.ts";

// Node.js reports a child that a real-time signal ended as one that exited with 0. A process in between could tell,
// but would slow every command and take the shell's place as leader of its group. So a shell catches these signals
// and leaves a mark, and any other program's true status is read before Node.js collects it.

/** As glibc and bash number them. */
const [RTMIN, RTMAX] = [34, 64];
const REAL_TIME = Array.from({ length: RTMAX - RTMIN + 1 }, (_, at) => RTMIN + at);
const SIGNALLED = 128;

const isRealTime = (number: number) => process.platform === "linux" && REAL_TIME.includes(number);

function nameOf(number: number): string | undefined {
  if (!isRealTime(number)) return Object.entries(constants.signals).find(([, each]) => each === number)?.[0];
  const [above, below] = [number - RTMIN, RTMAX - number];
  return above <= below ? `SIGRTMIN${above ? `+${above}` : ""}` : `SIGRTMAX${below ? `-${below}` : ""}`;
}

export const exitBySignal = (number: number): Exit => ({ code: SIGNALLED + number, signal: nameOf(number) });

/** The signal that a shell or the sandbox means by this status. A program may also have chosen the status itself. */
export const signalMeantBy = (code: number) => nameOf(code - SIGNALLED);

/** Shell commands after which a real-time signal creates the file `mark`, and ends the shell with its usual status. */
export const realTimeTraps = (mark: string) =>
  `tool_host_mark=${posixLine([mark])}; for tool_host_signal in ${REAL_TIME.join(" ")}; do ` +
  `trap 'true 2>/dev/null >"$tool_host_mark"; exit '$((${SIGNALLED} + tool_host_signal)) $tool_host_signal; done 2>/dev/null`;

/** The exit of a shell that was given `realTimeTraps(mark)`. */
export function afterTraps(exit: Exit, mark: string): Exit {
  const number = exit.code - SIGNALLED;
  return isRealTime(number) && existsSync(mark) ? exitBySignal(number) : exit;
}

/** The signal that was last seen to be ending each child that has not been collected, or 0. */
const uncollected = new Map<number, number>();

/** Of all children, since libuv collects all that have ended whenever one has. */
function readStatuses(): void {
  for (const [pid, number] of uncollected) uncollected.set(pid, fatalSignalOf(pid) || number);
}

/**
 * Gives a function to call at the exit of `pid`, which tells the real-time signal that ended it, if one was seen to.
 * A dying process has its status before it closes its output, and libuv reads pipes before it collects children.
 */
export function watchForRealTime(pid: number, output: Readable): () => Exit | undefined {
  if (process.platform !== "linux") return () => undefined;
  uncollected.set(pid, 0);
  // Starting this one took long enough for others to end.
  if (uncollected.size > 1) readStatuses();
  const push = output.push.bind(output);
  // The `end` event would wait for whoever reads the stream.
  output.push = (chunk: unknown) => {
    if (chunk === null) readStatuses();
    return push(chunk);
  };
  return () => {
    const number = uncollected.get(pid) ?? 0;
    uncollected.delete(pid);
    return number > constants.signals.SIGSYS ? exitBySignal(number) : undefined;
  };
}
