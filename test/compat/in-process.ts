import { vi } from "vitest";
import { createProgram } from "../../packages/cli/src/program.ts";
import type { Machine } from "../rig/machine.ts";

/**
 * Runs a command of `machine` in this process, since a process for each of so many would take too long, and gives what
 * it printed and its status. It borrows the environment and stdout, so only one can run at a time.
 */
export async function runInProcess(machine: Machine, args: string[]) {
  for (const name of Object.keys({ ...process.env, ...machine.env })) vi.stubEnv(name, machine.env[name]);
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"].map((name) => [name, process.listeners(name)]);
  let printed = "";
  const spies = [
    vi.spyOn(process.stdout, "write").mockImplementation((text, done) => ((printed += text), done?.(), true)),
    vi.spyOn(process.stderr, "write").mockReturnValue(true),
  ];
  try {
    await createProgram().parseAsync(args, { from: "user" });
    return { stdout: printed, status: process.exitCode ?? 0 };
  } catch (error) {
    throw new Error(`tool-host ${args.join(" ")}: ${error.message}`, { cause: error });
  } finally {
    for (const spy of spies) spy.mockRestore();
    for (const [name, before] of signals)
      for (const each of process.listeners(name)) if (!before.includes(each)) process.off(name, each);
    process.exitCode = undefined;
    vi.unstubAllEnvs();
  }
}
