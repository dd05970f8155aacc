import { auditEntries, type AuditEntry, historyRow, type HostState } from "@tool-host/host";
import type { ActivityEntry } from "../view/history.ts";

const MAX_ACTIVITIES = 200;
/** Thousands of usual entries. The whole log would take minutes to read. */
const READ_BYTES = 4 * 1024 * 1024;

function toActivity(entry: AuditEntry): ActivityEntry | undefined {
  const { seq, time, agent, callId, code, approvedBy } = entry;
  const [key, row] = [callId ?? `${seq} ${time}`, historyRow(entry)];
  return row && { key, time, agent, code, ...row, approved: approvedBy !== undefined };
}

/** The end of the audit log, whichever process wrote it. A call's end takes the place of its beginning. */
export class ActivityFeed {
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
