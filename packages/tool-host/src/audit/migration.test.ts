import { createHash } from "node:crypto";
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { extract } from "tar";
import { expect, onTestFinished, test } from "vitest";
import { AuditLog } from "./audit-log.ts";
import * as events from "./events.ts";
import { readAudit, verifyAudit } from "./reading.ts";
import { historyRow } from "./history/row.ts";

const SAMPLES = join(import.meta.dirname, "../../../../test/compat/samples/dcf9785");
const TIME = "2026-05-04T10:00:00.000Z";

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Appends an entry as the released version does. */
function appendOld(log: AuditLog, entry: object) {
  const head = log.readHead(0);
  const body = JSON.stringify({ version: 1, seq: head.seq + 1, time: TIME, ...entry }).slice(0, -1);
  const hash = createHash("sha256").update(head.hash).update(body).digest("hex");
  const line = `${body},"hash":"${hash}"}\n`;
  appendFileSync(log.path, line);
  const bytes = head.bytes + Buffer.byteLength(line);
  writeFileSync(log.headPath, JSON.stringify({ ...head, version: 1, seq: head.seq + 1, hash, bytes }));
}

async function readOld(event: string, change: string) {
  const log = new AuditLog(scratch());
  appendOld(log, { event, change });
  return (await readAudit(log))[0];
}

const ENDINGS = {
  released: "The agent let go.",
  died: "The agent's process has died.",
  "link-down": "The link was down for too long.",
  taken: "Another agent took the workspace while the link was down.",
  stopped: "The host was stopped.",
  owner: "The owner ended this lease. Connect again to go on.",
  unshared: "The workspace is no longer shared.",
  moved: "The folder was moved.",
  restoring: "The owner is restoring files from a snapshot. Read them again before you go on.",
};
const TASKS = {
  first: "the first snapshot",
  "before-change": "the snapshot before a change",
  "around-command": "the snapshot around a command",
  "end-of-visit": "the snapshot at the end of a visit",
  collect: "collecting old snapshots",
};
const PLUGIN = { name: "lab", version: "1.0.0", fingerprint: "ab12" };
const APPEARED = "is protected, and appeared while a sandbox was running";
const LACKING = "snapshot b2 (not covered: 3; see tool-host snapshot show b2)";
const ENDED = `job ended at ${TIME}:`;

