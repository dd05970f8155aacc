// Older lines of the log hold only an English sentence for an event. This is the only code that reads those sentences. They
// are what was written then, so nothing here changes when the product's words do.
import type { StopCode } from "@tool-host/system";
import type { AuditEntry } from "./entry.ts";

const TAKEN = /snapshot (?<snapshot>\w+)(?: \(not covered: (?<uncovered>\d+); [\w -]+\))?/.source;
const TARGET = /(?<kind>visit|snapshot|restore) (?<id>\w+)(?: at (?<paths>.*))?/.source;
const PLUGIN = /the plugin (?<name>\S+) (?<version>.+) \((?<fingerprint>\w+)\)/.source;
const APPEARED = "(?<path>.*) is protected, and appeared while a sandbox was running";
const COLLECTED = /collected old snapshots: (?<count>\d+)/;

/**
 * By the entry's `event`, so that a name which an agent chose cannot pass for another kind of event. A pattern must fit
 * the whole sentence, and the first that does wins.
 */
const SENTENCES: Record<string, Record<string, RegExp | string>> = {
  lease: { connected: /connected/, disconnected: /disconnected: (?<ending>[^.]*)\..*/ },
  pause: { paused: /paused/, resumed: /resumed/ },
  pairing: {
    "invite-accepted": /accepting an invite through (?<hub>.*)/,
    paired: /paired: (?<path>.*) in (?<mode>\S+) mode, approved by the (?<approver>\w+)/,
    revoked: /revoked by the (?<by>owner|agent)/,
    "hub-moved": /hub moved from (?<from>\S+) to (?<to>\S+)/,
    "export-began": /began an export of this machine's keys to (?<file>.*)/,
    imported: /imported the export of (?<machine>.*?) from (?<exportedAt>\S+Z)(?<maps>.*)/,
  },
  policy: {
    "policy-began": /began with no rules/,
    shared: /shared (?<path>.*) as (?<id>\S+)/,
    unshared: /stopped sharing (?<id>.*)/,
    "mode-set": /set the mode to (?<mode>\S+)/,
    "approver-set": /set the approver to (?<approver>\w+)/,
    "rules-adopted": /set from a policy file: (?<rules>.*)/,
    "rule-set": /set (?<rule>.*)/,
    "rules-unset": /unset (?<rules>.*)/,
    "rules-inherited": /kept for the new pairing: (?<rules>.*)/,
    "plugin-approved": `approved ${PLUGIN}`,
    "plugin-declined": `declined ${PLUGIN}`,
    "plugin-withdrawn": `withdrew the approval of ${PLUGIN}`,
  },
  plugin: {
    "plugin-sent": `sent ${PLUGIN}`,
    "plugin-rejected": /sent a plugin that was not taken: (?<error>.*)/,
  },
  job: {
    "job-ended":
      /job ended at (?<endedAt>\S+): (?<status>exit code|timed out|killed|lost)(?: (?<exitCode>-?\d+)| unknown)?(?: \((?:(?<signal>SIG\w+)|(?<reason>[^)]*))\))?\.(?: (?<notes>.*))?/,
  },
  sandbox: {
    "sandbox-ended":
      /A sandbox was ended: (?:(?<replaced>.*) was replaced from outside, [\w ]+|[\w ,]+)\. Its command can be run again\./,
    "not-set-aside": `${APPEARED}\\. It could not be set aside \\((?<error>.*)\\), so check it\\.`,
    "set-aside": `${APPEARED}\\. It was set aside as (?<as>.*)\\.`,
    "self-running-written":
      /Files that later run by themselves were written, and stay as they are: (?<files>.*?)(?: and (?<more>\d+) more)?\./,
    "sandbox-scan-failed": /New protected files could not be looked for: (?<error>.*)/,
  },
  visit: {
    "visit-began": `visit (?<visit>\\w+) began after ${TAKEN}`,
    "visit-ended": `visit (?<visit>\\w+) ended with ${TAKEN}(?:: (?<added>\\d+) added, (?<changed>\\d+) changed, (?<deleted>\\d+) deleted)?`,
  },
  snapshot: {
    "snapshot-taken": `took ${TAKEN}`,
    "snapshots-collected": COLLECTED,
    "snapshots-deleted": /deleted snapshots: (?<ids>.*)/,
    "all-snapshots-deleted": /deleted all snapshots/,
    "snapshots-exported": /exported snapshots to (?<file>.*): (?<count>\d+)/,
    "snapshots-imported": /imported snapshots from (?<file>.*): (?<count>\d+)/,
    "restore-began": `began to \\w+ ${TARGET}, (?:as restore|after snapshot) (?<restore>\\w+)`,
    restored: `(?:undid|restored) ${TARGET}: (?<restored>\\d+) put back, (?<failed>\\d+) failed`,
  },
  upkeep: {
    "first-snapshot-taken": `took the first ${TAKEN}`,
    "snapshots-collected": COLLECTED,
    "snapshots-damaged": /the snapshot check failed: .*/,
    "snapshot-failed": /(?<task>[\w ]+) failed: (?<error>.*)/,
    "rate-limited": /filled its part [^:]*: (?<refused>\d+), [^:]*: (?<omitted>\d+)\)/,
  },
};

