import { loadInstall } from "@tool-host/admin";
import type { Pairing } from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import { type Command, Option } from "commander";
import { dataCommand } from "../declare.ts";
import { stopResidents } from "../resident/control.ts";
import { loadHost } from "../roles.ts";
import { confirm, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, notice, report } from "../terminal/output.ts";

interface UninstallFlags extends JsonFlag {
  revoke?: boolean;
  keepPairings?: boolean;
}

const namesOf = (pairings: readonly Pairing[]) => pairings.map(({ agent }) => agent.name).join(", ");

async function installDownload(flags: JsonFlag & { start: boolean }): Promise<void> {
  const { state } = await loadHost();
  const installed = await (await loadInstall()).install(state, flags);
  await stopResidents(state.home); // Those of the earlier version would keep their links open.
  report(flags, installed, [
    `tool-host ${installed.version} is installed in ${installed.folder}${installed.upgraded ? ", in place of the earlier one" : ""}.`,
    installed.started &&
      "It is running. If you have an invite, go back to its page and choose Open in tool-host.",
    ...installed.remarks,
  ]);
}

/** Afterwards there is no program to revoke with, so the choice is never made for the owner. */
async function wantsRevoking(pairings: readonly Pairing[], flags: UninstallFlags): Promise<boolean> {
  if (flags.revoke ?? flags.keepPairings) return flags.revoke === true;
  if (
    isInteractive() &&
    !(await confirm("Remove tool-host from this computer? Your shared folders stay as they are."))
  )
    throw new ToolHostError("Cancelled", "Nothing was removed.");
  if (pairings.length === 0) return false;
  const paired = `This machine is paired with ${namesOf(pairings)}.`;
  if (!isInteractive()) throw new ToolHostError("InvalidInput", `${paired} Add --revoke or --keep-pairings.`);
  notice(`${paired} A pairing that is kept works again if tool-host is installed again.`);
  return confirm("Revoke the pairings?");
}

async function uninstallDownload(flags: UninstallFlags): Promise<void> {
  const { ownInstallation, uninstall } = await loadInstall();
  const layout = ownInstallation();
  if (!layout) {
    throw new ToolHostError(
      "InvalidInput",
      "This copy was not installed from a download. To remove one from npm: tool-host autostart remove, and then npm uninstall --global tool-host.",
    );
  }
  const { state } = await loadHost();
  const pairings = flags.keepPairings ? [] : state.pairings.read().pairings;
  const revoked = (await wantsRevoking(pairings, flags)) ? pairings : [];
  await stopResidents(state.home);
  await uninstall(layout, state, revoked);
  report(flags, { folder: layout.root, revoked: revoked.map(({ agent }) => agent.name), home: state.home }, [
    revoked.length > 0 && `Revoked: ${namesOf(revoked)}.`,
    `tool-host is removed. Its settings, audit log and any pairings that were kept stay in ${state.home}.`,
  ]);
}

export function declareInstall(program: Command): void {
  dataCommand(program, "install", "Install or upgrade from a download (opening one runs this)", "--no-start")
    .option("--no-start", "neither start nor restart the satellite")
    .action(installDownload);
  dataCommand(program, "uninstall", "Remove what a download installed", "--revoke")
    .addOption(new Option("--revoke", "revoke every pairing, without asking").conflicts("keepPairings"))
    .option("--keep-pairings", "keep the pairings, without asking")
    .action(uninstallDownload);
}
