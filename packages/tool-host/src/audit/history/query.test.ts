import { appendFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../../../test/rig/scratch.ts";
import { AuditLog } from "../audit-log.ts";
import { CHAIN_START, writeLine } from "../entry.ts";
import * as events from "../events.ts";
import { readAudit } from "../reading.ts";
import { segmentsIn } from "../segments.ts";
import { withChange } from "../wording.ts";
import { readHistory } from "./query.ts";
import { historyRow } from "./row.ts";
import { missingFrom, termsOf } from "./search.ts";

let calls = 0;
const call = (tool, more) => ({
  event: "call",
  agent: "ada",
  workspace: "app",
  callId: `l:${++calls}`,
  tool,
  decision: "allow",
  outcome: "ok",
  ...more,
});
const read = (path = "a.txt", more = {}) =>
  call("ReadFile", { card: { code: "read", fields: { path } }, reads: [`/app/${path}`], ...more });
const exec = (line, more = {}, manner = {}) =>
  call("Exec", {
    card: { code: "command", fields: { line, ...manner } },
    command: line,
    exitCode: 0,
    ...more,
  });
const started = (entry) => ({ ...entry, event: "started", outcome: undefined, exitCode: undefined });
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** Faster than appending one by one, and it takes any time. */
function logOf(entries, log = new AuditLog(scratch())) {
  const lines = entries.map((entry) =>
    typeof entry === "string"
      ? entry
      : writeLine(
          { ...CHAIN_START, seq: ++calls },
          withChange({ time: "2031-05-04T12:00:00.000Z", ...entry }),
        ).line,
  );
  appendFileSync(log.path, lines.join(""));
  return log;
}

async function allRows(log, query = {}) {
  const rows = [];
  let before;
  do {
    const page = await readHistory(log, { limit: 37, before, ...query });
    rows.push(...page.rows);
    before = page.older;
  } while (before);
  return rows;
}

const outline = (rows) => rows.map((row) => row.count ?? row.code ?? `${row.subject}: ${row.outcome}`);

test("reads fold across pieces, assistants and connections, but not across a day or a refusal", async () => {
  const log = logOf([
    ...times(3, () => ({ time: "2031-05-02T12:00:00.000Z", ...read() })),
    ...times(6000, (at) =>
      at % 3 ? read("a.txt", { agent: at % 2 ? "ada" : "böb" }) : events.connected.of(),
    ),
    read(".env", { decision: "deny", outcome: "PolicyDenied" }),
    read("gone", { outcome: "FileNotFound" }),
    read(),
  ]);
  const rows = await allRows(log);
  expect(outline(rows)).toEqual([2, "/app/.env: PolicyDenied", 4000, 3]);
  const { before, after, agents } = rows[2];
  expect(agents.toSorted()).toEqual(["ada", "böb"]);
  expect(await allRows(log, { topic: "reads", after }).then(({ length }) => length)).toBe(4003);
  const inside = await readHistory(log, { limit: 5000, topic: "reads", before, after });
  expect(inside.rows).toHaveLength(4000);
  expect(outline(await allRows(log, { agent: "böb" }))).toEqual([2000]);
});

test("filters and searches give what wording every entry would", async () => {
  const paths = [
    "Résumé.doc",
    "RE\u0301SUME\u0301.pdf",
    "婚礼/照片.jpg",
    'a "b"\\c',
    "hash",
    ".",
    "x (1).txt",
    "ПРИВЕТ.txt",
    "ends in \\",
    "a/very/long/path/that/no/needle/holds/whole.txt",
  ];
  const rule = { kind: "path", match: "private", decision: "deny" };
  const log = logOf([
    exec("make", {}, { detach: true }),
    { event: "policy", change: "set the mode to read-only" },
    { event: "lease", change: "disconnected: The host was stopped." },
    { event: "lease", change: "disconnected: The agent let go." },
    ...paths.map((path) => read(path)),
    ...[5, 1, 1500, 2500, 2_500_000].map((bytes) =>
      call("WriteFile", { card: { code: "write", fields: { path: "w", bytes } }, writes: ["/app/w"] }),
    ),
    { event: "policy", change: "stopped sharing photos" },
    { event: "policy", change: "shared /home/one as one" },
    { event: "policy", change: "shared /home/twö as one" },
    read("private/a", {
      decision: "deny",
      outcome: "PolicyDenied",
      reason: { code: "rule", fields: { rule } },
    }),
    exec("deploy", { approvedBy: "owner (by phone)", exitCode: 7 }),
    events.ruleSet.of({ rule }),
    ...times(900, (at) =>
      at % 4 ? read(`src/${at}.ts`) : exec(`echo ${at}`, { agent: at % 8 ? "ada" : "bob" }),
    ),
    events.modeSet.of({ mode: "full" }),
  ]);
  const worded = (await readAudit(log)).map((entry) => historyRow(entry)).reverse();
  const searches = {
    en: [
      "résumé",
      "RÉSUMÉ .pdf",
      '"b"\\c',
      "(1)",
      "hash",
      "background job",
      "look only",
      "stopped",
      "phone",
      "failed 7",
      "blocked private",
      "shared",
      "bob 88",
      "привет",
      "in \\",
      "a/very/long/path/that/no/needle/holds/whole",
      "2.5",
      "MB",
      "bytes",
      "twö",
      "photos",
      "“make”",
      "x",
    ],
    zh: ["照片", "后台任务", "只能查看", "手机", "失败", "阻止"],
  };
  for (const [language, all] of Object.entries(searches))
    for (const search of all) {
      const wanted = worded.filter((row) => missingFrom(row, termsOf(search), language).length === 0);
      expect(wanted, search).not.toEqual([]);
      expect(
        (await allRows(log, { search, language })).map(({ key }) => key),
        search,
      ).toEqual(wanted.map(({ key }) => key));
    }
  expect(await allRows(log, { search: "résumé" })).toHaveLength(2);
  for (const search of ["callId", "version", ".*"]) expect(await allRows(log, { search })).toEqual([]);
  for (const topic of ["commands", "refused", "settings", "connections"])
    expect((await allRows(log, { topic })).map(({ key }) => key)).toEqual(
      worded.filter(({ topics }) => topics.includes(topic)).map(({ key }) => key),
    );
});

test("rows that name only some of their files are found among whole ones of the same shape", async () => {
  const pull = (path, total) => {
    const inside = { items: times(100, (at) => `${at}.jpg`), total };
    const fields = { path, isFolder: true, amount: { files: total, bytes: 5 }, inside };
    return call("RemoteToolHost.Transfer", { card: { code: "send", fields }, reads: [`/app/${path}`] });
  };
  const unasked = call("RemoteToolHost.Transfer", { reads: ["/app/d", "/app/d/1"], morePaths: 7 });
  const log = logOf([pull("a/1", 100), pull("b/1", 303), pull("c/1", 100), unasked, read()]);
  expect(outline(await allRows(log, { topic: "partial" }))).toEqual(["/app/d: ok", "/app/b/1: ok"]);
});

test("a call has one row, however far away its end is", async () => {
  const [slow, cut, later] = [
    exec("slow"),
    exec("cut"),
    exec("later", { exitCode: undefined, status: "running" }),
  ];
  const job = exec("job", { exitCode: undefined, status: "running", detached: true, jobId: "j-1" });
  const log = logOf([
    ...[slow, cut, later].map(started),
    later,
    job,
    ...times(5000, () => read()),
    slow,
    {
      ...events.commandEnded.of({ status: "exited", exitCode: 7 }),
      callId: later.callId,
      command: "later",
      exitCode: 7,
    },
    call("RemoteToolHost.Jobs", { jobId: "j-1" }),
    {
      event: "job",
      code: "job-ended",
      fields: { status: "timedOut", endedAt: "" },
      jobId: "j-1",
      command: "job",
    },
  ]);
  const commands = await allRows(log, { topic: "commands", since: "2032" });
  expect(commands.flatMap(({ command, outcome }) => (command ? `${command}: ${outcome}` : []))).toEqual([
    "job: timedOut",
    "later: failed",
    "slow: ok",
    "job: timedOut",
    "cut: unknown",
  ]);
});

test("damage is one row, hides nothing around it, and a line that is being written waits", async () => {
  const log = logOf([
    exec("first"),
    "junk\n",
    "\n",
    `${"\0".repeat(3_000_000)}\n`,
    exec("second"),
    '{"version":1,"seq":9,"ti',
  ]);
  const page = await readHistory(log, { limit: 10 });
  expect(outline(page.rows)).toEqual(["second: ok", "damage", "first: ok"]);
  expect(outline(await allRows(log, { search: "first" }))).toEqual(["first: ok"]);
  logOf(['me":"2031-05-04T12:00:00.000Z","event":"pause","change":"paused"}\n'], log);
  expect(outline((await readHistory(log, { limit: 10, after: page.newest })).rows)).toEqual(["paused"]);
});

test("marks hold through rotation, and tell when their file has gone", async () => {
  const log = new AuditLog(scratch(), () => 16_000);
  const empty = await readHistory(log, { limit: 3 });
  const add = async (from, to) => {
    for (let at = from; at <= to; at++) await log.append(exec(`${at}`));
  };
  const subjects = async (query) =>
    (await readHistory(log, { limit: 99, ...query })).rows.map(({ subject }) => Number(subject));
  await add(1, 5);
  expect(await subjects({ after: empty.newest })).toEqual([5, 4, 3, 2, 1]);
  const { newest, older } = await readHistory(log, { limit: 3 });
  await add(6, 15);
  expect(segmentsIn(log.folder).length).toBeGreaterThan(1);
  expect(await subjects({ before: older })).toEqual([2, 1]);
  expect(await subjects({ after: newest })).toEqual(times(10, (at) => 15 - at));

  for (const name of readdirSync(log.folder)) rmSync(join(log.folder, name), { recursive: true });
  await add(16, 16);
  expect(await subjects({ before: older })).toEqual([]);
  expect(await readHistory(log, { limit: 3, after: newest })).toMatchObject({
    isAfresh: true,
    rows: [{ subject: "16" }],
  });
});

test("a search can be called off", async () => {
  const searching = readHistory(logOf([read()]), { limit: 1, search: "x" }, AbortSignal.abort());
  await expect(searching).rejects.toMatchObject({ code: "Cancelled" });
});
