import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { behindEnv } from "../autostart/starter.ts";
import type { DesktopSetup } from "./layout.ts";
import { addShellCommand, removeShellCommand, shellLine, writeScript } from "./shell-command.ts";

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
