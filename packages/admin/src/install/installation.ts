import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { endJobs, type HostState, type Pairing, revokePairing, tellHost } from "@tool-host/host";
import { fileError, findRunningHub, replaceFile, serveLocal, VERSION } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { autostartEntries, installAutostart, launchOf, removeAutostart } from "../autostart/autostart.ts";
import { type DesktopSetup, type InstallLayout, ownDownload, usualLayout } from "./layout.ts";
import { linuxSetup } from "./linux.ts";
import { macosSetup } from "./macos.ts";
import { type FindHost, startSatellite, stopIfOurs, versionRunBy } from "./running.ts";
import { addVersion, dropUnusedVersions, removeVersions, switchTo } from "./versions.ts";
import { windowsSetup } from "./windows.ts";

export { lastingPath, ownInstallation } from "./layout.ts";

export interface Installed {
  version: string;
  folder: string;
  upgraded: boolean;
  started: boolean;
  remarks: string[];
}

function desktopSetup(): DesktopSetup {
  if (process.platform === "win32") return windowsSetup;
  return process.platform === "darwin" ? macosSetup : linuxSetup;
}

async function installInto(
  layout: InstallLayout,
  download: string,
  findHost: FindHost,
  start: boolean,
): Promise<Installed> {
  const { env } = launchOf("tray", layout.program);
  const upgraded = existsSync(layout.receipt);
  // An owner who chose `serve`, or no autostart at all, keeps that choice.
  const prefersServe = (await autostartEntries(["serve"])).length > 0;
  const host = await findHost();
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
    await startSatellite(layout, findHost);
  } else if (host !== undefined)
    notes.push(
      `The host that is running (process ${host}) was left as it is. Restart it to use this version.`,
    );
  return { version: VERSION, folder: layout.root, upgraded, started, remarks: notes };
}

/** Installs the download that this process runs from, for this user, over any earlier one. The state is not touched. */
export async function install(state: HostState, { start }: { start: boolean }): Promise<Installed> {
  const findHost = async () => (await tellHost(state, "status"))?.pid;
  const [download, layout] = [ownDownload(), usualLayout()];
  layout.refuseStateInVersions(state.home);
  const turn = await serveLocal(join(layout.root, "install.sock"), () => undefined);
  if (!turn)
    throw new ToolHostError("FileInUse", "tool-host is being installed already. Wait for that to finish.");
  try {
    return await installInto(layout, download, findHost, start);
  } catch (error) {
    throw fileError(error, layout.root);
  } finally {
    await turn.close();
  }
}

/** Revokes `pairings`, ends what runs from the installation, and removes it with all that names it. The state stays. */
export async function uninstall(
  layout: InstallLayout,
  state: HostState,
  pairings: readonly Pairing[],
): Promise<void> {
  const running = [await tellHost(state, "status"), await findRunningHub(state.home)];
  for (const pairing of pairings) {
    if (!(await revokePairing(state, pairing)).delivered)
      state.notify(
        `The hub could not be told, so ${pairing.agent.name} will list this machine as offline. Its access has ended.`,
      );
  }
  await endJobs(state, () => true, "tool-host was uninstalled");
  layout.refuseStateInVersions(state.home);
  // An entry that starts a copy from npm is not ours to remove. Each format escapes a backslash in its own way.
  const ours = (await autostartEntries(["tray", "serve", "hub"])).filter(
    ({ path }) => !existsSync(path) || /tool-host[\\/]+current[\\/]/.test(readFileSync(path, "utf8")),
  );
  for (const each of running) await stopIfOurs(layout, each?.pid);
  await removeAutostart(ours.map(({ role }) => role));
  try {
    desktopSetup().remove(layout);
    removeVersions(layout);
  } catch (error) {
    throw fileError(error, layout.root);
  }
}