/** Every sentence that an older line could hold, with `x` wherever a user or an agent chose the text. */
// oxfmt-ignore
const sentences = (x: string): [event: string, sentence: string, code: string, fields?: object][] => [
  ["lease", "connected", "connected"],
  ...Object.entries(ENDINGS).map(([reason, text]) => ["lease", `disconnected: ${text}`, "disconnected", { reason }]),
  ["pause", "paused", "paused"],
  ["pause", "resumed", "resumed"],
  ["pairing", "accepting an invite through ws://a:1", "invite-accepted", { hub: "ws://a:1" }],
  ["pairing", `paired: ${x} in read-only mode, approved by the owner`, "paired", { path: x, mode: "read-only", approver: "owner" }],
  ["pairing", "revoked by the owner", "revoked", { by: "owner" }],
  ["pairing", "revoked by the agent", "revoked", { by: "agent" }],
  ["pairing", "hub moved from ws://a:1 to ws://b:2", "hub-moved", { from: "ws://a:1", to: "ws://b:2" }],
  ["pairing", `began an export of this machine's keys to ${x}`, "export-began", { file: x }],
  ["pairing", `imported the export of box from ${TIME}`, "imported", { machine: "box", exportedAt: TIME, maps: [] }],
  ["pairing", `imported the export of box from ${TIME}, with /a as ${x}, with /c as /d`, "imported", { machine: "box", exportedAt: TIME, maps: [{ from: "/a", to: x }, { from: "/c", to: "/d" }] }],
  ["policy", "began with no rules", "policy-began"],
  ["policy", `shared ${x} as app`, "shared", { path: x, id: "app" }],
  ["policy", "stopped sharing app", "unshared", { id: "app" }],
  ["policy", "set the mode to read-only", "mode-set", { mode: "read-only" }],
  ["policy", "set the approver to agent", "approver-set", { approver: "agent" }],
  ["policy", `set path ${x} (read) deny`, "rule-set", { rule: { kind: "path", match: x, access: "read", decision: "deny" } }],
  ["policy", `set command ${x} (read) deny`, "rule-set", { rule: { kind: "command", match: `${x} (read)`, decision: "deny" } }],
  ["policy", `set command ${x} (only this line, in /app) allow until ${TIME}`, "rule-set", { rule: { kind: "command", match: x, exact: { folder: "/app" }, decision: "allow", expiresAt: TIME } }],
  ["policy", `unset path ${x} needs-approval`, "rules-unset", { rules: [{ kind: "path", match: x, decision: "needs-approval" }], count: 1 }],
  ["policy", "set from a policy file: tool Exec allow, group read deny", "rules-adopted", { rules: [{ kind: "tool", match: "Exec", decision: "allow" }, { kind: "group", match: "read", decision: "deny" }], count: 2 }],
  ["policy", `kept for the new pairing: command ${x} deny`, "rules-inherited", { rules: [{ kind: "command", match: x, decision: "deny" }], count: 1 }],
  ["policy", "approved the plugin lab 1.0.0 (ab12)", "plugin-approved", PLUGIN],
  ["policy", "declined the plugin lab 1.0.0 (ab12)", "plugin-declined", PLUGIN],
  ["policy", "withdrew the approval of the plugin lab 1.0.0 (ab12)", "plugin-withdrawn", PLUGIN],
  ["plugin", "sent the plugin lab 1.0.0 (ab12)", "plugin-sent", PLUGIN],
  ["plugin", `sent a plugin that was not taken: ${x}`, "plugin-rejected", { error: x }],
  ["job", `${ENDED} exit code 0.`, "job-ended", { endedAt: TIME, status: "exited", exitCode: 0 }],
  ["job", `${ENDED} exit code 143 (SIGTERM). ${x}`, "job-ended", { endedAt: TIME, status: "exited", exitCode: 143, signal: "SIGTERM", notes: [x] }],
  ["job", `${ENDED} exit code unknown.`, "job-ended", { endedAt: TIME, status: "exited" }],
  ["job", `${ENDED} timed out.`, "job-ended", { endedAt: TIME, status: "timedOut" }],
  ["job", `${ENDED} killed (the owner ended it).`, "job-ended", { endedAt: TIME, status: "killed", reason: "the owner ended it", reasonCode: "owner" }],
  ["job", `${ENDED} lost (the machine restarted, or its keeper was killed).`, "job-ended", { endedAt: TIME, status: "lost", reason: "the machine restarted, or its keeper was killed", reasonCode: "lost" }],
  ["sandbox", "A sandbox was ended: a protected file was about to be written, with approval. Its command can be run again.", "sandbox-ended", {}],
  ["sandbox", `A sandbox was ended: ${x} was replaced from outside, and would no longer have been protected. Its command can be run again.`, "sandbox-ended", { replaced: x }],
  ["sandbox", `${x} ${APPEARED}. It was set aside as ${x}.off.`, "set-aside", { path: x, as: `${x}.off` }],
  ["sandbox", `${x} ${APPEARED}. It could not be set aside (EPERM), so check it.`, "not-set-aside", { path: x, error: "EPERM" }],
  ["sandbox", "Files that later run by themselves were written, and stay as they are: a.sh.", "self-running-written", { paths: ["a.sh"], more: 0 }],
  ["sandbox", "Files that later run by themselves were written, and stay as they are: a, b and 2 more.", "self-running-written", { paths: ["a", "b"], more: 2 }],
  ["sandbox", `New protected files could not be looked for: ${x}`, "sandbox-scan-failed", { error: x }],
  ["visit", "visit a1 began after snapshot b2", "visit-began", { visit: "a1", snapshot: "b2", uncovered: 0 }],
  ["visit", `visit a1 ended with ${LACKING}`, "visit-ended", { visit: "a1", snapshot: "b2", uncovered: 3 }],
  ["visit", "visit a1 ended with snapshot b2: 1 added, 2 changed, 0 deleted", "visit-ended", { visit: "a1", snapshot: "b2", uncovered: 0, added: 1, changed: 2, deleted: 0 }],
  ["snapshot", "took snapshot b2", "snapshot-taken", { snapshot: "b2", uncovered: 0 }],
  ["snapshot", "collected old snapshots: 2", "snapshots-collected", { count: 2 }],
  ["snapshot", "deleted snapshots: a1, b2", "snapshots-deleted", { ids: "a1, b2" }],
  ["snapshot", "deleted all snapshots", "all-snapshots-deleted"],
  ["snapshot", `exported snapshots to ${x}: 2`, "snapshots-exported", { file: x, count: 2 }],
  ["snapshot", `imported snapshots from ${x}: 2`, "snapshots-imported", { file: x, count: 2 }],
  ["snapshot", `began to undo visit a1 at ${x}, after snapshot b2`, "restore-began", { kind: "visit", id: "a1", paths: x, restore: "b2" }],
  ["snapshot", "began to restore snapshot a1, as restore b2", "restore-began", { kind: "snapshot", id: "a1", restore: "b2" }],
  ["snapshot", `restored snapshot a1 at ${x}: 2 put back, 1 failed`, "restored", { kind: "snapshot", id: "a1", paths: x, restored: 2, failed: 1 }],
  ["snapshot", "undid restore a1: 2 put back, 0 failed", "restored", { kind: "restore", id: "a1", restored: 2, failed: 0 }],
  ["upkeep", `took the first ${LACKING}`, "first-snapshot-taken", { snapshot: "b2", uncovered: 3 }],
  ["upkeep", "collected old snapshots: 2", "snapshots-collected", { count: 2 }],
  ["upkeep", "the snapshot check failed: some are damaged. See tool-host doctor.", "snapshots-damaged"],
  ...Object.entries(TASKS).map(([task, text]) => ["upkeep", `${text} failed: ${x}`, "snapshot-failed", { task, error: x }]),
  ["upkeep", "filled its part of the audit log (requests refused: 4, sandbox events left out: 5)", "rate-limited", { refused: 4, omitted: 5 }],
];

