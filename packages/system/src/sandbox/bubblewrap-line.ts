import { existsSync } from "node:fs";
import { posixLine } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import type { Environment } from "../processes/login-shell.ts";
import { type Invocation, machineShell } from "../processes/shell.ts";
import { seccompFilter } from "./seccomp.ts";

/** Never the PATH, which may lead into a workspace. */
const PROGRAM_FOLDERS = ["/usr/bin", "/bin", "/usr/local/bin", "/run/current-system/sw/bin"];

export const systemProgram = (name: string) =>
  PROGRAM_FOLDERS.map((folder) => `${folder}/${name}`).find((path) => existsSync(path));

/** `chosen` is the setting `sandbox.bubblewrap`. */
export const bubblewrapPath = (chosen: string) =>
  chosen === "" ? systemProgram("bwrap") : expandHome(chosen);

/** Descriptors for mounts are numbered from here, above any that bash takes for itself. */
export const FIRST_SOURCE_FD = 100;
const VARIABLE_PREFIX = "SANDBOX_";

export interface Recipe {
  bubblewrap: string;
  /** Its arguments, which end in the command. */
  args: string[];
  env: Environment;
  /** A program that enters a network of the lease's and runs what follows. Without it the sandbox gets an empty one. */
  through?: string[];
  /** Files to open as the descriptors from `FIRST_SOURCE_FD` on. */
  sources: string[];
  /** Where bubblewrap writes the id of the sandbox's first process. */
  infoFile: string;
  /** Ctrl-C reaches bubblewrap as well as the command, and must not end it. */
  ignoreKeys?: boolean;
}

/**
 * How to start bubblewrap: through bash, since a PTY can be given no descriptors. The command's variables travel under
 * other names, so that none (LD_LIBRARY_PATH) steers a program outside the sandbox, and no value is on a command line.
 */
export function bubblewrapLine(recipe: Recipe): Invocation & { env: Environment } {
  const filter = seccompFilter(process.arch)?.toString("hex").replace(/../g, "\\x$&") ?? "";
  const variables = `for name in \${!${VARIABLE_PREFIX}@}; do printf '%s\\0' --setenv "\${name#${VARIABLE_PREFIX}}" "\${!name}"; done`;
  const sources = recipe.sources.map((path, index) => `${FIRST_SOURCE_FD + index}<${posixLine([path])}`);
  const script = [
    ...(recipe.ignoreKeys ? ["trap '' INT QUIT"] : []),
    // Whatever this process inherited itself would lead out of the sandbox.
    "for fd in /proc/self/fd/*; do fd=${fd##*/}; ((fd < 3)) || exec {fd}<&-; done",
    `exec 8< <(${variables}) 9< <(printf '${filter}')`,
    `exec "$@" 7>${posixLine([recipe.infoFile])} ${sources.join(" ")}`,
  ].join("; ");
  const isolation = [
    ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
    ...(recipe.through ? [] : ["--unshare-net"]),
    ...["--cap-drop", "ALL", "--info-fd", "7", "--clearenv", "--args", "8", "--seccomp", "9"],
  ];
  const command = [...(recipe.through ?? []), recipe.bubblewrap, ...isolation, ...recipe.args];
  return {
    program: machineShell(),
    args: ["--norc", "-c", script, "sandbox", ...command],
    env: Object.fromEntries(
      Object.entries(recipe.env).map(([name, value]) => [VARIABLE_PREFIX + name, value]),
    ),
  };
}
