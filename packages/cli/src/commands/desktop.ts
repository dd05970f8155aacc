import type { DesktopKind } from "@tool-host/core";
import { hasDesktop } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand, PAIRING_FLAG } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { showLiveView } from "../streaming/live-view.ts";
import { confirm, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, notice, report } from "../terminal/output.ts";

interface Flags extends JsonFlag {
  pairing?: string;
  private?: boolean;
  yes?: boolean;
}

const loadDesktop = () => import("@tool-host/capabilities/desktop");

const STATES: Record<DesktopKind, string> = {
  off: "has no desktop here",
  screen: "may see and use this machine's screen",
  private: "has a private desktop, in the sandbox",
};

async function load({ pairing: which }: Flags, all = false) {
  const [{ host, state }, { Home }] = await Promise.all([
    loadHost(),
    loadDesktop().then(({ loadHomes }) => loadHomes()),
  ]);
  const { pairings: known } = state.pairings.read();
  const chosen = all && which === undefined && known.length > 0 ? known : [host.choosePairing(known, which)];
  const pairings = chosen.map(({ pairingId: id, agent }) => ({
    id,
    agent: agent.name,
    home: new Home(state.folder, id),
  }));
  return { host, state, pairings };
}

async function status(flags: Flags, all = true): Promise<void> {
  const { host, state, pairings } = await load(flags, all);
  const desktops = pairings.map(({ id, agent, home }) => ({
    agent,
    desktop: host.desktopsOf(state).kindOf(id),
    generations: home.generations(),
  }));
  const lines = desktops.flatMap(({ agent, desktop, generations }) => [
    `${agent} ${STATES[desktop]}.`,
    generations.length > 0 && `  Earlier copies of its home folder: ${generations.join(", ")}`,
  ]);
  report(flags, { desktops }, lines);
}

/** Turning it off is safe, and so holds for all pairings unless one is named. */
async function set(kind: DesktopKind, flags: Flags): Promise<void> {
  const { host, state, pairings } = await load(flags, kind === "off");
  if (kind === "screen") {
    notice(
      "This lets the agent see your screen and do whatever you can there: outside the shared folder, past your rules, and beyond undo. --private gives it a desktop of its own instead.",
    );
    if (!hasDesktop()) notice("This terminal has no screen. It works only if the host was started on one.");
    if (!flags.yes && isInteractive() && !(await confirm("Go on?")))
      throw new ToolHostError("Cancelled", "Nothing was changed.");
  }
  for (const { id } of pairings) await host.setDesktop(state, id, kind);
  await status(flags, kind === "off");
}

/** The desktop is closed for the time that this takes. */
async function replaceHome(flags: Flags, done: string, generation?: string | false): Promise<void> {
  const { host, state, pairings } = await load(flags);
  for (const { id, home } of pairings) {
    const kind = host.desktopsOf(state).kindOf(id);
    if (kind === "private") await host.setDesktop(state, id, "off");
    try {
      const kept = await (generation === false ? home.reset() : home.restore(generation));
      report(flags, { kept }, [
        done,
        kept && `What it had comes back with: tool-host desktop restore ${kept}`,
      ]);
    } finally {
      if (kind === "private") await host.setDesktop(state, id, kind);
    }
  }
}

export function declareDesktop(program: Command): void {
  const desktop = command(
    program,
    "desktop",
    "Let an agent use this machine's screen, or a desktop of its own",
    "on --private",
  );
  const ofPairing = (usage: string, description: string) =>
    dataCommand(desktop, usage, description).option(...PAIRING_FLAG);
  ofPairing("on", "Share the screen that the host was started on")
    .option("--private", "give it a virtual desktop in the sandbox instead")
    .option("--yes", "do not ask")
    .action((flags: Flags) => set(flags.private ? "private" : "screen", flags));
  ofPairing("off", "Take the desktop away, from all pairings unless one is named").action((flags: Flags) =>
    set("off", flags),
  );
  ofPairing("status", "Show what each pairing has").action((flags: Flags) => status(flags));
  ofPairing("reset", "Empty a private desktop's home folder, after keeping a copy").action((flags: Flags) =>
    replaceHome(flags, "The home folder is empty.", false),
  );
  ofPairing("restore [copy]", "Go back to an earlier copy of that folder (default: the newest)").action(
    (copy: string | undefined, flags: Flags) => replaceHome(flags, "Restored.", copy),
  );
  command(
    desktop,
    "view <place>",
    "On the agent's machine: watch a private desktop, and take over",
    "workstation",
  ).action(async (place: string) => showLiveView(await (await loadDesktop()).loadViewer(), place));
}
