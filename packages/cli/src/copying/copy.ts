// push and pull.
import { existsSync } from "node:fs";
import { basename, dirname, posix } from "node:path";
import { TRANSFER_TOOL } from "@tool-host/capabilities/transfer";
import { type Result, ToolHostError } from "@tool-host/protocol";
import { isList, type ManyFlags } from "../many/flags.ts";
import { TYPED, withAgent } from "../roles.ts";
import { askAtTerminal, reportResult } from "../terminal/calls.ts";
import { interruption } from "../terminal/input.ts";
import { notice } from "../terminal/output.ts";
import { ProgressBar } from "../terminal/progress-bar.ts";
import {
  type End,
  type ExcludeFlags,
  excludesOf,
  localPathOf,
  remoteEnd,
  showProgress,
} from "./arguments.ts";

type Direction = "upload" | "download";
type Switches = Partial<
  Record<"overwrite" | "delete" | "links" | "gitignore" | "checksum" | "dryRun", boolean>
>;
export type CopyFlags = ManyFlags & ExcludeFlags & Switches;

/** A file, a folder, or some entries of one folder. */
type Source = End & { names?: string[] };

/** `signal`, which also aborts after `ms`. */
function limited(signal: AbortSignal, ms: number | undefined): AbortSignal {
  if (ms === undefined) return signal;
  const late = new AbortController();
  const message = `The transfer was not done in ${ms / 1000} s.`;
  setTimeout(() => late.abort(new ToolHostError("Timeout", message)), ms).unref();
  return AbortSignal.any([signal, late.signal]);
}

function endsOf(
  direction: Direction,
  typed: string[],
  flags: CopyFlags,
): { sources: End[]; destination: End } {
  const usage =
    direction === "upload" ? "push LOCAL MACHINE[/WORKSPACE]:PATH" : "pull MACHINE[/WORKSPACE]:PATH LOCAL";
  const required = (end: End | undefined | false) => {
    if (!end) throw new ToolHostError("InvalidInput", `Name both ends, as in: tool-host ${usage}.`);
    return end;
  };
  const local = (word: string) => required(word !== "" && { path: localPathOf(word) });
  const remote = (word: string) => required(remoteEnd(word, flags));
  const [words, last = ""] = [typed.slice(0, -1), typed.at(-1)];
  if (direction === "download") return { sources: words.map(remote), destination: local(last) };
  // A local name may hold a colon, and on Windows a path does.
  const isLocal = (word: string) => existsSync(word) || (process.platform === "win32" && /^\w:/.test(word));
  return {
    sources: words.map((word) => (!isLocal(word) && remoteEnd(word)) || local(word)),
    destination: remote(last),
  };
}

/** Several sources each go into the destination under their own names. Those of one folder make one transfer. */
function grouped(ends: readonly End[]): Source[] {
  if (ends.length === 1) return [...ends];
  const [groups, seen] = [
    new Map<string, Required<Pick<Source, "names">> & End>(),
    new Map<string, string>(),
  ];
  for (const { target, path } of ends) {
    const paths = target === undefined ? { dirname, basename } : posix;
    const [folder, name] = [paths.dirname(path), paths.basename(path)];
    const key = JSON.stringify([target, folder]);
    if (/^(\.{0,2}|~)$/.test(name))
      throw new ToolHostError(
        "InvalidInput",
        `${path} has no name to take in the destination. Copy it by itself.`,
      );
    if ((seen.get(name) ?? key) !== key)
      throw new ToolHostError(
        "InvalidInput",
        `Two sources are called ${name}, so one would replace the other.`,
      );
    seen.set(name, key);
    if (!groups.get(key)?.names.push(name)) groups.set(key, { target, path: folder, names: [name] });
  }
  return [...groups.values()];
}

/** Counts are added up, and lists joined. The first failure stands for all. */
function merged(one: Result, next: Result): Result {
  if (!one.ok || !next.ok) return next;
  const data = { ...one.data };
  for (const [key, value] of Object.entries(next.data)) {
    const before = data[key];
    data[key] =
      typeof before === "number"
        ? before + Number(value)
        : Array.isArray(before)
          ? before.concat(value)
          : value;
  }
  return { ...next, text: `${one.text}\n${next.text}`, data };
}

export async function copy(direction: Direction, typed: string[], flags: CopyFlags): Promise<void> {
  const { sources, destination } = endsOf(direction, typed, flags);
  const { overwrite, links, gitignore, checksum, dryRun } = flags;
  const options = {
    overwrite,
    links,
    gitignore,
    checksum,
    dryRun,
    delete: flags.delete,
    exclude: excludesOf(flags),
  };
  const inputs = grouped(sources).map(({ names, ...source }) => {
    const [near, far] = direction === "upload" ? [source, destination] : [destination, source];
    return {
      ...options,
      direction,
      names,
      from: near.target,
      localPath: near.path,
      target: far.target ?? "",
      remotePath: far.path,
    };
  });
  const [first, ...others] = inputs;
  if (inputs.some(({ from }) => from !== undefined && isList(from)))
    throw new ToolHostError("InvalidInput", "A push comes from one machine. To copy from several, use pull.");
  if (first && (flags.all || inputs.some(({ target }) => isList(target)))) {
    if (others.length > 0)
      throw new ToolHostError("InvalidInput", "With several machines, all sources must be in one folder.");
    return (await import("../many/transfer.ts")).transferOnMany(first.target, first, flags);
  }
  const bar = new ProgressBar();
  const call = {
    signal: limited(interruption(), flags.timeout),
    onProgress: showProgress(bar),
    onApproval: askAtTerminal,
  };
  const result = await withAgent(async (agent) => {
    const talk = agent.conversation();
    let all = await talk.call(TRANSFER_TOOL, first, call);
    for (const input of others) if (all.ok) all = merged(all, await talk.call(TRANSFER_TOOL, input, call));
    return all;
  }, TYPED);
  bar.clear();
  reportResult(result, flags);
  if (!result.ok) return;
  const mayHaveDestroyed = (overwrite && result.data.files !== 0) || Number(result.data.deleted) > 0;
  if (direction === "download" && mayHaveDestroyed && !dryRun && !flags.json)
    notice("To bring back what that replaced here: tool-host undo --local");
  // The status stays 0, since excluding a denied file has to work, and nothing may tell whether it was excluded.
  if (result.data.withheld === true)
    notice("tool-host: The copy is incomplete, since policy denies part of the source. Keep the source.");
}
