import { systemCode } from "@tool-host/protocol";
import type { Command } from "commander";
import { command } from "../declare.ts";

async function demo({ workspace }: { workspace?: string }): Promise<void> {
  const stop = new AbortController();
  let readerLeft = false as boolean;
  // A second signal must not cut the clean-up short: under `npm start`, one Ctrl-C arrives twice.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => stop.abort());
  process.stdout.on("error", (error) => {
    readerLeft ||= systemCode(error) === "EPIPE";
    stop.abort();
  });
  const { runDemo } = await import("../demo/demo.ts");
  await runDemo(workspace, stop.signal).catch((error: unknown) => {
    if (!readerLeft) throw error;
  });
}

export function declareDemo(program: Command): void {
  command(program, "demo", "Watch a scripted agent work through a real hub and host", "--workspace .")
    .option("--workspace <dir>", "look around this folder, read-only, in place of the sample project")
    .action(demo);
}
