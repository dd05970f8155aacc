import { capabilities } from "@tool-host/capabilities";
import type { EventKind } from "@tool-host/core";
import { jobEnded, sandboxEvents } from "@tool-host/system";
import * as snapshotEvents from "../../../snapshots/src/events.ts";
import type { AuditEntry } from "./entry.ts";
import * as hostEvents from "./events.ts";

export const eventKinds: readonly EventKind[] = [
  ...[hostEvents, snapshotEvents, sandboxEvents].flatMap((events) => Object.values<EventKind>(events)),
  jobEnded,
  ...capabilities.flatMap(({ events = [] }) => events),
];

const eventsByCode = new Map(eventKinds.map((kind) => [kind.code, kind]));

/** Undefined when no capability knows the code, or the fields are not what it expects. The entry is shown all the same. */
export function wordEvent<T>({ code, fields }: AuditEntry, word: (kind: EventKind, fields: unknown) => T) {
  const kind = eventsByCode.get(code ?? "");
  try {
    return kind && word(kind, fields);
  } catch {
    return undefined;
  }
}

/** An entry as readers get it: an event has its `change`, in English. */
export function withChange(entry: AuditEntry): AuditEntry {
  const { code, fields } = entry;
  if (code === undefined || entry.change !== undefined) return entry;
  const bare = fields ? `${code} ${JSON.stringify(fields)}` : code;
  return { ...entry, change: wordEvent(entry, (kind) => kind.en(fields)) ?? bare };
}
