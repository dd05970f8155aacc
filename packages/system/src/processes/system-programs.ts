import { type ChildProcess, execFile } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

/** The environment in which to look up a POSIX program. The owner's PATH may lead into a workspace. */
export const SYSTEM_ONLY = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin" };

/** Runs a short program for this process's own needs, outside any lease. Rejects if it fails. */
export async function outputOf(program: string, args: string[], env?: NodeJS.ProcessEnv): Promise<string> {
  const options = { env, timeout: 15_000, maxBuffer: 64 << 20, windowsHide: true };
  return (await promisify(execFile)(program, args, options)).stdout;
}

/** The first line that `child` prints. If it ends without one, `otherwise` is the error's message. */
export function firstLineOf(child: ChildProcess, otherwise: string): Promise<string> {
  return new Promise((resolve, reject) => {
    child.on("error", reject).once("close", () => reject(new Error(otherwise)));
    if (child.stdout) createInterface({ input: child.stdout }).on("error", reject).once("line", resolve);
  });
}
