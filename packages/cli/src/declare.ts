import { VERSION } from "@tool-host/platform";
import { ToolHostError, visibleLines } from "@tool-host/protocol";
import { Command, InvalidArgumentError } from "commander";

/** A usage error repeats what was typed, which may be an invite link. */
const withoutSecrets = (text: string) => visibleLines(text).replace(/(#|%23)[\w-]{16,}/g, "#...");

function hintFor(error: string): string {
  if (error.includes("too many arguments for 'chat'"))
    return 'Type the prompt once chat has started, or use tool-host run "PROMPT".\n';
  if (error.includes("too many arguments"))
    return "Put quotes around an argument that holds spaces or wildcards.\n";
  const takesCommand = process.argv[2] === "exec" || process.argv.slice(2, 4).join(" ") === "mcp-server add";
  return error.includes("unknown option") && takesCommand ? "Put -- before the command.\n" : "";
}

/** The program without its commands. */
export function createRoot(): Command {
  return new Command("tool-host")
    .description(
      "Let an AI agent on one machine use the files and shell of another, under its owner's policy.",
    )
    .version(VERSION)
    .addHelpText("after", "\nExample:\n  tool-host demo")
    .showHelpAfterError("Add --help to see the usage and an example.")
    .configureOutput({ outputError: (text, write) => write(withoutSecrets(text) + hintFor(text)) })
    .exitOverride();
}

const wordsOf = (typed: Command | null): string[] => (typed ? [...wordsOf(typed.parent), typed.name()] : []);

/** Adds a subcommand. Every one has an example in its help: its own name, and then `example`. */
export function command(
  parent: Command,
  usage: string,
  description: string,
  example = "",
  { isDefault = false } = {},
): Command {
  const added = parent.command(usage, { isDefault }).description(description);
  return added.addHelpText("after", `\nExample:\n  ${[...wordsOf(added), example].join(" ").trimEnd()}`);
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

export const LOCAL_COMMANDS_FLAG = [
  "--allow-local-commands",
  "run commands on this machine without asking",
] as const;

export const EXPIRES_FLAG = [
  "--expires <time>",
  "how long the link works: hours, or a length such as 30m or 7d",
  parseHours,
  24,
] as const;

/** Collects the values of a flag that may be given several times. */
export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export function parseInteger(least: number, most: number): (text: string) => number {
  return (text) => {
    const number = /^(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? Number(text) : NaN;
    if (number >= least && number <= most && Number.isInteger(number)) return number;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export const parsePort = parseInteger(0, 65_535);

/** The value of `--listen`. An IPv6 address may stand in brackets. */
export function listenAddress(typed: string): string {
  if (typed === "") throw new ToolHostError("InvalidInput", "--listen needs an address, such as 127.0.0.1.");
  return typed.replace(/^\[(.*)\]$/, "$1");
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

function parseHours(text: string): number {
  const hours = /^[\d.]+$/.test(text.trim()) ? Number(text) : durationOf(text) / 3_600_000;
  if (hours >= 0.00001 && hours <= 365 * 24) return hours;
  throw new InvalidArgumentError(
    "Give a number of hours, or a length of time such as 30m, 2h or 7d, up to a year.",
  );
}
