import { execFileSync, spawn, spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { POWERSHELL, replaceFile, VERSION, windowsProgram } from "@tool-host/platform";
import { removeEntry, windowsLauncher } from "../autostart/starters.ts";
import { localAppData } from "../user-folders.ts";
import type { DesktopSetup } from "./layout.ts";

const HANDLER_KEY = "HKCU\\Software\\Classes\\tool-host";
const UNINSTALL_KEY = "HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Uninstall\\tool-host";

/** This folder is on every user's PATH. */
const commandPath = () => join(localAppData(), "Microsoft/WindowsApps/tool-host.cmd");
const shortcutPath = () =>
  join(
    process.env.APPDATA ?? join(homedir(), "AppData/Roaming"),
    "Microsoft/Windows/Start Menu/Programs/tool-host.lnk",
  );

/** A batch file is read in the console's code page, so it does not spell out the user's folder. */
const CURRENT = "%LOCALAPPDATA%\\Programs\\tool-host\\current";

/** Values go in as variables, which nothing parses. */
export function powershell(script: string, env: Record<string, string> = {}): string {
  const program = windowsProgram(POWERSHELL);
  const line = `[Console]::OutputEncoding = [Text.Encoding]::UTF8; ${script}`;
  const options = { env: { ...process.env, ...env }, stdio: "pipe", windowsHide: true } as const;
  return execFileSync(program, ["-NoProfile", "-NonInteractive", "-Command", line], options)
    .toString()
    .trim();
}

function setValues(key: string, values: Record<string, string>): void {
  for (const [name, value] of Object.entries(values)) {
    const which = name === "" ? ["/ve"] : ["/v", name];
    execFileSync(windowsProgram("reg.exe"), ["add", key, ...which, "/d", value, "/f"], { stdio: "pipe" });
  }
}

/** Any web page can send a link. One with a quote or a space could add arguments, and is dropped. */
function linkLauncher(tray: string[], env: Record<string, string>): string {
  return [
    'var link = WScript.Arguments.length === 1 ? WScript.Arguments(0) : "";',
    "if (!/^tool-host:[!#-\\[\\]-~]+$/i.test(link)) WScript.Quit(1);",
    windowsLauncher({ role: "tray", argv: [...tray, "<link>"], env }).replace('"<link>"', "link"),
  ].join("\r\n");
}

/** Windows cannot delete a running program, so this is left to a process that waits for ours to end. `parent` goes only if empty. */
export function removeAfterExit(folder: string, parent: string): void {
  const line = `"for /l %i in (1,1,10) do (ping -n 3 127.0.0.1 & rmdir /s /q "%REMOVE_THIS%" & rmdir "%IF_EMPTY%")"`;
  spawn(windowsProgram("cmd.exe"), ["/d", "/s", "/c", line], {
    cwd: windowsProgram(""),
    env: { ...process.env, REMOVE_THIS: folder, IF_EMPTY: parent },
    stdio: "ignore",
    detached: true,
    windowsHide: true,
    windowsVerbatimArguments: true,
  }).unref();
}

export const windowsSetup: DesktopSetup = {
  add({ root, program }, env) {
    const [wscript, tray] = [windowsProgram("wscript.exe"), [...program, "tray"]];
    const script = (name: string, source: string) => {
      replaceFile(join(root, name), source);
      return `//B //E:JScript "${join(root, name)}"`;
    };
    powershell(
      "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:LINK); $link.TargetPath = $env:TARGET; $link.Arguments = $env:WORDS; $link.Save()",
      {
        LINK: shortcutPath(),
        TARGET: wscript,
        WORDS: script("open.js", windowsLauncher({ role: "tray", argv: tray, env })),
      },
    );
    setValues(HANDLER_KEY, { "": "URL:tool-host", "URL Protocol": "" });
    setValues(`${HANDLER_KEY}\\shell\\open\\command`, {
      "": `"${wscript}" ${script("open-link.js", linkLauncher(tray, env))} "%1"`,
    });
    setValues(UNINSTALL_KEY, {
      DisplayName: "tool-host",
      DisplayVersion: VERSION,
      InstallLocation: root,
      UninstallString: `"${program.join('" "')}" uninstall`,
    });
    replaceFile(commandPath(), `@"${CURRENT}\\node.exe" "${CURRENT}\\dist\\cli.js" %*\r\n`);
    return [];
  },
  remove({ root }) {
    for (const key of [HANDLER_KEY, UNINSTALL_KEY])
      spawnSync(windowsProgram("reg.exe"), ["delete", key, "/f"]);
    for (const path of [shortcutPath(), commandPath(), join(root, "open.js"), join(root, "open-link.js")])
      removeEntry(path);
  },
};
