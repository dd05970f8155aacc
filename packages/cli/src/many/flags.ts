import { type Command, InvalidArgumentError } from "commander";
import { durationOf, parseInteger } from "../declare.ts";
import type { JsonFlag } from "../terminal/output.ts";

export { isList } from "@tool-host/protocol";

// All that a command on one place loads of this folder.

export interface ManyFlags extends JsonFlag {
  all?: boolean;
  yes?: boolean;
  parallel: number;
  /** In milliseconds. */
  timeout?: number;
}

/** A timer cannot wait much longer. */
const MAX_TIMEOUT_MS = 21 * 86_400_000;

function parseTimeout(text: string): number {
  const ms = /^[\d.]+$/.test(text.trim()) ? Number(text) * 1000 : durationOf(text);
  if (ms > 0 && ms <= MAX_TIMEOUT_MS) return ms;
  throw new InvalidArgumentError("Give seconds, or a length of time such as 90s or 15m, up to 3 weeks.");
}

export function withManyFlags(command: Command): Command {
  return command
    .option("--all", "on every paired machine, in place of naming any; it asks first")
    .option("--yes", "do not ask before --all")
    .option("--parallel <count>", "how many machines at once", parseInteger(1, 1000), 32)
    .option(
      "--timeout <time>",
      "stop on a machine after so many seconds, or a length such as 15m",
      parseTimeout,
    );
}
