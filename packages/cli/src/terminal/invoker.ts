import { fstatSync, openSync, statSync } from "node:fs";
import type { Readable } from "node:stream";

/**
 * What a command needs of the process that the person started, beyond the streams, variables and signals that `process`
 * has. In a resident, that process is the client.
 */
export interface Invoker {
  /** What stdin is. Node opens /dev/null in place of one that is closed. */
  inputKind(): "null" | "device" | "data";
  /** The terminal, whatever stdin is. It throws if there is none. */
  openKeyboard(): Readable;
  /** Node's raw mode still adds a return to each line feed, which moves the cursor of a full-screen program. */
  makeOutputRaw(): void;
  /** Ends the process without waiting for anything. It returns in a resident, where the command has no more effect. */
  exit(status?: typeof process.exitCode): void;
}

const KEYBOARD = process.platform === "win32" ? "\\\\.\\CONIN$" : "/dev/tty";

export const ownProcess = {
  inputKind() {
    try {
      const stdin = fstatSync(0);
      if (!stdin.isCharacterDevice()) return "data";
      return stdin.rdev === statSync("/dev/null", { throwIfNoEntry: false })?.rdev ? "null" : "device";
    } catch {
      return "device";
    }
  },
  openKeyboard: () => new (process.getBuiltinModule("node:tty").ReadStream)(openSync(KEYBOARD, "r+")),
  makeOutputRaw() {
    if (process.platform !== "win32")
      process
        .getBuiltinModule("node:child_process")
        .spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
  },
  exit: (status = process.exitCode) => process.exit(status),
} satisfies Invoker;

export let invoker: Invoker = ownProcess;

export function setInvoker(next: Invoker): void {
  invoker = next;
}

/**
 * Takes this process's arguments off the list of processes. There they would show a command's secrets to every user,
 * and be found by that command's own `pgrep -f`. On Windows a title only names the console.
 */
export function hideArguments(command: string): void {
  if (process.platform !== "win32") process.title = `tool-host ${command}`;
}
