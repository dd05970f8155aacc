import { resolve, sep } from "node:path";
import { TRANSFER_TOOL } from "@tool-host/capabilities/transfer";
import { expandHome } from "@tool-host/platform";
import { type Progress, ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { dataCommand, repeated } from "../declare.ts";
import { isList, type ManyFlags, withManyFlags } from "../many/flags.ts";
import { TYPED, withAgent } from "../roles.ts";
import { askAtTerminal, reportResult, showWaiting } from "../terminal/calls.ts";
import { interruption } from "../terminal/input.ts";
import { notice } from "../terminal/output.ts";
import { ProgressBar } from "../terminal/progress-bar.ts";

type Direction = "upload" | "download";
type Flags = ManyFlags & { overwrite?: boolean; exclude?: string[]; dryRun?: boolean; checksum?: boolean };

/** `signal`, which also aborts after `ms`. */
function limited(signal: AbortSignal, ms: number | undefined): AbortSignal {
  if (ms === undefined) return signal;
  const late = new AbortController();
  const message = `The transfer was not done in ${ms / 1000} s.`;
  setTimeout(() => late.abort(new ToolHostError("Timeout", message)), ms).unref();
  return AbortSignal.any([signal, late.signal]);
}

async function transfer(direction: Direction, local: string, remote: string, flags: Flags): Promise<void> {
  const [, target, path = ""] = (flags.all ? /^():?(.*)$/s : /^([^:]+):(.*)$/s).exec(remote) ?? [];
  if (flags.all && /^[^:]+:/.test(remote))
    throw new ToolHostError("InvalidInput", "--all takes no place. Give the other end as :PATH.");
  if (target === undefined || /^[./~]/.test(target) || local === "") {
    const usage =
      direction === "upload" ? "push LOCAL MACHINE[/WORKSPACE]:PATH" : "pull MACHINE[/WORKSPACE]:PATH LOCAL";
    throw new ToolHostError("InvalidInput", `Name both ends, as in: tool-host ${usage}.`);
  }
  const { overwrite, exclude, dryRun, checksum } = flags;
  const localPath = resolve(expandHome(local)) + (/[/\\]$/.test(local) ? sep : "");
  const input = {
    direction,
    target,
    localPath,
    remotePath: path || ".",
    overwrite,
    exclude,
    dryRun,
    checksum,
  };
  if (flags.all || isList(target))
    return (await import("../many/transfer.ts")).transferOnMany(target, input, flags);
  const bar = new ProgressBar();
  const onProgress = (update: Progress) => {
    if (update.kind === "transfer") return bar.update(update);
    bar.clear();
    showWaiting(update);
  };
  const options = { signal: limited(interruption(), flags.timeout), onProgress, onApproval: askAtTerminal };
  const result = await withAgent((agent) => agent.conversation().call(TRANSFER_TOOL, input, options), TYPED);
  bar.clear();
  reportResult(result, flags);
  if (result.ok && direction === "download" && overwrite && !dryRun && !flags.json && result.data.files !== 0)
    notice("To bring back what that replaced here: tool-host undo --local");
  // The status stays 0, since excluding a denied file has to work, and nothing may tell whether it was excluded.
  if (result.ok && result.data.withheld === true)
    notice("tool-host: The copy is incomplete, since policy denies part of the source. Keep the source.");
}

export function declareTransfer(program: Command): void {
  const declare = (...declared: [string, string, string]) =>
    withManyFlags(dataCommand(program, ...declared))
      .option("--overwrite", "replace files that differ")
      .option("--exclude <glob>", "leave these out; may be repeated", repeated)
      .option("--checksum", "read every file again, even if its times say that it has not changed")
      .option("--dry-run", "check everything and say what would be copied");

  declare(
    "push <local> <place:path>",
    "Copy a file or folder to a machine, to @TAG, or to several",
    "./site workstation:www --exclude node_modules",
  ).action((local: string, remote: string, flags: Flags) => transfer("upload", local, remote, flags));
  declare(
    "pull <place:path> <local>",
    "Copy a file or folder from a machine, from @TAG, or from several",
    "workstation:out/model.bin ./model.bin",
  ).action((remote: string, local: string, flags: Flags) => transfer("download", local, remote, flags));
}
