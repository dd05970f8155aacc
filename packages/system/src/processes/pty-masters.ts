import { openSync } from "node:fs";
import { type Invocation, machineShell, shellName } from "./shell.ts";

/**
 * This process's ends of its PTYs. node-pty leaves them to be inherited and Node cannot change that, so every later
 * child could read and type on terminals that are not its own. Each way of starting a child takes them away.
 */
export const openMasters = new Set<number>();

let nothing: number | undefined;

/** The entries of `stdio` after the third that put /dev/null where the masters would be. */
export function coverForMasters(): (number | "ignore")[] {
  return Array.from({ length: Math.max(2, ...openMasters) - 2 }, (_, at) =>
    openMasters.has(at + 3) ? (nothing ??= openSync("/dev/null", "r")) : "ignore",
  );
}

/** For node-pty, which has no `stdio`. Of the shells, only bash can close a descriptor above 9. */
export function closingMasters(invocation: Invocation): Invocation {
  const shell = machineShell();
  if (openMasters.size === 0 || shellName(shell) !== "bash") return invocation;
  const closings = [...openMasters].map((fd) => `${fd}<&-`).join(" ");
  const script = `exec ${closings}; exec "$@"`;
  return { program: shell, args: ["--norc", "-c", script, "bash", invocation.program, ...invocation.args] };
}
