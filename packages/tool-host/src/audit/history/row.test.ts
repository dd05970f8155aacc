import { join } from "node:path";
import { ERROR_CODES } from "@tool-host/protocol";
import { extract } from "tar";
import { expect, test } from "vitest";
import { eventSamples } from "../../../../../test/rig/card-samples/events.ts";
import { scratch } from "../../../../../test/rig/scratch.ts";
import { AuditLog } from "../audit-log.ts";
import { migrate } from "../migration.ts";
import { readAudit } from "../reading.ts";
import { eventKinds, withChange } from "../wording.ts";
import { historyRow } from "./row.ts";

const SAMPLES = join(import.meta.dirname, "../../../../../test/compat/samples/dcf9785");
const STAMP = { seq: 1, time: "2031-05-04T00:00:00.000Z" };
const UNKNOWN = historyRow({ ...STAMP, event: "radio", change: "tuned" }).title;

/** Each pair of English and Chinese in `value`. */
const phrasesIn = (value) =>
  typeof value !== "object" || value === null
    ? []
    : "zh" in value
      ? [value]
      : Object.values(value).flatMap(phrasesIn);

function expectTranslated(row, english = /[a-z]{2}/i) {
  expect(row.title).not.toEqual(UNKNOWN);
  for (const { en, zh } of phrasesIn(row)) {
    expect(en).toMatch(/^[^\p{Script=Han}]+$/u);
    expect(en).not.toMatch(/undefined|NaN|\[object/);
    expect(zh).toMatch(/\p{Script=Han}/u);
    expect(zh.replace(/tool-host|git/g, "")).not.toMatch(english);
  }
}

test.each(eventKinds.map((kind) => [kind.code, kind]))(
  "the event %s has a row in both languages",
  (code, kind) => {
    expect(eventSamples[code], "it needs a sample").toBeDefined();
    for (const fields of eventSamples[code]) {
      const row = historyRow(withChange({ ...STAMP, ...kind.of(fields) }));
      expectTranslated(row);
      expect(JSON.stringify(row)).not.toContain("engineer");
    }
  },
);

const call = (more) =>
  historyRow({ ...STAMP, event: "call", tool: "Exec", command: "a", decision: "allow", ...more });

test("every failure says why, or who declined, in both languages", () => {
  for (const outcome of ERROR_CODES) {
    const row = call({ outcome, declinedBy: outcome === "ApprovalDeclined" ? "owner" : undefined });
    expect(row.why ?? row.by, outcome).toBeDefined();
    expect(row.tone).not.toBe("good");
    expectTranslated(row);
  }
});

test.each([
  [{ exitCode: 0 }, "Done"],
  [{ exitCode: 7 }, "Failed"],
  [{ status: "running" }, "Running"],
  [{ status: "timedOut" }, "Timed out"],
  [{ event: "started", outcome: undefined, waiting: true }, "Waiting for an answer"],
  [{}, "No end on record"],
  [{ outcome: "Cancelled", withdrawn: true }, "Request withdrawn"],
  [{ outcome: "LimitExceeded", decision: "deny" }, "Refused"],
  [{ outcome: "LimitExceeded" }, "Failed"],
])("a command with %j is %s", (fields, status) => {
  expect(call({ outcome: "ok", ...fields }).status.en).toBe(status);
});

test("a job that was stopped says why", () => {
  const fields = { status: "killed", endedAt: STAMP.time, reason: "any words", reasonCode: "mode-changed" };
  const row = historyRow(withChange({ ...STAMP, event: "job", code: "job-ended", fields }));
  expect(row).toMatchObject({
    status: { en: "Stopped" },
    why: { en: "You changed what the assistant may do." },
  });
  expectTranslated(row);
});

test("a job that the released version started says why it was stopped", () => {
  const fields = { status: "killed", endedAt: STAMP.time, reason: "the owner ended it" };
  const entry = migrate(withChange({ ...STAMP, event: "job", code: "job-ended", fields }));
  expect(historyRow(entry).why.zh).toBe("你结束了它。");
});

test("Chinese rows say it plainly, and once", () => {
  const reason = { code: "rule", fields: { rule: { kind: "path", match: "税", decision: "deny" } } };
  expect(call({ outcome: "PolicyDenied", reason }).why.zh).toBe("你设置了规则“阻止访问 税”。");
  expect(call({ outcome: "LimitExceeded", decision: "deny" }).status.zh).toBe("未执行");
  expect(call({ outcome: "ok", exitCode: 1 }).why.zh).toBe("命令报告自己没有成功（错误编号 1）。");
  expect(historyRow(withChange({ ...STAMP, event: "pause", code: "resumed" })).title.zh).toBe("已结束暂停");
});

test("a row names the files that its card leaves out", () => {
  const paths = ["a", "b"].map((path) => ({ path, isFolder: true }));
  const card = { code: "delete", fields: { paths, count: 2 } };
  const listed = (writes) => call({ card, writes }).lists.flatMap(({ items }) => items);
  expect(listed(["/w/a", "/w/b"])).toEqual(["a", "b"]);
  expect(listed(["/w/a", "/w/a/will.txt", "/w/b"])).toContain("/w/a/will.txt");
});

test("what an earlier host left running is not said to run, unless it is a job", () => {
  const entry = { ...STAMP, event: "call", tool: "Exec", outcome: "ok", status: "running" };
  expect(historyRow(entry, "2032").outcome).toBe("unknown");
  expect(historyRow({ ...entry, detached: true, jobId: "j-00000000" }, "2032").outcome).toBe("running");
});

test.each(["everyday", "long-audit", "open-visit"])(
  "the released log of %s has rows in both languages",
  async (name) => {
    const root = scratch();
    extract({ file: join(SAMPLES, `${name}.tar.gz`), cwd: root, sync: true });
    const entries = await readAudit(new AuditLog(join(root, "workstation/host")));
    expect(entries).not.toEqual([]);
    // Its names and commands are words too, but never three in a row.
    for (const entry of entries) expectTranslated(historyRow(entry), /[a-z]+ [a-z]+ [a-z]+/i);
  },
);

test("a transfer of the released version shows its direction, and is never folded", () => {
  const transfer = (paths) =>
    call({ tool: "RemoteToolHost.Transfer", command: undefined, outcome: "ok", ...paths });
  expect(transfer({ reads: ["/a"] })).toMatchObject({
    action: "copy-out",
    subject: "/a",
    isPlainRead: false,
  });
  expect(transfer({ reads: ["/a"], writes: ["/a"] })).toMatchObject({ action: "copy-in" });
});
