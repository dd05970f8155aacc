import type { AuditEntry } from "@tool-host/host";
import { localTime } from "./output.ts";

const MAX_PART_CHARACTERS = 240;

/** What every use of a workspace begins and ends with. */
const ROUTINE_LEASE_CHANGES = ["connected", "disconnected: The agent let go."];

/** Each part of a line is cut by itself, so that a long one cannot push out the rest. */
const clipped = (text: string) =>
  text.length > MAX_PART_CHARACTERS
    ? `${text.slice(0, MAX_PART_CHARACTERS)}... (more in audit --json)`
    : text;

function describeCall(entry: AuditEntry): string {
  const paths = [...new Set([...(entry.writes ?? []), ...(entry.reads ?? [])])];
  const more = paths.length > 3 ? ` and ${paths.length - 3 + (entry.morePaths ?? 0)} more` : "";
  const subject =
    entry.command === undefined ? paths.slice(0, 3).map(clipped).join(", ") + more : clipped(entry.command);
  const facts = [
    entry.shell === undefined ? "" : `shell ${clipped(entry.shell)}`,
    entry.languageServer === undefined ? "" : `language server ${clipped(entry.languageServer)}`,
    entry.plugin === undefined ? "" : `plugin ${entry.plugin}`,
    entry.detached ? "detached" : "",
    entry.jobId === undefined ? "" : `${entry.kill ? "kill " : ""}job ${clipped(entry.jobId)}`,
    entry.port === undefined ? "" : `port ${entry.port}`,
    entry.connections === undefined ? "" : `connections: ${entry.connections}`,
    entry.unsandboxed ? "outside the sandbox" : "",
    entry.outcome ?? "started",
    entry.exitCode === undefined ? "" : `exit ${entry.exitCode}`,
    entry.approvedBy === undefined ? "" : `approved by the ${entry.approvedBy}`,
  ];
  return [clipped(entry.tool ?? ""), subject, `[${facts.filter(Boolean).join(", ")}]`]
    .filter(Boolean)
    .join(" ");
}

/** Who did what. In a change of pairing or policy, `agent` is whom it concerns, and not who made it. */
function describeDeed(entry: AuditEntry): string {
  const { event, agent, workspace, change } = entry;
  const caller = [agent, workspace].filter(Boolean).join(" in ");
  if (change === undefined) return `${caller}: ${describeCall(entry)}`;
  if (event === "damage") return change;
  if (event === "job") {
    const ending = change.replace(/(?<=^job ended at )\S+Z/, localTime);
    return `${caller}: ${entry.jobId ?? ""} ${clipped(entry.command ?? "")} [${ending}]`;
  }
  if (["plugin", "sandbox", "visit", "upkeep"].includes(event)) return `${caller}: ${change}`;
  // After its first sentence, the end of a lease tells the agent what to do next.
  if (event === "lease") return `${caller}: ${change.replace(/\. .*/s, ".")}`;
  if (event === "snapshot") return `the owner, in ${caller}: ${change}`;
  if (change === "revoked by the agent") return `${caller}: the pairing was ${change}`;
  const deed = change === "revoked by the owner" ? "revoked the pairing" : change;
  return `the owner${agent === undefined ? "" : `, for ${agent}`}: ${deed}`;
}

/** An audit entry in one line. */
export const describeEntry = (entry: AuditEntry) => `${localTime(entry.time)}  ${describeDeed(entry)}`;

/** Whether a person is shown the entry. The log and `--json` have them all. */
export const isNotable = ({ event, change = "" }: AuditEntry) =>
  event !== "lease" || !ROUTINE_LEASE_CHANGES.includes(change);
