import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { makePrivateFolder, replaceFile, windowsProgram, withFileErrors } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { complaintOf } from "../processes.ts";
import { localAppData, xdgConfigFolder } from "../user-folders.ts";

export type AutostartRole = "serve" | "tray" | "hub";

/** What is to be started. No word or value holds a control character. */
export interface StartCommand {
  role: AutostartRole;
  argv: string[];
  env: Record<string, string>;
}

export interface Prospects {
  /** Why the entry will start nothing as things stand, and what to do. */
  problem?: string;
  /** Only systemd has a choice in this. */
  outlivesLogout?: boolean;
  advice: string[];
}

/** One system's way to start one role at sign-in. */
export interface Starter {
  method: "systemd" | "xdg" | "launchd" | "run-key";
  path: string;
  isInstalled(): boolean | Promise<boolean>;
  install(launch: StartCommand): void | Promise<void>;
  remove(): void | Promise<void>;
  /** Has the system start it now. False if it would not. */
  start?(): Promise<boolean>;
  prospects?(): Partial<Prospects> | Promise<Prospects>;
}

/** The same command behind `env`, for formats that cannot set a variable or cannot name every program. */
export function behindEnv(argv: string[], env: Record<string, string> = {}): string[] {
  const [program = ""] = argv;
  if (program.includes("=")) {
    throw new ToolHostError(
      "InvalidInput",
      `${program} cannot be started by the system, because its path holds "=". Move it to another folder.`,
    );
  }
  return ["/usr/bin/env", ...Object.entries(env).map(([name, value]) => `${name}=${value}`), ...argv];
}

export function removeEntry(path: string): void {
  withFileErrors(path, () => rmSync(path, { force: true }));
}

const unitWord = (word: string) => `"${word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;

export function systemdUnit({ role, argv, env }: StartCommand): string {
  // systemd refuses quotes and backslashes in a program's path, and reads `$` there unlike in an argument.
  const words = /["'\\$]/.test(argv[0] ?? "") ? behindEnv(argv) : argv;
  return [
    "[Unit]",
    `Description=tool-host ${role}`,
    "",
    "[Service]",
    `ExecStart=${words.map((word) => unitWord(word).replaceAll("$", () => "$$")).join(" ")}`,
    ...Object.entries(env).map(([name, value]) => `Environment=${unitWord(`${name}=${value}`)}`),
    // Status 0 means that the last pairing was revoked, or that the hub was told to stop.
    "Restart=on-failure",
    "RestartSec=10",
    // Jobs outlive the host, which ends every other command itself. By default a restart would end them too.
    ...(role === "hub" ? [] : ["KillMode=process"]),
    "",
    "[Install]",
    "WantedBy=default.target",
    "",
  ].join("\n");
}

const systemctl = (...args: string[]) => complaintOf("systemctl", "--user", ...args);

/** logind keeps an empty file for each user whose units run without a session. `userInfo` throws for one with no name. */
const lingers = () =>
  orUndefined(() => existsSync(join("/var/lib/systemd/linger", userInfo().username))) ?? false;

/** Asks systemd to run this user's units from boot and past logout. Resolves to whether it will. */
export async function letLinger(): Promise<boolean> {
  if (process.platform !== "linux" || (await systemctl("show", "--property=Version")) !== undefined)
    return false;
  if (!lingers()) await complaintOf("loginctl", "--no-ask-password", "enable-linger");
  return lingers();
}

async function prospectsOf(role: AutostartRole, unit: string): Promise<Prospects> {
  const outlivesLogout = lingers();
  const advice = [
    outlivesLogout
      ? "It starts at boot and outlives logout, because lingering is on for this user."
      : "It stops at logout. To start it at boot and keep it running: loginctl enable-linger",
  ];
  const complaint = await systemctl("show", "--property=Version");
  if (complaint !== undefined) {
    const problem = `No systemd answers for this user (${complaint}), so nothing starts the unit yet. If this machine has systemd, sign in directly, not through su or sudo. If not, have its own supervisor run: tool-host ${role}`;
    return { outlivesLogout, advice, problem };
  }
  if ((await systemctl("is-active", unit)) !== undefined)
    advice.push(`To start it now: systemctl --user start ${unit}`);
  return { outlivesLogout, advice };
}

function systemdStarter(role: AutostartRole): Starter {
  const unit = `tool-host-${role}.service`;
  const path = join(xdgConfigFolder(), "systemd/user", unit);
  // The link that `systemctl enable` makes. Making it here needs no running systemd, as when an image is built.
  const link = join(dirname(path), "default.target.wants", unit);
  return {
    method: "systemd",
    path,
    isInstalled: () => existsSync(link),
    async install(launch) {
      replaceFile(path, systemdUnit(launch));
      removeEntry(link);
      withFileErrors(link, () => {
        makePrivateFolder(dirname(link));
        symlinkSync(path, link);
      });
      await systemctl("daemon-reload");
    },
    async remove() {
      removeEntry(link);
      if (!existsSync(path)) return;
      await systemctl("stop", unit);
      removeEntry(path);
      await systemctl("daemon-reload");
    },
    start: async () => (await systemctl("start", unit)) === undefined,
    prospects: () => prospectsOf(role, unit),
  };
}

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

const SWITCHED_OFF =
  "It is switched off in the desktop's settings. To switch it on: tool-host autostart install --tray";

function xdgStarter(): Starter {
  const path = join(xdgConfigFolder(), "autostart", "tool-host-tray.desktop");

  return {
    method: "xdg",
    path,
    isInstalled: () => existsSync(path),
    install: (launch) => replaceFile(path, autostartEntry(launch)),
    remove: () => removeEntry(path),
    // A desktop's own settings switch an entry off by adding one of these lines.
    prospects: () =>
      /^(Hidden=true|X-GNOME-Autostart-enabled=false)$/m.test(readFileSync(path, "utf8"))
        ? { problem: SWITCHED_OFF }
        : {},
  };
}

const labelOf = (role: AutostartRole) => `tool-host.${role}`;
const xmlString = (text: string) =>
  `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;

