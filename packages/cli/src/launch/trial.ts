import { rmSync } from "node:fs";
import { join } from "node:path";
import { ToolHostError } from "@tool-host/protocol";
import { type Launcher, OWN_FOLDER, type Session, type Setup } from "../clients/client.ts";
import { serverCommand } from "../clients/server-command.ts";
import type { ClientProgram } from "./program.ts";
import { writeSetup } from "./session-folder.ts";

/** Throws unless `offered` has the server's tools, and no other that could reach this machine. */
function judge(
  { title, toolPrefix, harmlessTools, npmPackage, testedVersion }: Launcher,
  offered: string[],
): void {
  const strays = offered.filter((name) => !name.startsWith(toolPrefix) && !harmlessTools.includes(name));
  if (strays.length === 0 && offered.includes(`${toolPrefix}ReadFile`)) return;
  const fault =
    strays.length > 0
      ? `would keep tools that may work on this machine: ${[...new Set(strays)].join(", ")}`
      : "would not get tool-host's tools";
  throw new ToolHostError(
    "ToolContractMismatch",
    `${title} was not started, since it ${fault}. If a setting of yours does that, change it. Otherwise upgrade tool-host, or install ${npmPackage}@${testedVersion}.`,
  );
}

/**
 * A client may pass over a flag, a key or a file that it no longer knows, and may gain a tool. So before each session
 * it is set up for a trial and made to show its tools. The outcome is not remembered: plugins, an organization's
 * settings and its maker's servers can all change it, with no file to show that.
 */
export async function requireTrial(
  launcher: Launcher,
  program: ClientProgram,
  setUp: (session: Session) => Setup,
  sessionFolder: string,
): Promise<void> {
  const folder = join(sessionFolder, OWN_FOLDER, "trial");
  // This server has no route, so the trial takes no lease.
  const setup = setUp({ folder, server: await serverCommand([]), briefing: "This is a trial." });
  writeSetup(folder, setup);
  judge(launcher, await launcher.offeredTools({ folder, setup, run: program.runner(folder, setup.env) }));
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
