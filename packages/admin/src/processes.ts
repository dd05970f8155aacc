import { execFile, spawn } from "node:child_process";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type LocalServer, serveLocal } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";

const PATIENCE_MS = 30_000;

/** Runs one of the system's own tools. Resolves to its complaint, or to undefined if it worked. */
export function complaintOf(program: string, ...args: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, args, { timeout: PATIENCE_MS, windowsHide: true }, (error, _stdout, stderr) => {
      if (error?.code === "ENOENT") resolve(`there is no ${program}`);
      else resolve(error ? stderr.trim() || error.message.trim() : undefined);
    });
  });
}

/** Starts a process that outlives this one. The caller finds out by itself whether it runs. */
export function startDetached([program = "", ...args]: string[], env: Record<string, string> = {}) {
  const options = { cwd: homedir(), env: { ...process.env, ...env }, detached: true, windowsHide: true };
  const child = spawn(program, args, { ...options, stdio: "ignore" });
  child.on("error", () => undefined).unref();
  return child;
}

/** Waits for a process to start or end, and fails with the message `otherwise` if it does not. */
export async function eventually(holds: () => boolean | Promise<boolean>, otherwise: string): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new ToolHostError("Timeout", otherwise);
    await sleep(50);
  }
}

/** As `exclusively`, for an installation's socket, but it waits a while for the other process to finish. */
export async function inTurn<T>(socket: string, work: () => Promise<T>): Promise<T> {
  let lock: LocalServer | undefined;
  const take = async () => (lock = await serveLocal(socket, () => undefined)) !== undefined;
  await eventually(take, "tool-host is being installed or upgraded there. Try again when that has finished.");
  return work().finally(() => lock?.close());
}

/** Runs `work` while this process holds `socket`, or fails with the message `busy` if another does. */
export async function exclusively<T>(socket: string, busy: string, work: () => Promise<T>): Promise<T> {
  const lock = await serveLocal(socket, () => undefined);
  if (!lock) throw new ToolHostError("FileInUse", busy);
  return work().finally(() => lock.close());
}
