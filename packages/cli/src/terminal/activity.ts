import { type AuditEntry, callHistory, historyRow, outcomeOf, wordEvent } from "@tool-host/host";
import { localTime } from "./output.ts";

const SHOWN_PATHS = 3;
const MAX_PART_CHARACTERS = 240;

/** Each part of a line is cut by itself, so that a long one cannot push out the rest. */
const clipped = (text: string) =>
  text.length > MAX_PART_CHARACTERS
    ? `${text.slice(0, MAX_PART_CHARACTERS)}... (more in audit --json)`
    : text;

/** What `ok` would hide. */
const STANDINGS = new Map([
  ["running", "running"],
  ["timedOut", "timed out"],
  ["killed", "killed"],
  ["withdrawn", "question withdrawn"],
]);

function describeCall(entry: AuditEntry): string {
  const paths = [...new Set([...(entry.writes ?? []), ...(entry.reads ?? [])])];
  const { outcome = "started", approvedBy, declinedBy, reason } = entry;
  const standing = entry.outcome && STANDINGS.get(outcomeOf(entry));
  const row = reason && historyRow(entry);
  const more =
    paths.length > SHOWN_PATHS ? ` and ${paths.length - SHOWN_PATHS + (entry.morePaths ?? 0)} more` : "";
  const listed = paths.slice(0, SHOWN_PATHS).map(clipped).join(", ") + more;
  const subject = entry.command === undefined ? listed : clipped(entry.command);
  const facts = [
    ...callHistory(entry).map(({ note = "" }) => clipped(note)),
    outcome === "ok" && standing ? "" : outcome,
    standing,
    entry.exitCode === undefined ? "" : `exit ${entry.exitCode}`,
    approvedBy && `approved by the ${approvedBy}`,
    declinedBy && `declined by the ${declinedBy}`,
  ];
  return [
    clipped(entry.tool ?? ""),
    subject,
    `[${facts.filter(Boolean).join(", ")}]`,
    clipped(entry.limit ?? (row?.why ?? row?.by)?.en ?? ""),
  ]
    .filter(Boolean)
    .join(" ");
}

/** Who did what. In a change of pairing or policy, `agent` is whom it concerns, and not who made it. */
function describeAction(entry: AuditEntry): string {
  const { event, agent, workspace, change } = entry;
  const caller = [agent, workspace].filter(Boolean).join(" in ");
  if (change === undefined) return `${caller}: ${describeCall(entry)}`;
  const said = wordEvent(entry, (kind, fields) => kind.brief?.(fields, localTime)) ?? change;
  if (event === "damage" || event === "mcp" || (event === "sandbox" && caller === "")) return said;
  if (event === "job") return `${caller}: ${String(entry.jobId)} ${clipped(entry.command ?? "")} [${said}]`;
  if (event === "command") return `${caller}: ${clipped(entry.command ?? "")} [${said}]`;
  if (event === "snapshot") return `the owner, in ${caller}: ${said}`;
  const isAgents = entry.fields && "by" in entry.fields && entry.fields.by === "agent";
  if (isAgents || !["pairing", "policy", "pause"].includes(event)) return `${caller}: ${said}`;
  return `the owner${agent === undefined ? "" : `, for ${agent}`}: ${said}`;
}

/** An audit entry in one line. */
export const describeEntry = (entry: AuditEntry) => `${localTime(entry.time)}  ${describeAction(entry)}`;

/** Whether a person is shown the entry. The log and `--json` have them all. */
export const isNotable = (entry: AuditEntry) => entry.event !== "lease" || !historyRow(entry).isRoutine;

/** A call that goes on for a while shows when it starts and when it ends; anything else is quick, and shows once. */
export const isActivity = (entry: AuditEntry) =>
  entry.event === "started"
    ? !entry.waiting && (entry.command !== undefined || callHistory(entry).some(({ lasts }) => lasts))
    : isNotable(entry);
