import { clipped } from "@tool-host/core";
import type { Running } from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import { confirm, isInteractive } from "./input.ts";
import { notice } from "./output.ts";

export const END_FLAG = ["-y, --yes", "do not ask before ending what runs"] as const;

/** Names what a change is about to end. */
export function nameEndings(running: Running[]): void {
  if (running.length > 0) notice("This ends:");
  for (const { jobId, what, name } of running) {
    const sort = jobId ? `job ${jobId}` : (what?.en.toLowerCase() ?? "command");
    notice(name === undefined ? `  ${sort}` : `  ${sort}: ${clipped(name.replaceAll("\n", " "), 200)}`);
  }
}

/** As `nameEndings`, and a person at a terminal is asked. A script is not, since taking access back must not stall. */
export async function confirmEndings(running: Running[], { yes = false }: { yes?: boolean }): Promise<void> {
  nameEndings(running);
  if (running.length > 0 && !yes && isInteractive() && !(await confirm("Go on?")))
    throw new ToolHostError("Cancelled", "Nothing was changed.");
}
