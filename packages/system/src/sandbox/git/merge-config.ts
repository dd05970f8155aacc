// Texts here have one character for each byte, so that what is not UTF-8 is kept.
import { isDeepStrictEqual } from "node:util";
import {
  type ConfigEntry,
  type ConfigSection,
  type GitConfig,
  parseGitConfig,
  type Span,
} from "@tool-host/core";
import { isListed, nameOf } from "./allowed-settings.ts";

/** The entries of each setting, by its whole name. */
export type Settings = Map<string, ConfigEntry[]>;

export function settingsOf({ entries }: Pick<GitConfig, "entries">): Settings {
  const settings: Settings = new Map();
  for (const entry of entries) {
    const name = nameOf(entry);
    if (!settings.get(name)?.push(entry)) settings.set(name, [entry]);
  }
  return settings;
}

const valuesOf = (entries: readonly ConfigEntry[] = []) => entries.map(({ value }) => value);
const agree = (a?: ConfigEntry[], b?: ConfigEntry[]) => isDeepStrictEqual(valuesOf(a), valuesOf(b));

export const differingNames = (a: Settings, b: Settings) =>
  [...new Set([...a.keys(), ...b.keys()])].filter((name) => !agree(a.get(name), b.get(name)));

const escaped = (text: string) => text.replace(/["\\]/g, "\\$&");

function headerOf({ section, subsection }: ConfigSection): string {
  return subsection === undefined ? `[${section}]` : `[${section} "${escaped(subsection)}"]`;
}

/**
 * The file is written in place, so a git that reads it just then may go on in the middle of a value. Empty quotes,
 * which mean nothing, keep any part of a value from looking like a header or a setting.
 */
function lineOf({ variable, value }: ConfigEntry): string {
  if (value === undefined) return variable;
  const text = escaped(value).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
  const inert = text.replaceAll("[", '[""').replaceAll("=", '""=');
  return `${variable} = ${/^$|^ | $|[#;]/.test(value) ? `"${inert}"` : inert}`;
}

/** With its line, if nothing else is on that. */
function withLine(text: string, { start, end }: Span): Span {
  const from = text.lastIndexOf("\n", start) + 1;
  const to = text.indexOf("\n", end) + 1;
  return /^[ \t\r\n]*$/.test(text.slice(from, start) + text.slice(end, to))
    ? { start: from, end: to }
    : { start, end };
}

function spliced(text: string, edits: (Span & { by?: string })[]): string {
  let [result, at] = ["", 0];
  for (const { start, end, by = "" } of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(at, start) + by;
    at = end;
  }
  return result + text.slice(at);
}

/** Gives each setting in `changes` its new entries. Those that it had keep their places, and their comments. */
function replaceAndRemove(text: string, changes: Settings): string {
  const config = parseGitConfig(text);
  const edits = [...settingsOf(config)].flatMap(([name, old]) => {
    const wanted = changes.get(name);
    if (!wanted) return [];
    return old.flatMap((entry, index) => {
      const own = wanted.slice(index, index === old.length - 1 ? undefined : index + 1);
      if (own.length === 0) return withLine(text, entry);
      return agree(own, [entry]) ? [] : { ...entry, by: own.map(lineOf).join("\n\t") };
    });
  });
  return spliced(text, edits);
}

/** Each goes to the end of its section, or into a new one. */
function add(text: string, entries: readonly ConfigEntry[]): string {
  const config = parseGitConfig(text);
  const lastOf = new Map<string, Span>();
  for (const part of [...config.headers, ...config.entries].sort((a, b) => a.start - b.start))
    lastOf.set(headerOf(part), part);
  const lines = new Map<string, string>();
  for (const entry of entries)
    lines.set(headerOf(entry), `${lines.get(headerOf(entry)) ?? ""}\t${lineOf(entry)}\n`);
  let tail = "";
  const edits = [...lines].flatMap(([header, by]) => {
    const last = lastOf.get(header);
    const at = last ? text.indexOf("\n", last.end) + 1 : 0;
    // Another header may follow on the same line.
    if (last && !/^[ \t\r]*\[/.test(text.slice(last.end, at))) return { start: at, end: at, by };
    tail += `${header}\n${by}`;
    return [];
  });
  return spliced(text, edits) + tail;
}

function dropEmptied(text: string, touched: ReadonlySet<string>): string {
  const { headers } = parseGitConfig(text);
  const emptied = headers.filter(
    (header, index) =>
      touched.has(headerOf(header)) && /^[ \t\r\n]*$/.test(text.slice(header.end, headers[index + 1]?.start)),
  );
  return spliced(
    text,
    emptied.map((header) => withLine(text, header)),
  );
}

/** Undefined unless the result reads back as exactly these changes and no other. */
export function withChanges(text: string, changes: Settings): string | undefined {
  const config = parseGitConfig(text);
  const before = settingsOf(config);
  const added = [...changes].flatMap(([name, entries]) => (before.has(name) ? [] : entries));
  const touched = new Set([...changes.keys()].flatMap((name) => before.get(name) ?? []).map(headerOf));
  const ended = text === "" || text.endsWith("\n") ? text : `${text}\n`;
  const result = dropEmptied(add(replaceAndRemove(ended, changes), added), touched);
  const after = parseGitConfig(result);
  const wrong = differingNames(settingsOf(after), new Map([...before, ...changes]));
  return config.isValid && after.isValid && wrong.length === 0 ? result : undefined;
}

export interface Merge {
  /** For the real file. */
  changes: Settings;
  /** Names of settings that a command may not change, or not to that. */
  heldBack: string[];
  /** Names of settings that both sides changed. The owner's side stays. */
  conflicts: string[];
}

/** What a command changed in its `copy` of `base`, as far as `real` can take it. */
export function mergeSettings(
  { base, copy, real }: Record<"base" | "copy" | "real", Settings>,
  accepts: (entry: ConfigEntry) => boolean,
): Merge {
  const merge: Merge = { changes: new Map(), heldBack: [], conflicts: [] };
  for (const name of differingNames(base, copy)) {
    const [old = [], wanted = [], now] = [base.get(name), copy.get(name), real.get(name)];
    if (agree(wanted, now)) continue;
    // To remove a setting can lift a guard of the owner's.
    if (!old.every(isListed) || !wanted.every(accepts)) merge.heldBack.push(name);
    else if (agree(old, now)) merge.changes.set(name, wanted);
    else merge.conflicts.push(name);
  }
  return merge;
}
