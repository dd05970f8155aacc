import { execFileSync, spawnSync } from "node:child_process";
import {
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { fileError, VERSION } from "@tool-host/platform";
import { orUndefined, systemCode, ToolHostError } from "@tool-host/protocol";
import { complaintOf, eventually } from "../processes.ts";
import { type InstallLayout, programIn } from "./layout.ts";
import { powershell, removeAfterExit } from "./windows.ts";

function programOf(pid: number): string {
  if (process.platform === "linux") return readlinkSync(`/proc/${pid}/exe`);
  if (process.platform === "win32") return powershell(`(Get-Process -Id ${pid}).Path`);
  return execFileSync("/bin/ps", ["-o", "comm=", "-p", String(pid)], { encoding: "utf8" }).trim();
}

/** Whether any process runs this program file, whatever its role or state folder. It throws where it cannot tell. */
function isRunning(program: string): boolean {
  if (!existsSync(program)) return false;
  if (process.platform === "darwin") {
    const { stdout, error } = spawnSync("/usr/sbin/lsof", ["-t", "--", program], { encoding: "utf8" });
    if (error) throw error;
    return stdout !== "";
  }
  try {
    if (process.platform === "win32") closeSync(openSync(program, "r+"));
  } catch {
    // Windows lets nobody write to a program that runs.
    return true;
  }
  const real = realpathSync(program);
  const runsIt = (pid: string) => /^\d+$/.test(pid) && orUndefined(() => programOf(Number(pid))) === real;
  return process.platform === "linux" && readdirSync("/proc").some(runsIt);
}

/** The version of this installation that a process runs. Undefined for any other process, and for one that has ended. */
export function versionRunBy(layout: InstallLayout, pid: number | undefined): string | undefined {
  const folder = pid && orUndefined(() => realpathSync(dirname(programOf(pid))));
  return folder && dirname(folder) === orUndefined(() => realpathSync(layout.versions)) ? folder : undefined;
}

/** Ends a process, but only one that runs from this installation. */
export async function stopIfOurs(layout: InstallLayout, pid: number | undefined): Promise<void> {
  if (pid === undefined || versionRunBy(layout, pid) === undefined) return;
  try {
    process.kill(pid, "SIGTERM");
  } catch (error) {
    // `serve` ends by itself when its last pairing is revoked.
    if (systemCode(error) !== "ESRCH") throw error;
  }
  await eventually(
    () => versionRunBy(layout, pid) === undefined,
    `tool-host (process ${pid}) did not stop. Quit it, and try again.`,
  );
}

/** Copies a download beside the versions that are there, and sees that the copy runs. Nothing uses it yet. */
export async function addVersion(layout: InstallLayout, download: string): Promise<string> {
  let folder: string | undefined;
  try {
    mkdirSync(layout.versions, { recursive: true });
    folder = mkdtempSync(join(layout.versions, `${VERSION}-`));
    cpSync(download, folder, { recursive: true });
    // The owner has let the installer run. Left marked, each native library would be stopped again.
    if (process.platform === "darwin")
      await complaintOf("/usr/bin/xattr", "-dr", "com.apple.quarantine", folder);
    const complaint = await complaintOf(...programIn(folder), "--version");
    if (complaint === undefined) return folder;
    throw new ToolHostError(
      "FileIoError",
      `The copy in ${layout.root} does not run, so nothing was changed: ${complaint}`,
    );
  } catch (error) {
    if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
    throw fileError(error, layout.root);
  }
}

/** Makes `folder` the current version, by one rename. Returns the one that was. */
export function switchTo({ current, root }: InstallLayout, folder: string): string | undefined {
  const previous = orUndefined(() => realpathSync(current));
  const next = `${current}.new`;
  rmSync(next, { force: true });
  symlinkSync(relative(root, folder), next, "junction");
  // Windows cannot rename over a junction.
  if (process.platform === "win32") rmSync(current, { force: true });
  renameSync(next, current);
  return previous;
}

/** A hub, host or MCP server loads the rest of its code when it first needs it, so a version that runs is kept too. */
export function dropUnusedVersions({ versions }: InstallLayout, kept: (string | undefined)[]): void {
  const names = kept.map((folder) => folder && basename(folder));
  for (const name of readdirSync(versions).filter((each) => !names.includes(each))) {
    try {
      if (!isRunning(programIn(join(versions, name))[0])) rmSync(join(versions, name), { recursive: true });
    } catch {
      // The next install tries again.
    }
  }
}

/** Removes what installing made, and the installation's folder only if that leaves it empty: the state may be in it. */
export function removeVersions({ root, versions, current, receipt }: InstallLayout): void {
  for (const path of [receipt, current, `${current}.new`]) rmSync(path, { force: true });
  if (process.platform === "win32") return removeAfterExit(versions, root);
  rmSync(versions, { recursive: true, force: true });
  orUndefined(() => rmdirSync(root));
}
