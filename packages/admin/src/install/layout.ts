import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, sep } from "node:path";
import { isWithin, realPath } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { localAppData, xdgDataFolder } from "../user-folders.ts";

/** `npm run package` puts this file beside the Node runtime, and so marks a folder as a download's. */
export const MARK = "download.json";

/** The words that run tool-host from an unpacked download, or from a copy of one. */
export const programIn = (folder: string): [string, string] => [
  join(folder, process.platform === "win32" ? "node.exe" : "node"),
  join(folder, "dist", "cli.js"),
];

/** An installation's folder. Each install adds a version; whatever the system is told names only `current`. */
export class InstallLayout {
  readonly versions: string;
  readonly current: string;
  /** Written last, so an install that was cut short is not taken for one to upgrade. */
  readonly receipt: string;
  readonly program: [string, string];
  /** A socket, which whoever changes the installation or starts its host holds. */
  readonly lock: string;

  constructor(readonly root: string) {
    this.versions = join(root, "versions");
    this.current = join(root, "current");
    this.receipt = join(root, "installed");
    this.lock = join(root, "install.sock");
    this.program = programIn(this.current);
  }

  /** Old versions are deleted with all that is in them, so the state may be anywhere in `root` but there. */
  refuseStateInVersions(home: string): void {
    if ([this.versions, this.current].some((folder) => isWithin(realPath(folder), realPath(home)))) {
      throw new ToolHostError(
        "InvalidInput",
        `The state folder ${home} is among the program's files, and would be deleted with them. Move it, and set TOOL_HOST_HOME to its new place.`,
      );
    }
  }
}

/** One system's way to offer the launcher, the `tool-host://` handler, the command and the uninstaller. */
export interface DesktopSetup {
  /** `env` goes to whatever the desktop starts. Returns what the owner should be told. Safe to repeat. */
  add(layout: InstallLayout, env: Record<string, string>): string[];
  remove(layout: InstallLayout): void;
}

export function usualLayout(): InstallLayout {
  if (process.platform === "win32") return new InstallLayout(join(localAppData(), "Programs", "tool-host"));
  const folder =
    process.platform === "darwin" ? join(homedir(), "Library/Application Support") : xdgDataFolder();
  return new InstallLayout(join(folder, "tool-host"));
}

/** Windows gives the path that a program was started by, which may lead through `current`. */
const ownFolder = () => dirname(realpathSync(process.execPath));

/** The unpacked download that this process runs from. */
export function ownDownload(): string {
  if (existsSync(join(ownFolder(), MARK))) return ownFolder();
  throw new ToolHostError(
    "InvalidInput",
    "Only a download can install itself. Make one with npm run package, and open that.",
  );
}

/** The installation that this process runs from. Its folder gets deleted, so every sign of one must be there. */
export function ownInstallation(): InstallLayout | undefined {
  const layout = new InstallLayout(dirname(dirname(ownFolder())));
  const fits = basename(layout.root) === "tool-host" && dirname(ownFolder()) === layout.versions;
  return fits && existsSync(join(ownFolder(), MARK)) ? layout : undefined;
}

export function requireInstallation(): InstallLayout {
  const layout = ownInstallation();
  if (layout) return layout;
  throw new ToolHostError(
    "InvalidInput",
    "This copy of tool-host was not put here by a download or by tool-host add.",
  );
}

/** A path to one of this program's files that still leads there after an upgrade. */
export function lastingPath(path: string): string {
  const layout = ownInstallation();
  return layout && path.startsWith(ownFolder() + sep)
    ? join(layout.current, relative(ownFolder(), path))
    : path;
}
