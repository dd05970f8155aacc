import { builtinTools, capabilities, effectKinds } from "@tool-host/capabilities";
import { type AuditFields, type EventKind, siteReached, siteRefused, sitesOmitted } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { snapshotEvents } from "@tool-host/snapshots";
import { jobEnded, sandboxEvents } from "@tool-host/system";
import * as phoneEvents from "../phone/events.ts";
import type { AuditEntry, AuditEvent } from "./entry.ts";
import * as hostEvents from "./events.ts";

/** Before a call has begun, these are the host's own refusals. */
const TURNED_AWAY = new Set(["LimitExceeded", "WorkspaceNotFound", "WorkspaceBusy", "AuthenticationFailed"]);

export const eventKinds: readonly EventKind[] = [
  ...[hostEvents, phoneEvents, snapshotEvents, sandboxEvents].flatMap((events) =>
    Object.values<EventKind>(events),
  ),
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

/** By the names that the log has. Of a tool and its streaming twin, the one with a title. */
const tools = new Map(
  builtinTools.filter(({ title }) => title).map((tool) => [tool.actsAs ?? tool.name, tool]),
);

export const toolOf = ({ tool = "" }: AuditEntry) => tools.get(tool);

/** What the capabilities make of a call's entry. */
export const callHistory = (entry: AuditEntry) =>
  [...effectKinds, toolOf(entry)].flatMap((each) => each?.history?.(entry as AuditFields) ?? []);

/** How a call stands, as `HistoryRow.outcome` has it. */
export function outcomeOf(entry: AuditEntry): string {
  const { outcome = "running", decision, withdrawn, exitCode = 0 } = entry;
  if (withdrawn) return "withdrawn";
  if (entry.waiting) return "waiting";
  if (decision === "deny" && TURNED_AWAY.has(outcome)) return "refused";
  return callHistory(entry).find((each) => each.outcome)?.outcome ?? (exitCode === 0 ? outcome : "failed");
}
