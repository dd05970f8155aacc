import { constants, statSync } from "node:fs";
import { delimiter, isAbsolute, resolve, win32 } from "node:path";
import { mayAccess } from "@tool-host/core";
import { expandHome, POWERSHELL, windowsProgram } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";

/** A program and the arguments that reach it. */
export interface Invocation {
  program: string;
  args: string[];
  /** On Windows, the arguments are already quoted as the program wants them. */
  verbatim?: boolean;
  /** A caller's command is among the arguments: the last one is its line for a POSIX shell, or all are its words. */
  typed?: "line" | "words";
}

const canRun = (path: string) =>
  mayAccess(path, constants.X_OK) && orUndefined(() => statSync(path).isFile()) === true;

/** `bash` for `/bin/bash`, `pwsh` for `C:\Tools\PWSH.EXE`. */
export function shellName(shell: string): string {
  return win32
    .basename(shell)
    .toLowerCase()
    .replace(/\.exe$/, "");
}

const BASH_FOLDERS = [
  "/opt/homebrew/bin",
  "/bin",
  "/usr/bin",
  "/usr/local/bin",
  "/run/current-system/sw/bin",
];

/** Models write bash and command rules read bash, so bash it is, even for an owner who uses zsh or fish. */
export function chooseShell(platform: string, env: NodeJS.ProcessEnv, exists: (path: string) => boolean) {
  if (platform === "win32") {
    const modern = win32.join(env.ProgramFiles ?? "C:\\Program Files", "PowerShell\\7\\pwsh.exe");
    return exists(modern) ? modern : windowsProgram(POWERSHELL, env);
  }
  const own = env.SHELL?.startsWith("/") && shellName(env.SHELL) === "bash" ? [env.SHELL] : [];
  return [...own, ...BASH_FOLDERS.map((folder) => `${folder}/bash`)].find(exists) ?? "/bin/sh";
}

/** Each place where the shell is not costs an exception, which is too much for every command. */
let chosen: { own: string | undefined; shell: string } | undefined;

/** The path of the shell that reads a command unless the caller chooses another. */
export function machineShell(): string {
  if (chosen?.own !== process.env.SHELL || !chosen || !canRun(chosen.shell))
    chosen = { own: process.env.SHELL, shell: chooseShell(process.platform, process.env, canRun) };
  return chosen.shell;
}

/** Left alone, PowerShell writes a legacy code page, and turns every failing status into 1. */
const powerShellScript = (line: string) =>
  "try { $OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}; " +
  `$ProgressPreference = 'SilentlyContinue'; ${line}\n` +
  "if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }";

/** How to have `shell` run one line and read no start-up file. */
export function shellInvocation(shell: string, line: string, interactive = false): Invocation {
  switch (shellName(shell)) {
    case "pwsh":
    case "powershell": {
      const flags = ["-NoLogo", "-NoProfile", ...(interactive ? [] : ["-NonInteractive"])];
      return { program: shell, args: [...flags, "-Command", powerShellScript(line)] };
    }
    case "cmd":
      return { program: shell, args: ["/d", "/s", "/c", `"${line}"`], verbatim: true };
    case "bash":
      // When its input is a socket, bash takes itself to be run by sshd and reads ~/.bashrc.
      return { program: shell, args: ["--norc", "-c", "--", line], typed: "line" };
    case "zsh":
      return { program: shell, args: ["-f", "-c", "--", line], typed: "line" };
    case "sh":
    case "ash":
    case "dash":
    case "ksh":
      return { program: shell, args: ["-c", line], typed: "line" };
    default:
      return { program: shell, args: ["-c", line] };
  }
}

/** The file that `program` names: a path from `folder`, or a name on the PATH of `env`. */
export function findProgram(
  program: string,
  folder: string,
  env: Record<string, string>,
): string | undefined {
  const onWindows = process.platform === "win32";
  const isPath = (onWindows ? /[/\\]/ : /\//).test(program);
  // A relative entry would let a file in the workspace stand in for the program that was approved.
  const folders = isPath ? [folder] : (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const endings = onWindows && !/\.(exe|com)$/i.test(program) ? [".exe", ".com"] : [""];
  return folders
    .flatMap((each) => endings.map((ending) => resolve(each, expandHome(program) + ending)))
    .find(canRun);
}
