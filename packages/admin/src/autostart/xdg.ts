import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "@tool-host/platform";
import { xdgConfigFolder } from "../user-folders.ts";
import { behindEnv, removeEntry, type StartCommand, type Starter } from "./starter.ts";

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A string value of a desktop entry, such as that of `Icon`. */
export function desktopString(text: string): string {
  return text.replace(/[\\\n\r\t]/g, (character) => ESCAPES[character] ?? character);
}

/** Three readers each undo one layer: of the file, of field codes such as `%u`, and of words. */
function execWord(word: string): string {
  const quoted = /^[\w/.-]+$/.test(word) ? word : `"${word.replace(/["`$\\]/g, "\\$&")}"`;
  return desktopString(quoted.replaceAll("%", "%%"));
}

/** The value of `Exec` that runs exactly `argv` with `env` added. A field code may be appended to it. */
export function desktopExec(argv: string[], env: Record<string, string> = {}): string {
  // GLib looks for the program before it turns `%%` back into `%`.
  const direct = Object.keys(env).length === 0 && !argv[0]?.includes("%");
  return (direct ? argv : behindEnv(argv, env)).map(execWord).join(" ");
}

export function autostartEntry({ argv, env }: StartCommand): string {
  return `[Desktop Entry]
Type=Application
Name=tool-host
Comment=Shows which agent is working on this computer
Comment[zh_CN]=显示哪个智能体正在这台电脑上工作
Exec=${desktopExec(argv, env)}
Terminal=false
StartupNotify=false
`;
}

export function xdgStarter(): Starter {
  const path = join(xdgConfigFolder(), "autostart", "tool-host-tray.desktop");
  // A desktop's own settings switch an entry off by adding one of these lines.
  const isSwitchedOff = () =>
    /^(Hidden=true|X-GNOME-Autostart-enabled=false)$/m.test(readFileSync(path, "utf8"));
  return {
    method: "xdg",
    path,
    isInstalled: () => existsSync(path),
    install: (launch) => replaceFile(path, autostartEntry(launch)),
    remove: () => removeEntry(path),
    prospects: () =>
      Promise.resolve({
        advice: [],
        ...(isSwitchedOff() && {
          problem:
            "It is switched off in the desktop's settings. To switch it on: tool-host autostart install --tray",
        }),
      }),
  };
}
