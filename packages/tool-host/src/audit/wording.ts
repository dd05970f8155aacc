import { builtinTools, capabilities, effectKinds } from "@tool-host/capabilities";
import {
  type AuditFields,
  type EventKind,
  type HistoryRow,
  siteReached,
  siteRefused,
  sitesOmitted,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { snapshotEvents } from "@tool-host/snapshots";
import { jobEnded, sandboxEvents } from "@tool-host/system";
import type { AuditEntry, AuditEvent } from "./entry.ts";
import * as hostEvents from "./events.ts";

export const SHOWN_PATHS = 3;

const eventKinds: readonly EventKind[] = [
  ...[hostEvents, snapshotEvents, sandboxEvents].flatMap((events) => Object.values<EventKind>(events)),
  jobEnded,
  siteReached,
  siteRefused,
  sitesOmitted,
  ...capabilities.flatMap(({ events = [] }) => events),
];

const eventsByCode = new Map(eventKinds.map((kind) => [kind.code, kind]));

/** Undefined when no capability knows the code, or the fields are not what it expects. The entry is shown all the same. */
export function wordEvent<T>({ code, fields }: AuditEvent, word: (kind: EventKind, fields: unknown) => T) {
  const kind = eventsByCode.get(code ?? "");
  return orUndefined(() => kind && word(kind, fields));
}

/** Gives an event its `change`. That is made of the fields alone, so it holds no secret once they are masked. */
export function withChange<Entry extends AuditEvent>(entry: Entry): Entry {
  const { code, fields } = entry;
  if (code === undefined) return entry;
  const bare = fields ? `${code} ${JSON.stringify(fields)}` : code;
  return { ...entry, change: wordEvent(entry, (kind) => kind.en(fields)) ?? bare };
}

const labels = new Map(builtinTools.map(({ name, actsAs = name, label }) => [actsAs, label]));

/** What the capabilities make of a call's entry. */
export const callHistory = (entry: AuditEntry) =>
  [...effectKinds, labels.get(entry.tool ?? "")].flatMap(
    (each) => each?.history?.(entry as AuditFields) ?? [],
  );

/** Those that the call wrote come first. */
export const pathsOf = ({ writes = [], reads = [] }: AuditEntry) => [...new Set([...writes, ...reads])];

function callRow(entry: AuditEntry): HistoryRow {
  const { tool = "", command, exitCode = 0, outcome = "running" } = entry;
  const [paths, said] = [pathsOf(entry), callHistory(entry)];
  const listed = paths.slice(0, SHOWN_PATHS).join(", ") + (paths.length > SHOWN_PATHS ? ", …" : "");
  return {
    title: said.find((each) => each.title)?.title ?? labels.get(tool)?.activity ?? { en: tool, zh: tool },
    subject: said.find((each) => each.subject)?.subject ?? command ?? listed,
    outcome: said.find((each) => each.outcome)?.outcome ?? (exitCode === 0 ? outcome : "failed"),
  };
}

/** Undefined for an event that is routine. */
export function historyRow(entry: AuditEntry): HistoryRow | undefined {
  const { change } = entry;
  if (change === undefined) return callRow(entry);
  const note = (zh: string) => ({ title: { en: "Note", zh: "备注" }, subject: { en: change, zh } });
  const worded = wordEvent(entry, (kind, fields) => ({
    row: kind.zh ? note(kind.zh(fields)) : kind.row?.(fields, entry),
  }));
  return worded ? worded.row : note(change);
}
