// What a person opens. Each wrapper only starts `tool-host install` with the bundled Node, and shows its failure.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { parts } from "./parts.mjs";

const { filesOf, modeOf, tarOf } = parts;

/** It unpacks in the home folder, because /tmp may forbid programs. Opened from a file manager, it has no terminal. */
const linuxScript = (target) => `#!/bin/sh
# Installs tool-host for this user. To run it: sh THIS-FILE
fail() {
  printf '%s\\n' "$1" >&2
  if [ ! -t 2 ] && [ -n "$DISPLAY$WAYLAND_DISPLAY" ]; then
    zenity --error --no-markup --text="$1" || kdialog --error "$1" || notify-send tool-host "$1"
  fi 2>/dev/null
  exit 1
}
[ "$(uname -sm)" = "Linux ${target.endsWith("arm64") ? "aarch64" : "x86_64"}" ] ||
  fail "This download is for ${target}. Get the one for this computer."
unpacked=$(mktemp -d "$HOME/.tool-host-setup.XXXXXX") || fail "Could not write in your home folder."
trap 'rm -rf "$unpacked"' EXIT
trap 'exit 1' HUP INT TERM
tail -n +@LINE@ <"$0" | tar -xzf - -C "$unpacked" ||
  fail "The download is damaged, or the disk is full. Check the free space, and download it again."
{ problem=$("$unpacked/node" "$unpacked/dist/cli.js" install "$@" 2>&1 >&3); } 3>&1 || fail "$problem"
exit 0
`;

const MAC_SCRIPT = `#!/bin/sh
files="$(dirname "$0")/../Resources"
said=$("$files/node" "$files/dist/cli.js" install "$@" 2>&1) && exit 0
/usr/bin/osascript -e 'on run said' -e 'display alert "tool-host" message (item 1 of said) as critical' -e 'end run' "$said"
exit 1
`;

const macProperties = (version) => `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>CFBundleName</key><string>Install tool-host</string>
  <key>CFBundleIdentifier</key><string>tool-host.installer</string>
  <key>CFBundleExecutable</key><string>install</string>
  <key>CFBundlePackageType</key><string>APPL</string>
  <key>CFBundleShortVersionString</key><string>${version}</string>
  <key>LSArchitecturePriority</key><array><string>arm64</string><string>x86_64</string></array>
  <key>LSUIElement</key><true/>
</dict>
</plist>
`;

const WINDOWS_SCRIPT = String.raw`@echo off
if not exist "%~dp0files\node.exe" (
  echo First extract the zip file: right-click it and choose Extract All. Then open this file again.
  pause
  exit /b 1
)
echo Installing tool-host...
"%~dp0files\node.exe" "%~dp0files\dist\cli.js" install %* || (pause & exit /b 1)
`.replaceAll("\n", "\r\n");

async function selfExtracting(payload, target, level) {
  const script = linuxScript(target);
  const head = script.replace("@LINE@", script.split("\n").length);
  return { extension: "run", bytes: Buffer.concat([Buffer.from(head), await tarOf(payload, level)]) };
}

function zip(payload, folder, texts, level) {
  const [UNIX, REGULAR_FILE] = [3, 0o100000];
  const entries = [
    ...Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]),
    ...filesOf(payload).map((path) => [`${folder}/${path}`, readFileSync(join(payload, path))]),
  ].map(([path, bytes]) => [path, [bytes, { os: UNIX, attrs: (REGULAR_FILE | modeOf(path)) * 0x10000 }]]);
  return { extension: "zip", bytes: zipSync(Object.fromEntries(entries), { level }) };
}

/** The one file for `target` that holds the folder `payload`, as `{ extension, bytes }`. */
export function wrap(payload, { target, version, level }) {
  if (target.startsWith("linux")) return selfExtracting(payload, target, level);
  if (target.startsWith("win32"))
    return zip(payload, "files", { "Install tool-host.cmd": WINDOWS_SCRIPT }, level);
  const app = "Install tool-host.app/Contents";
  const texts = { [`${app}/Info.plist`]: macProperties(version), [`${app}/MacOS/install`]: MAC_SCRIPT };
  return zip(payload, `${app}/Resources`, texts, level);
}
