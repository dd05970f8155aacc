import { existsSync, readFileSync } from "node:fs";
import { endJobs, type HostState, loadPhone, type Pairing, revokePairing, tellHost } from "@tool-host/host";
import { fileError, findRunningHub, replaceFile, VERSION, withFileErrors } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { autostartEntries, installAutostart, launchOf, removeAutostart } from "../autostart/autostart.ts";
import { eventually, exclusively, startDetached } from "../processes.ts";
import { type DesktopSetup, type InstallLayout, ownDownload, usualLayout } from "./layout.ts";
import { linuxSetup, macosSetup } from "./unix.ts";
import {
  addVersion,
  dropUnusedVersions,
  removeVersions,
  stopIfOurs,
  switchTo,
  versionRunBy,
} from "./versions.ts";
import { windowsSetup } from "./windows.ts";

export { lastingPath, ownInstallation } from "./layout.ts";

function desktopSetup(): DesktopSetup {
  if (process.platform === "win32") return windowsSetup;
  return process.platform === "darwin" ? macosSetup : linuxSetup;
}

/** The process id of the host that runs on this state folder, if one does. */
const hostPid = async (state: HostState) => (await tellHost(state, "status"))?.pid;

/** Starts the satellite so that it outlives this process, and waits until its host answers. */
async function startSatellite({ program }: InstallLayout, state: HostState): Promise<void> {
  const failure = "tool-host is installed, but did not start. To see why, run: tool-host tray";
  const satellite = startDetached([...program, "tray"]);
  await eventually(async () => {
    if ((await hostPid(state)) !== undefined) return true;
    if ((satellite.exitCode ?? satellite.signalCode) !== null) throw new ToolHostError("Internal", failure);
    return false;
  }, failure);
}

async function installInto(layout: InstallLayout, download: string, state: HostState, start: boolean) {
  const { env } = launchOf("tray", layout.program);
  const upgraded = existsSync(layout.receipt);
  // An owner who chose `serve`, or no autostart at all, keeps that choice.
  const prefersServe = (await autostartEntries(["serve"])).length > 0;
  const host = await hostPid(state);
  const inUse = versionRunBy(layout, host);
  const started = start && !prefersServe && (host === undefined || inUse !== undefined);

  const added = await addVersion(layout, download);
  const previous = switchTo(layout, added);
  const notes = desktopSetup().add(layout, env);
  if (!upgraded && !prefersServe) await installAutostart("tray", layout.program);
  replaceFile(layout.receipt, `${VERSION}\n`);
  // The previous one may be starting just now.
  dropUnusedVersions(layout, [added, previous]);

  if (started) {
    await stopIfOurs(layout, host);
    await startSatellite(layout, state);
  } else if (host !== undefined)
    notes.push(
      `The host that is running (process ${host}) was left as it is. Restart it to use this version.`,
    );
  return { version: VERSION, folder: layout.root, upgraded, started, remarks: notes };
}

/** Installs the download that this process runs from, for this user, over any earlier one. The state is not touched. */
export async function install(state: HostState, { start }: { start: boolean }) {
  const [download, layout] = [ownDownload(), usualLayout()];
  layout.refuseStateInVersions(state.home);
  const busy = "tool-host is being installed already. Wait for that to finish.";
  return exclusively(layout.lock, busy, () =>
    installInto(layout, download, state, start).catch((error: unknown) => {
      throw fileError(error, layout.root);
    }),
  );
}

/** Revokes `pairings`, ends what runs from the installation, and removes it with all that names it. The state stays. */
export async function uninstall(layout: InstallLayout, state: HostState, pairings: readonly Pairing[]) {
  const running = [await tellHost(state, "status"), await findRunningHub(state.home)];
  for (const pairing of pairings) {
    if (!(await revokePairing(state, pairing)).delivered)
      state.notify(
        `The hub could not be told, so ${pairing.agent.name} will list this machine as offline. Its access has ended.`,
      );
  }
  // A pairing that is kept works again after a new install, and so does its phone.
  if (state.currentPhone() && orUndefined(() => state.livePairings().length) === 0)
    await (await loadPhone()).removePhone(state);
  await endJobs(state, () => true, "uninstalled");
  layout.refuseStateInVersions(state.home);
  // An entry that starts a copy from npm is not ours to remove. Each format escapes a backslash in its own way.
  const ours = (await autostartEntries()).filter(
    ({ path }) => !existsSync(path) || /tool-host[\\/]+current[\\/]/.test(readFileSync(path, "utf8")),
  );
  for (const each of running) await stopIfOurs(layout, each?.pid);
  await removeAutostart(ours.map(({ role }) => role));
  withFileErrors(layout.root, () => {
    desktopSetup().remove(layout);
    removeVersions(layout);
  });
}