const PHRASES = new Map([
  ["The agent let go", "released"],
  ["The agent's process has died", "died"],
  ["The link was down for too long", "link-down"],
  ["Another agent took the workspace while the link was down", "taken"],
  ["The host was stopped", "stopped"],
  ["The owner ended this lease", "owner"],
  ["The workspace is no longer shared", "unshared"],
  ["The folder was moved", "moved"],
  ["The owner is restoring files from a snapshot", "restoring"],
  ["the first snapshot", "first"],
  ["the snapshot before a change", "before-change"],
  ["the snapshot around a command", "around-command"],
  ["the snapshot at the end of a visit", "end-of-visit"],
  ["collecting old snapshots", "collect"],
  ["exit code", "exited"],
  ["timed out", "timedOut"],
]);

const STOP_CODES = new Map<unknown, StopCode>([
  ["the owner ended it", "owner"],
  ["the agent ended it", "agent"],
  ["its pairing was revoked", "revoked"],
  ["its workspace is no longer shared", "unshared"],
  ["the owner restored files from a snapshot", "restoring"],
  ["its sandbox was ended", "sandbox-ended"],
  ["tool-host was uninstalled", "uninstalled"],
  ["its record was deleted", "record-deleted"],
  ["the machine restarted, or its keeper was killed", "lost"],
]);

/** A job that an older version started still ends with only a sentence for why, also in a line that is written today. */
function withStopCode(entry: AuditEntry): AuditEntry {
  if (entry.event !== "job" || !entry.fields || !("reason" in entry.fields)) return entry;
  const reasonCode = STOP_CODES.get(entry.fields.reason);
  return reasonCode ? { ...entry, fields: { reasonCode, ...entry.fields } } : entry;
}

const RULE =
  /^(?<kind>\w+) (?<match>.*?)(?:(?<=^path .*) \((?<access>read|write)\)|(?<=^command .*) \(only this line, in (?<folder>.*)\))? (?<decision>allow|deny|needs-approval)(?: until (?<expiresAt>\S+))?$/s;
const BETWEEN_RULES = /(?<= (?:allow|deny|needs-approval)), (?=(?:tool|group|command|path) )/;

/** None for a rule that was cut short. */
function ruleIn(text: string): object[] {
  const { folder, ...rule } = RULE.exec(text)?.groups ?? {};
  return rule.kind ? [{ ...rule, exact: folder && { folder } }] : [];
}

const MAPPING = /, with (.*?) as (.*?)(?=, with |$)/gs;
const COUNTS = /^(?:count|added|changed|deleted|restored|failed|refused|omitted|exitCode|uncovered|more)$/;

/** The fields that the part `name` of a sentence stands for. */
function fieldsOf(name: string, text: string | undefined): object {
  if (text === undefined) return name === "uncovered" || name === "more" ? { [name]: 0 } : {};
  switch (name) {
    case "ending":
      return { reason: PHRASES.get(text) };
    case "task":
    case "status":
      return { [name]: PHRASES.get(text) ?? text };
    case "rule":
      return { rule: ruleIn(text)[0] };
    case "rules": {
      const rules = text.split(BETWEEN_RULES);
      return { rules: rules.flatMap(ruleIn), count: rules.length };
    }
    case "maps":
      return { maps: Array.from(text.matchAll(MAPPING), ([, from, to]) => ({ from, to })) };
    case "files":
      return { paths: text.split(", ") };
    case "notes":
      return { notes: [text] };
    default:
      return { [name]: COUNTS.test(name) ? Number(text) : text };
  }
}

/**
 * An older entry with the code and fields that it would have today. The file is never rewritten, so its hashes
 * hold. `change` stays as it was recorded, and a sentence that fits no pattern, such as one that was cut, has only that.
 */
export function migrate(entry: AuditEntry): AuditEntry {
  if (entry.code !== undefined || entry.change === undefined) return withStopCode(entry);
  for (const [code, pattern] of Object.entries(SENTENCES[entry.event] ?? {})) {
    const found = new RegExp(`^${typeof pattern === "string" ? pattern : pattern.source}$`, "s").exec(
      entry.change,
    );
    if (!found) continue;
    const parts = Object.entries(found.groups ?? {}).map(([name, text]) => fieldsOf(name, text));
    return withStopCode({
      ...entry,
      code,
      ...(parts.length > 0 && { fields: Object.assign({}, ...parts) as object }),
    });
  }
  return entry;
}
