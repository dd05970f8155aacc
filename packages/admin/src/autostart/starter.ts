import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { withFileErrors } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";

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
  prospects?(): Promise<Prospects>;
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

/** Runs one of the system's own tools. Resolves to its complaint, or to undefined if it worked. */
export function complaintOf(program: string, ...args: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, args, { timeout: 30_000, windowsHide: true }, (error, _stdout, stderr) => {
      if (error === null) resolve(undefined);
      else
        resolve(error.code === "ENOENT" ? `there is no ${program}` : stderr.trim() || error.message.trim());
    });
  });
}

export function removeEntry(path: string): void {
  withFileErrors(path, () => rmSync(path, { force: true }));
}
