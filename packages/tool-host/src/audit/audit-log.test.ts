import {
  appendFileSync,
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { caseBlindDisk, smallDisk } from "../../../../test/rig/disks.ts";
import { AuditLog } from "./audit-log.ts";
import { describeTrace } from "./entry.ts";
import { readAudit, verifyAudit } from "./reading.ts";
import { beginNewLog, whyUnwritable } from "./repair.ts";

async function logOf(...changes: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return logIn(folder, changes);
}

async function logIn(folder: string, changes: string[]) {
  const log = new AuditLog(folder);
  log.keepOpen();
  onTestFinished(() => log.close());
  for (const change of changes) await log.append({ event: "policy", change });
  return log;
}

test.each([
  ["an edit", ([a, b, c]) => a + b.replace("two", "2") + c, /Entry 2 was changed/],
  [
    "a longer edit of the last entry",
    ([a, b, c]) => a + b + c.replace("three", "three and more"),
    /Entry 3 was changed/,
  ],
  ["a gap", ([a, , c]) => a + c, /Entry 2 was changed or removed/],
  ["a swap", ([a, b, c]) => a + c + b, /Entry 2/],
  ["a cut tail", ([a, b]) => a + b, /cut short: it has 2 of 3/],
  ["an emptied log", () => "", /cut short: it has 0 of 3/],
])("%s shows, also after more entries", async (_name, tamper, problem) => {
  const log = await logOf("one", "two", "three");
  writeFileSync(log.path, tamper(readFileSync(log.path, "utf8").split(/(?<=\n)/)));
  expect((await verifyAudit(log)).problem).toMatch(problem);
  await log.append({ event: "policy", change: "four" });
  expect((await verifyAudit(log)).ok).toBe(false);
});

test("another whole log in its place shows, and so does a missing head", async () => {
  const [log, other] = [await logOf("one"), await logOf("uno")];
  writeFileSync(log.path, readFileSync(other.path));
  expect((await verifyAudit(log)).problem).toContain("rewritten");
  rmSync(other.headPath);
  expect((await verifyAudit(other)).problem).toContain("missing");
});

test.each([
  [true, "pylsp -v"],
  [false, undefined],
])("a language server is recorded if the call starts it: %s", (starts, recorded) => {
  const effect = { kind: "language-server", command: "pylsp -v", starts, granted: false };
  expect(describeTrace({ tool: "LSP", effects: [[effect]] }).languageServer).toBe(recorded);
});

test("what a killed writer leaves is no damage", async () => {
  const log = await logOf("one");
  const head = readFileSync(log.headPath);
  await log.append({ event: "policy", change: "written, but not in the head" });
  writeFileSync(log.headPath, head);
  await log.append({ event: "policy", change: "three" });
  appendFileSync(log.path, '{"version":1,"seq":4,"ti');
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 3 });
  await log.append({ event: "policy", change: "four" });
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 4 });
});

const changesIn = async (log: AuditLog) => (await readAudit(log)).map(({ change }) => change);

test("a log that is kept open shares its chain with another writer, also when that one rotates it", async () => {
  const log = await logOf("first");
  const other = new AuditLog(log.folder, () => 8_000);
  const changes = Array.from({ length: 24 }, (_, at) => `change ${at}`);
  for (const [at, change] of changes.entries())
    await (at % 3 ? other : log).append({ event: "policy", change });
  expect(readdirSync(log.folder).filter((name) => /^audit-\d/.test(name))).not.toEqual([]);
  expect(await changesIn(log)).toEqual(["first", ...changes]);
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 25 });
});

test("entries go to the files that have the log's names now, not to those that were open", async () => {
  const log = await logOf("one");
  for (const path of [log.path, log.headPath]) {
    cpSync(path, `${path}.copy`);
    renameSync(`${path}.copy`, path);
  }
  await log.append({ event: "policy", change: "two" });
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 2 });

  rmSync(log.path);
  await log.append({ event: "policy", change: "three" });
  expect([await changesIn(log), (await verifyAudit(log)).ok]).toEqual([["three"], false]);
  rmSync(log.headPath);
  await expect(log.append({ event: "policy", change: "four" })).rejects.toThrow("missing");

  await beginNewLog(new AuditLog(log.folder));
  await log.append({ event: "policy", change: "five" });
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 2 });
});

test("a log that fills its disk stays whole, and deleting it gives the room back", async (context) => {
  const log = await logIn(smallDisk(context, 1), []);
  const append = () => log.append({ event: "policy", change: "long ".repeat(800) });
  await expect(async () => {
    for (;;) await append();
  }).rejects.toMatchObject({ code: "DiskFull" });
  await log.tryAppend({ event: "policy", change: "short" });
  await expect(append()).rejects.toMatchObject({ code: "DiskFull" });
  expect(await verifyAudit(log)).toMatchObject({ ok: true });
  for (const path of [log.path, log.headPath]) rmSync(path);
  expect(whyUnwritable(log)).toBeUndefined();
});

test("a log is kept on a disk that has no hard links", async (context) => {
  const log = await logIn(caseBlindDisk(context), ["one", "two"]);
  await new AuditLog(log.folder).append({ event: "policy", change: "three" });
  await log.append({ event: "policy", change: "four" });
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 4 });
});
