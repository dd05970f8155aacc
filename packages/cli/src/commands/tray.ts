import { explain, type Words } from "@tool-host/core";
import { NO_BROWSER, openLog } from "@tool-host/platform";
import { messageOf, onAbort } from "@tool-host/protocol";
import type { Command } from "commander";
import { dataCommand } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { interruption, readLink } from "../terminal/input.ts";
import { type JsonFlag, notice, report } from "../terminal/output.ts";

type TrayFlags = JsonFlag & { open: boolean };

/** A launcher, a link handler and autostart have no terminal, and nobody reads what they print. */
async function alertUnlessRead(problem: Words, { json }: TrayFlags): Promise<void> {
  if (json || process.stderr.isTTY) return;
  const [{ alertDesktop }, { ownerLanguage, systemLanguage }] = await Promise.all([
    import("@tool-host/satellite-tray"),
    import("@tool-host/host"),
  ]);
  await alertDesktop(problem, await loadHost().then(({ state }) => ownerLanguage(state), systemLanguage));
}

async function tray(words: string[], flags: TrayFlags): Promise<void> {
  const { state } = await loadHost();
  const { callSatellite, Satellite } = await import("@tool-host/satellite-tray");
  const launch = { link: words.length > 0 ? await readLink(words) : undefined, open: flags.open };
  // Text that is not for a terminal may end up in a log, so it holds no ticket. Only the JSON holds the lasting secret.
  async function tell(news: string, { url, once }: { url: string; once?: string }): Promise<void> {
    const way = process.stdout.isTTY
      ? `Its window opens once, within two minutes, at ${once ?? ""}`
      : "To get the address of its window, run tool-host tray --no-open in a terminal.";
    report(flags, { url }, once ? [news, way] : [news]);
    if (once && launch.open) await alertUnlessRead(NO_BROWSER, flags);
  }

  const satellite = await Satellite.start(state, () => openLog("host"));
  if (!satellite) {
    const entrance = await callSatellite(state, launch);
    return entrance
      ? tell("The satellite is already running.", entrance)
      : tray(launch.link ? [launch.link] : [], flags);
  }
  onAbort(interruption(), () => void satellite.quit());
  const entrance = await satellite.receive(launch).catch((error: unknown) => {
    notice(messageOf(error));
    // The window was opened already, to say what is wrong with the invite.
    launch.open = false;
    return satellite.receive({ open: false });
  });
  await tell("The satellite is running.", entrance);
  (await import("../compiler.ts")).optimizeSooner();
  await satellite.ended;
}

export function declareTray(program: Command): void {
  dataCommand(program, "tray", "Go online with a tray icon and a window, in place of serve")
    .argument("[link...]", "an invite to ask the owner about, or - to read it from standard input")
    .option("--no-open", "do not open the window")
    .action((words: string[], flags: TrayFlags) =>
      tray(words, flags).catch(async (error: unknown) => {
        await alertUnlessRead(explain(error), flags);
        throw error;
      }),
    );
}
