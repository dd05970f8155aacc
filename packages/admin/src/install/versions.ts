import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { basename, join, relative } from "node:path";
import { fileError, VERSION } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { complaintOf } from "../autostart/starter.ts";
import { type InstallLayout, programIn } from "./layout.ts";
import { isRunning } from "./running.ts";
import { removeAfterExit } from "./windows.ts";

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
  let previous: string | undefined;
  try {
    previous = realpathSync(current);
  } catch {
    // This is the first.
  }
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
  try {
    rmdirSync(root);
  } catch {
    // What is left is not the installer's.
  }
}
