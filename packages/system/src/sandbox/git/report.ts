import { type ConfigEntry, type EventKind, type PolicyContext, shownPath } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import { isDestination } from "./allowed-settings.ts";
import * as events from "./config-events.ts";
import { isAddress, type Merge, type Settings } from "./merge-config.ts";
import { textOfBytes } from "./small-files.ts";

const MAX_NAMED = 10;

/** The sandbox on whose account settings are carried over. */
export interface Author {
  policy: PolicyContext;
  /** For the result and the audit log. */
  tell<Fields>(kind: EventKind<Fields>, fields: Fields): void;
  /** For the audit log alone. */
  record<Fields>(kind: EventKind<Fields>, fields: Fields): void;
}

/** Says what became of changes to the file at `path`. `real` is what it held before. */
export function report(
  author: Author,
  path: string,
  { changes, heldBack, conflicts, real, obstacle }: Merge & { real: Settings; obstacle?: events.Obstacle },
): void {
  const shown = (bytes = "") => visible(textOfBytes(bytes));
  const file = visible(shownPath(author.policy.root, path));
  const about = (all: string[]) => ({
    file,
    names: all.slice(0, MAX_NAMED).map((name) => shown(name.slice(0, 200))),
    more: Math.max(0, all.length - MAX_NAMED),
  });
  if (heldBack.length > 0) author.tell(events.gitSettingsHeldBack, about(heldBack));
  if (conflicts.length > 0) author.tell(events.gitSettingsNotSaved, { ...about(conflicts), why: "conflict" });
  if (obstacle)
    return author.tell(events.gitSettingsNotSaved, { ...about([...changes.keys()]), why: obstacle });

  // Every one and whole: a limit would let a command hide one behind others, and a cut would hide a password's end.
  const after = new Map([...real, ...changes]);
  for (const [name, entries] of changes) {
    const old = real.get(name) ?? [];
    const fields = ({ value }: ConfigEntry) => ({ file, name: shown(name), address: shown(value) });
    const isFirstTracking = (entry: ConfigEntry) =>
      entry.variable === "remote" && old.length === 0 && !isAddress(entry, after);
    for (const entry of entries.filter(({ value }, at) => value !== old[at]?.value))
      if (isDestination(entry) && !isFirstTracking(entry)) author.record(events.gitRemoteSet, fields(entry));
    for (const entry of old)
      if (isAddress(entry, real) && !entries.some(({ value }) => value === entry.value))
        author.record(events.gitRemoteRemoved, fields(entry));
  }
}