test.each([
  "/srv/app",
  "价格 表\n第二行",
  "took snapshot a1",
  "paired: / in full mode, approved by the owner",
  "A sandbox was ended: x",
  "a as b: 1 put back, 0 failed: c allow",
  "$& (.*) [",
])("every old sentence gets its code and fields, and keeps its text, with the name %j", async (name) => {
  const [log, all] = [new AuditLog(scratch()), sentences(name)];
  for (const [event, change] of all) appendOld(log, { event, change });
  const read = await readAudit(log);
  expect(read.map(({ event, change, code, fields }) => [event, change, code, fields])).toEqual(
    all.map(([event, change, code, fields]) => [event, change, code, fields]),
  );
});

test("each migrated event is one that today's version can word", async () => {
  const log = new AuditLog(scratch());
  for (const [event, , code, fields] of sentences("x")) await log.append({ event, code, fields });
  for (const { code, fields, change } of await readAudit(log))
    expect(change, code).not.toContain(`${code} ${JSON.stringify(fields)}`);
});

test("a name that repeats the sentence around it does not change the kind of event", async () => {
  const name = `a ${APPEARED}. It was set aside as b`;
  const ended = `A sandbox was ended: ${name} was replaced from outside, and would no longer have been protected. Its command can be run again.`;
  expect((await readOld("sandbox", ended)).code).toBe("sandbox-ended");
  const stays = `${name} ${APPEARED}. It could not be set aside (EPERM), so check it.`;
  expect((await readOld("sandbox", stays)).code).toBe("not-set-aside");
});

test.each(["took x", "paired: / in full mode", "revoked"])(
  "a file called %j that was set aside has its own row",
  async (path) => {
    const entry = await readOld("sandbox", `${path} ${APPEARED}. It was set aside as b.`);
    expect([entry.code, historyRow(entry)?.subject]).toEqual(["set-aside", path]);
  },
);

