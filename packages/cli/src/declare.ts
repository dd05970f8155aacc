import { type Command, InvalidArgumentError } from "commander";

/** Adds a subcommand. Every one has an example in its help. */
export function command(
  parent: Command,
  usage: string,
  description: string,
  example: string,
  { isDefault = false } = {},
): Command {
  return parent
    .command(usage, { isDefault })
    .description(description)
    .addHelpText("after", `\nExample:\n  tool-host ${example}`);
}

/** Adds a subcommand that prints data, and so takes `--json`. */
export function dataCommand(...declared: Parameters<typeof command>): Command {
  return command(...declared).option("--json", "print one JSON document");
}

/** The status of `exec` and `shell` when the failure is not the command's. */
export const OWN_FAILURE = 255;

/** This program's status for a command's. Windows has wider ones, and 256 must not turn into 0. */
export const exitStatusOf = (code: unknown) =>
  typeof code === "number" && code === (code & 0xff) ? code : OWN_FAILURE;

export const PAIRING_FLAG = ["--pairing <agent>", "which pairing, when this machine has several"] as const;

export const LOCAL_WORKSPACE_FLAG = [
  "--workspace <dir>",
  "the local workspace (default: the current folder)",
] as const;

/** Collects the values of a flag that may be given several times. */
export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export function parseNumber(least: number, most: number, { whole = false } = {}): (text: string) => number {
  return (text) => {
    const number = /^(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? Number(text) : NaN;
    if (number >= least && number <= most && (!whole || Number.isInteger(number))) return number;
    throw new InvalidArgumentError(`Give a ${whole ? "whole " : ""}number from ${least} to ${most}.`);
  };
}

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 7 * 86_400 };

/** `90s`, `15m`, `1.5h` or `1h30m` in milliseconds. NaN for anything else. */
export function durationOf(text: string): number {
  const part =
    /(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)\s*/g;
  const seconds = [...text.matchAll(part)].reduce(
    (sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_SECONDS[unit.charAt(0)] ?? NaN),
    0,
  );
  return text.replace(part, "").trim() === "" && seconds > 0 && seconds <= 3650 * 86_400
    ? seconds * 1000
    : NaN;
}

export function parseDuration(text: string): number {
  const ms = durationOf(text);
  if (ms > 0) return ms;
  throw new InvalidArgumentError("Give a length of time with its unit, such as 90s, 15m, 1h or 2d.");
}

export function parseHours(text: string): number {
  const hours = /^[\d.]+$/.test(text.trim()) ? Number(text) : durationOf(text) / 3_600_000;
  if (hours >= 0.00001 && hours <= 365 * 24) return hours;
  throw new InvalidArgumentError(
    "Give a number of hours, or a length of time such as 30m, 2h or 7d, up to a year.",
  );
}
