import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { removeEntry } from "../autostart/starter.ts";
import { desktopExec, desktopString } from "../autostart/xdg.ts";
import { xdgConfigFolder, xdgDataFolder } from "../user-folders.ts";
import type { DesktopSetup } from "./layout.ts";
import { addShellCommand, removeShellCommand } from "./shell-command.ts";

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
    const write = (name: string, lines: string[]) =>
      replaceFile(
        entryPath(name),
        [
          "[Desktop Entry]",
          "Type=Application",
          `Icon=${desktopString(join(layout.current, "icon.svg"))}`,
          "Categories=Utility;",
          ...lines,
          "",
        ].join("\n"),
      );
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
