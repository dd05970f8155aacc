import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { AuditLog } from "./audit-log.ts";
import { describeTrace } from "./entry.ts";
import { verifyAudit } from "./reading.ts";

async function logOf(...changes: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const log = new AuditLog(folder);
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