/** It is started again only after a failure: Quit and the last revocation both end with status 0. */
export function launchdAgent({ role, argv, env }: StartCommand): string {
  const variables = Object.entries(env).map(([name, value]) => `<key>${name}</key>${xmlString(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${xmlString(labelOf(role))}
  <key>ProgramArguments</key>
  <array>${argv.map(xmlString).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>${variables.join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}

function launchdStarter(role: AutostartRole): Starter {
  const path = join(homedir(), "Library/LaunchAgents", `${labelOf(role)}.plist`);
  return {
    method: "launchd",
    path,
    isInstalled: () => existsSync(path),
    install: (launch) => replaceFile(path, launchdAgent(launch)),
    async remove() {
      if (!existsSync(path)) return;
      removeEntry(path);
      // It complains if the agent was never loaded, which is as good.
      await complaintOf("/bin/launchctl", "bootout", `gui/${userInfo().uid}/${labelOf(role)}`);
    },
  };
}

const RUN_KEY = "HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run";

/** Windows Script Host reads a file in the system's code page, so the script is all ASCII. */
const jscriptString = (text: string) =>
  JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * A Run value can neither set a variable nor hide Node's console, so it names this JScript.
 * `Run` expands `%NAME%` once: words that arrive by that expansion keep their own percent signs.
 */
export function windowsLauncher({ argv, env }: StartCommand): string {
  const words = argv.map((word, at) => [`TOOL_HOST_WORD_${at}`, word] as const);
  return [
    'var shell = new ActiveXObject("WScript.Shell");',
    'var env = shell.Environment("Process");',
    ...[...Object.entries(env), ...words].map(
      ([name, value]) => `env(${jscriptString(name)}) = ${jscriptString(value)};`,
    ),
    `shell.Run(${jscriptString(words.map(([name]) => `"%${name}%"`).join(" "))}, 0, false);`,
    "",
  ].join("\r\n");
}

function runKeyStarter(role: AutostartRole): Starter {
  const name = `tool-host-${role}`;
  const path = join(localAppData(), `${name}-autostart.js`);
  const reg = (verb: string, ...rest: string[]) =>
    complaintOf(windowsProgram("reg.exe"), verb, RUN_KEY, "/v", name, ...rest);
  const isInstalled = async () => (await reg("query")) === undefined;
  async function change(verb: string, ...rest: string[]): Promise<void> {
    const complaint = await reg(verb, ...rest, "/f");
    if (complaint !== undefined)
      throw new ToolHostError("FileIoError", `${RUN_KEY} could not be changed: ${complaint}`);
  }
  return {
    method: "run-key",
    path,
    isInstalled,
    async install(launch) {
      replaceFile(path, windowsLauncher(launch));
      const line = `"${windowsProgram("wscript.exe")}" //B //E:JScript "${path}"`;
      await change("add", "/t", "REG_SZ", "/d", line);
    },
    async remove() {
      if (await isInstalled()) await change("delete");
      removeEntry(path);
    },
  };
}

export function starterOf(role: AutostartRole): Starter {
  if (process.platform === "win32") return runKeyStarter(role);
  if (process.platform === "darwin") return launchdStarter(role);
  return role === "tray" ? xdgStarter() : systemdStarter(role);
}
