import { isDeepStrictEqual } from "node:util";
import type { ConfigEntry, GitConfig } from "@tool-host/core";
import { isDestination, nameOf } from "./allowed-settings.ts";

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

/** A destination that is not the name of a remote, or the repository itself. */
export const isAddress = (entry: ConfigEntry, settings: Settings) =>
  isDestination(entry) && entry.value !== "." && !settings.has(`remote.${entry.value}.url`);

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
    // What it could not set it cannot remove: that may be a guard of the owner's, or half of a renaming.
    if (![...old, ...wanted].every(accepts)) merge.heldBack.push(name);
    else if (agree(old, now)) merge.changes.set(name, wanted);
    else merge.conflicts.push(name);
  }
  // A remote whose address is held back is left as it was, and nothing comes to name one that is not there.
  const held = new Set(merge.heldBack);
  const isHeld = (remote?: string) => remote !== undefined && held.has(`remote.${remote}.url`);
  for (const [name, entries] of merge.changes) {
    const dangles = (entry: ConfigEntry) =>
      isDestination(entry) && isHeld(entry.value) && !real.has(`remote.${entry.value}.url`);
    if (!isHeld(/^remote\.(.+)\./s.exec(name)?.[1]) && !entries.some(dangles)) continue;
    merge.changes.delete(name);
    merge.heldBack.push(name);
  }
  return merge;
}
