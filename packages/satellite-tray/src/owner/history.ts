import { auditEntries, type AuditEntry, DECISIONS, type HostState } from "@tool-host/host";
import type { ActivityEntry } from "../view.ts";

const MAX_ACTIVITIES = 200;
const MAX_PATHS = 3;
/** Thousands of usual entries. The whole log would take minutes to read. */
const READ_BYTES = 4 * 1024 * 1024;

/** How the log's sentences begin, and the kind of deed that the window words in its own language. */
const CHANGES: [RegExp, kind: string | undefined][] = [
  [/^(?:connected$|disconnected: The agent let go|accepting an invite|began with no rules)/, undefined],
  [/^(?:visit \w+ (?:began|ended)|took |began to |collected old)/, undefined],
  [/^(?:undid visit|undid restore|restored snapshot) \w+(?: at (.*))?: \d+ put back/s, "undone"],
  [/^(?:the (?:first )?snapshot [\w ]*|collecting old snapshots )failed: (.*)/s, "snapshotFailed"],
  [/^disconnected/, "disconnected"],
  [/^paired: (.*) in \S+ mode/s, "paired"],
  [/^revoked/, "revoked"],
  [/^paused$/, "paused"],
  [/^resumed$/, "resumed"],
  [/^shared (.*) as /s, "shared"],
  [/^stopped sharing (.*)/s, "unshared"],
  [/^set the mode to read-only/, "read-only"],
  [/^set the mode to workspace/, "workspace"],
  [/^set the mode to sandbox/, "sandbox"],
  [/^(.*) is protected, and appeared .* It was set aside as /s, "setAside"],
  [/^A sandbox was ended/, "sandboxEnded"],
  [/^set the mode to full/, "full"],
  [/^set (?:command|path|tool|group) (.*) (allow|deny|needs-approval)(?: until \S+)?$/s, "ruleSet"],
  [/^unset \S+ (.*) \S+$/s, "ruleUnset"],
  [/^sent the plugin (\S+ \S+)/, "pluginSent"],
  [/^approved the plugin (\S+ \S+)/, "pluginAllowed"],
  [/^declined the plugin (\S+ \S+)/, "pluginDeclined"],
  [/^withdrew the approval of the plugin (\S+ \S+)/, "pluginWithdrawn"],
];

/** A call that starts a command may end before the command does. */
function outcomeOf({ tool, outcome = "running", exitCode }: AuditEntry): string {
  if (exitCode !== undefined && tool !== "RemoteToolHost.Jobs") return exitCode === 0 ? outcome : "failed";
  return tool === "Exec" && outcome === "ok" ? "started" : outcome;
}

function toActivity(entry: AuditEntry): ActivityEntry | undefined {
  const { seq, time, agent, change, callId, plugin, tool = "" } = entry;
  const common = { key: callId ?? `${seq} ${time}`, time, agent };
  if (entry.event === "job") {
    const outcome = entry.exitCode === undefined ? "Cancelled" : entry.exitCode === 0 ? "ok" : "failed";
    return { ...common, kind: "jobEnded", subject: entry.command, outcome };
  }
  if (change !== undefined) {
    const [pattern, kind] = CHANGES.find(([each]) => each.test(change)) ?? [/(.*)/s, "other"];
    const [, subject, decided] = pattern.exec(change) ?? [];
    const decision = DECISIONS.find((each) => each === decided);
    return kind === undefined ? undefined : { ...common, kind, subject, decision };
  }
  const paths = [...new Set([...(entry.writes ?? []), ...(entry.reads ?? [])])];
  const listed = paths.slice(0, MAX_PATHS).join(", ") + (paths.length > MAX_PATHS ? ", …" : "");
  const port = entry.port === undefined ? undefined : `localhost:${entry.port}`;
  return {
    ...common,
    kind: plugin === undefined ? tool : "pluginCall",
    subject: plugin === undefined ? (entry.command ?? port ?? listed) : `${tool} (${plugin})`,
    outcome: outcomeOf(entry),
    approved: entry.approvedBy !== undefined,
  };
}

/** The end of the audit log, whichever process wrote it. A call's end takes the place of its beginning. */
export class History {
  private readonly activities = new Map<string, ActivityEntry>();
  private readonly began = Date.now();

  list(): ActivityEntry[] {
    return [...this.activities.values()].reverse();
  }

  async follow(state: HostState, signal: AbortSignal, onChange: () => void): Promise<void> {
    for await (const entry of auditEntries(state.audit, 0, signal, READ_BYTES)) {
      if (signal.aborted) return;
      const activity = toActivity(entry);
      if (!activity) continue;
      // An earlier host never recorded its end, and it cannot be running now.
      if (activity.outcome === "running" && Date.parse(activity.time) < this.began)
        activity.outcome = "Cancelled";
      this.activities.delete(activity.key);
      this.activities.set(activity.key, activity);
      const [oldest] = this.activities.keys();
      if (this.activities.size > MAX_ACTIVITIES && oldest !== undefined) this.activities.delete(oldest);
      if (Date.parse(activity.time) >= this.began) onChange();
    }
  }
}
