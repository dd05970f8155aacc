// What push, pull and sync make of their arguments.
import { readFileSync } from "node:fs";
import { resolve, sep } from "node:path";
import { decodeSettings, expandHome, withFileErrors } from "@tool-host/platform";
import { messageOf, type Progress, ToolHostError } from "@tool-host/protocol";
import { showWaiting } from "../terminal/calls.ts";
import { notice } from "../terminal/output.ts";
import type { ProgressBar } from "../terminal/progress-bar.ts";

export interface End {
  /** None for this machine. */
  target?: string;
  path: string;
}

export interface ExcludeFlags {
  exclude?: string[];
  excludeFrom?: string[];
}

/** Undefined unless `typed` is PLACE:PATH. With `--all` it has no place. */
export function remoteEnd(typed: string, { all = false } = {}): Required<End> | undefined {
  if (all && /^[^:]+:/.test(typed))
    throw new ToolHostError("InvalidInput", "--all takes no place. Give the other end as :PATH.");
  const [, target, path = ""] = (all ? /^():?(.*)$/s : /^([^:]+):(.*)$/s).exec(typed) ?? [];
  return target === undefined || /^[./~]/.test(target) ? undefined : { target, path: path || "." };
}

/** It ends in a separator if it was typed as a folder. */
export const localPathOf = (typed: string) =>
  resolve(expandHome(typed)) + (/[/\\]$|(^|[/\\])\.\.?$|^~$/.test(typed) ? sep : "");

function globsIn(file: string): string[] {
  const bytes = withFileErrors(file, () => readFileSync(file === "-" ? 0 : expandHome(file)));
  try {
    // A no-break space at either end is trimmed too.
    const lines = decodeSettings(bytes)
      .split(/\r\n|\r|\n/)
      .map((line) => line.trim());
    const negated = lines.findIndex((line) => line.startsWith("!"));
    if (negated >= 0)
      throw new Error(
        `line ${negated + 1}: a pattern here cannot begin with !. For .gitignore files, use --gitignore`,
      );
    return lines.filter((line) => line !== "" && !line.startsWith("#"));
  } catch (error) {
    throw new ToolHostError("InvalidInput", `${file}, ${messageOf(error)}.`);
  }
}

export const excludesOf = ({ exclude = [], excludeFrom = [] }: ExcludeFlags) => [
  ...exclude,
  ...excludeFrom.flatMap(globsIn),
];

export const showProgress = (bar: ProgressBar) => (update: Progress) => {
  if (update.kind === "transfer") return bar.update(update);
  bar.clear();
  if (update.kind === "sync") notice(update.message);
  else showWaiting(update);
};