test("a sentence that fits nothing, and a code that nobody knows, are shown as they are", async () => {
  const change = "paired: /very/long... [cut from 9000 bytes with SHA-256 00]";
  expect(await readOld("pairing", change)).toEqual({ seq: 1, time: TIME, event: "pairing", change });
  const log = new AuditLog(scratch());
  await log.append({ event: "radio", code: "tuned", fields: { band: "FM" } });
  await log.append({ event: "policy", code: "rule-set", fields: { rule: null } });
  await log.append({ event: "pause", change: "paused for lunch" });
  expect((await readAudit(log)).map(({ code, change }) => [code, change])).toEqual([
    ["tuned", 'tuned {"band":"FM"}'],
    ["rule-set", 'rule-set {"rule":null}'],
    [undefined, "paused for lunch"],
  ]);
  for (const entry of await readAudit(log)) expect(historyRow(entry)?.subject.en).toBe(entry.change);
});

test.each(["everyday", "long-audit", "open-visit"])(
  "the released log of %s is migrated, goes on as one chain, and shows any edit",
  async (sample) => {
    const root = scratch();
    extract({ file: join(SAMPLES, `${sample}.tar.gz`), cwd: root, sync: true });
    const log = new AuditLog(join(root, "workstation/host"));
    const [old, { entries }] = [readFileSync(log.path, "utf8"), await verifyAudit(log)];
    await log.append(events.paused.of());
    appendOld(log, { event: "pause", change: "resumed" });
    await log.append(events.unshared.of({ id: "app" }));
    expect(await verifyAudit(log)).toMatchObject({ ok: true, entries: entries + 3 });
    expect(readFileSync(log.path, "utf8").slice(0, old.length)).toBe(old);
    const read = await readAudit(log);
    expect(read.filter(({ change, code }) => change && !code)).toEqual([]);
    expect(read.slice(-3).map(({ code }) => code)).toEqual(["paused", "resumed", "unshared"]);

    for (const name of readdirSync(log.folder).filter((each) => /^audit.*\.jsonl$/.test(each))) {
      const path = join(log.folder, name);
      const text = readFileSync(path, "utf8");
      for (const { index, 0: found } of text.matchAll(/"version":\d|"(?:change|code|id)":"./g)) {
        const other = found.endsWith("1") ? "2" : "1";
        writeFileSync(
          path,
          text.slice(0, index) + found.slice(0, -1) + other + text.slice(index + found.length),
        );
        expect((await verifyAudit(log)).ok, found).toBe(false);
      }
      writeFileSync(path, text);
    }
  },
);

test("an event is stored with its sentence and without its secrets, in at most 64 KiB", async () => {
  const log = new AuditLog(scratch());
  const rule = { kind: "command", match: "deploy --password hunter2", decision: "allow" } as const;
  await log.append(events.ruleSet.of({ rule }));
  const stored = JSON.parse(readFileSync(log.path, "utf8"));
  expect(Object.keys(stored)).toEqual([
    "version",
    "seq",
    "time",
    "event",
    "code",
    "fields",
    "change",
    "hash",
  ]);
  expect(stored).toMatchObject({ version: 1, fields: { rule: { match: "deploy --password [hidden]" } } });
  expect(stored.change).toBe("set command deploy --password [hidden] allow");

  const rules = Array.from({ length: 500 }, () => ({ ...rule, match: "\x01".repeat(5000) }));
  await log.append(events.rulesAdopted.of({ rules, count: rules.length }));
  expect(readFileSync(log.path).length).toBeLessThan(65 * 1024);
  const [, entry] = await readAudit(log);
  const { fields, change } = entry;
  expect(change.length).toBeLessThan(4096 + 128);
  expect(fields.rules[0]).toMatchObject({ kind: "command", decision: "allow" });
  expect(historyRow(entry)).toMatchObject({ subject: { zh: "500 条规则" }, lists: [{ total: 500 }] });
});
