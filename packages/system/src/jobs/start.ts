import { spawn } from "node:child_process";
import { parse } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, parseJson, ToolHostError, WireFailure } from "@tool-host/protocol";
import * as z from "zod";
import { coverForMasters } from "../processes/pty-masters.ts";
import { firstLineOf } from "../processes/system-programs.ts";
import type { SupervisorInput } from "./record.ts";

const Answer = z.object({ error: WireFailure.optional() });

/** Resolves once the job runs, under a supervisor that has no tie to this process. */
export async function startSupervisor(input: SupervisorInput): Promise<void> {
  const program = fileURLToPath(new URL("job-supervisor.cjs", import.meta.url));
  const supervisor = spawn(process.execPath, [program], {
    cwd: parse(input.home).root,
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "pipe", "ignore", ...coverForMasters()],
  });
  try {
    // The environment may hold secrets, so it goes neither on a command line nor to the disk.
    supervisor.stdin?.on("error", () => undefined).end(JSON.stringify(input));
    const line = await firstLineOf(supervisor, "it ended at once").catch((error: unknown) => {
      throw new ToolHostError(
        "Internal",
        `The process that would keep the job did not start (${messageOf(error)}). If tool-host was upgraded on this machine, restart it.`,
      );
    });
    const { error } = Answer.parse(parseJson(line));
    if (error) throw ToolHostError.from(error);
  } finally {
    supervisor.stdout?.destroy();
    supervisor.unref();
  }
}
