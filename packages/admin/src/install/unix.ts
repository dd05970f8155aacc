import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { replaceFile } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { behindEnv, desktopExec, desktopString, removeEntry } from "../autostart/starters.ts";
import { xdgConfigFolder, xdgDataFolder } from "../user-folders.ts";
import type { DesktopSetup, InstallLayout } from "./layout.ts";

const linkPath = () => join(homedir(), ".local/bin/tool-host");
const scriptPath = ({ root }: InstallLayout) => join(root, "tool-host");

const shellLine = (words: string[]) => words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");

function writeScript(path: string, words: string[], before = ""): void {
  replaceFile(path, `#!/bin/sh\n${before}exec ${shellLine(words)} "$@"\n`);
  chmodSync(path, 0o755);
}

function ownerOfLink(layout: InstallLayout): "nobody" | "us" | "another" {
  const found = lstatSync(linkPath(), { throwIfNoEntry: false });
  if (!found) return "nobody";
  return found.isSymbolicLink() && readlinkSync(linkPath()) === scriptPath(layout) ? "us" : "another";
}

/** Writes the script that runs this installation, on the state folder `home` unless it is told another. Returns its path. */
export function writeOwnCommand(layout: InstallLayout, home?: string): string {
  const setting = `[ -n "$TOOL_HOST_HOME" ] || export TOOL_HOST_HOME=${shellLine([home ?? ""])}\n`;
  writeScript(scriptPath(layout), layout.program, home === undefined ? "" : setting);
  return scriptPath(layout);
}

/** Puts `tool-host` where a user's own commands go, and returns that path, unless another has the name. No shell profile is edited. */
export function linkOwnCommand(layout: InstallLayout): string | undefined {
  const [link, owner] = [linkPath(), ownerOfLink(layout)];
  if (owner === "nobody") {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(scriptPath(layout), link);
  }
  return owner === "another" ? undefined : link;
}

function addShellCommand(layout: InstallLayout): string[] {
  const [script, link] = [writeOwnCommand(layout), linkOwnCommand(layout)];
  if (link === undefined)
    return [`${linkPath()} is not this installation's, and was left alone. In a terminal, use ${script}.`];
  return process.env.PATH?.split(delimiter).includes(dirname(link))
    ? []
    : [`To use tool-host in a terminal, add ${dirname(link)} to PATH.`];
}

function removeShellCommand(layout: InstallLayout): void {
  if (ownerOfLink(layout) === "us") removeEntry(linkPath());
  removeEntry(scriptPath(layout));
}

const SCHEME = "x-scheme-handler/tool-host";
const SECTIONS = ["[Default Applications]", "[Added Associations]"];

const entryPath = (name: string) => join(xdgDataFolder(), "applications", `${name}.desktop`);

/** Edits the user's list of handlers, as `xdg-mime` would. That may be missing, and cannot take a line out again. */
function setHandler(wanted: boolean): void {
  const path = join(xdgConfigFolder(), "mimeapps.list");
  const before = existsSync(path) ? readFileSync(path, "utf8") : "";
  let text = before.replace(new RegExp(`^${SCHEME}=.*\n?`, "gm"), "");
  for (const section of SECTIONS) {
    if (!wanted) text = text.replace(new RegExp(`^\\${section}\n(?=\\[|(?![^]))`, "m"), "");
    else {
      if (!text.includes(`${section}\n`)) text += `${/[^\n]$/.test(text) ? "\n" : ""}${section}\n`;
      text = text.replace(`${section}\n`, `$&${SCHEME}=tool-host.desktop;\n`);
    }
  }
  if (text === before || (!wanted && !before.includes(SCHEME))) return;
  const real = existsSync(path) ? realpathSync(path) : path;
  if (text === "" && real === path) removeEntry(path);
  else replaceFile(real, text);
}

export const linuxSetup: DesktopSetup = {
  add(layout, env) {
    const icon = desktopString(join(layout.current, "icon.svg"));
    const head = ["[Desktop Entry]", "Type=Application", `Icon=${icon}`, "Categories=Utility;"];
    const write = (name: string, lines: string[]) =>
      replaceFile(entryPath(name), [...head, ...lines, ""].join("\n"));
    write("tool-host", [
      "Name=tool-host",
      "Comment=Share a folder with an AI assistant",
      "Comment[zh_CN]=与 AI 助手共享文件夹",
      `Exec=${desktopExec([...layout.program, "tray"], env)} %u`,
      `MimeType=${SCHEME};`,
      "StartupNotify=false",
    ]);
    write("tool-host-uninstall", [
      "Name=Uninstall tool-host",
      "Name[zh_CN]=卸载 tool-host",
      `Exec=${desktopExec([...layout.program, "uninstall"], env)}`,
      "Terminal=true",
    ]);
    const notes = addShellCommand(layout);
    try {
      setHandler(true);
    } catch (error) {
      notes.push(
        `Invite pages may not be able to open tool-host, so paste invites into it: ${messageOf(error)}`,
      );
    }
    return notes;
  },
  remove(layout) {
    setHandler(false);
    for (const name of ["tool-host", "tool-host-uninstall"]) removeEntry(entryPath(name));
    removeShellCommand(layout);
  },
};

const LSREGISTER =
  "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister";

const PROPERTIES = {
  CFBundleIdentifier: ["-string", "tool-host.satellite"],
  CFBundleURLTypes: [
    "-json",
    JSON.stringify([{ CFBundleURLName: "Invite", CFBundleURLSchemes: ["tool-host"] }]),
  ],
  LSUIElement: ["-bool", "YES"],
};

const applications = () => join(homedir(), "Applications");
const appPath = () => join(applications(), "tool-host.app");
const uninstallerPath = () => join(applications(), "Uninstall tool-host.command");

/** macOS hands a link over as an Apple event, which an applet can receive and a script cannot. */
function appletSource(tray: string[]): string {
  const command = `"${shellLine(tray).replace(/["\\]/g, "\\$&")} "`;
  const inBackground = '" >/dev/null 2>&1 &"';
  return `on run
  do shell script ${command} & ${inBackground}
end run
on open location theLink
  do shell script ${command} & quoted form of theLink & ${inBackground}
end open location
`;
}

export const macosSetup: DesktopSetup = {
  add(layout, env) {
    const app = appPath();
    const run = (program: string, ...args: string[]) => execFileSync(program, args, { stdio: "pipe" });
    mkdirSync(applications(), { recursive: true });
    rmSync(app, { recursive: true, force: true });
    run("/usr/bin/osacompile", "-o", app, "-e", appletSource(behindEnv([...layout.program, "tray"], env)));
    for (const [key, value] of Object.entries(PROPERTIES))
      run("/usr/bin/plutil", "-replace", key, ...value, join(app, "Contents/Info.plist"));
    // The edits broke the applet's own signature.
    run("/usr/bin/codesign", "--force", "--sign", "-", app);
    run(LSREGISTER, "-f", app);
    writeScript(uninstallerPath(), behindEnv([...layout.program, "uninstall"], env));
    return addShellCommand(layout);
  },
  remove(layout) {
    spawnSync(LSREGISTER, ["-u", appPath()]);
    for (const path of [appPath(), uninstallerPath()]) rmSync(path, { recursive: true, force: true });
    removeShellCommand(layout);
  },
};
