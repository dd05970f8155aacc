import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { AuditLog } from "./audit-log.ts";
import { AuditRateLimiter } from "./rate-limiter.ts";
import { auditEntries, readAudit, verifyAudit } from "./reading.ts";
import { segmentPath, segmentsIn } from "./segments.ts";

const MOST = 8_000;
const DAY_MS = 86_400_000;
const EVENT = { event: "policy", change: "x".repeat(100) };

function newLog(setting = () => MOST) {
  const folder = fs.mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return new AuditLog(folder, setting);
}

async function fill(log: AuditLog, count: number) {
  for (let each = 0; each < count; each++) await log.append(EVENT);
  return log;
}

const sizeOf = (log) =>
  [log, ...segmentsIn(log.folder)].reduce((sum, { path }) => sum + fs.statSync(path).size, 0);
const seqsOf = async (log, since?) => (await readAudit(log, since)).map(({ seq }) => seq);
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, at) => first + at);

test("the log stays within its size, and what is kept verifies and is read in order", async () => {
  const log = await fill(newLog(), 40);
  for (let count = 0; count < 60; count++) {
    await fill(log, 1);
    expect(sizeOf(log)).toBeLessThanOrEqual(MOST);
    expect(sizeOf(log)).toBeGreaterThan(0.75 * MOST);
  }
  const { ok, entries, dropped } = await verifyAudit(log);
  expect([ok, entries + dropped]).toEqual([true, 100]);
  expect(await seqsOf(log)).toEqual(range(dropped + 1, 100));
  const all = await readAudit(log);
  const { time } = all[10];
  expect(await readAudit(log, Date.parse(time))).toEqual(all.filter((entry) => entry.time >= time));
});

test.each([0, 3, -1])("a segment that is removed or edited shows: number %i", async (index) => {
  const log = await fill(newLog(), 100);
  const { path } = segmentsIn(log.folder).at(index);
  fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace("xx", "xy"));
  expect((await verifyAudit(log)).problem).toContain("changed or removed");
  fs.rmSync(path);
  expect((await verifyAudit(log)).problem).toContain("changed or removed");
});

test("a follower gets each entry once, however many segments begin between two looks", async () => {
  const [log, stop] = [await fill(newLog(), 2), new AbortController()];
  const seen = [];
  for await (const { seq } of auditEntries(log, 0, stop.signal)) {
    seen.push(seq);
    if (seq === 2) await fill(log, 20);
    if (seq === 22) await fill(log, 1);
    if (seq === 23) stop.abort();
  }
  expect(seen).toEqual(range(1, 23));
});

test("a segment from long before the time that is asked for is not read", async () => {
  const log = await fill(newLog(), 10);
  const [{ path, lastSeq }] = segmentsIn(log.folder);
  fs.writeFileSync(path, '{"version":1,"seq":1,"time":"2001-01-01T00:00:00.000Z"}\ndamage\n');
  const since = Date.now() - DAY_MS;
  expect(await seqsOf(log, since)).toEqual([0, ...range(lastSeq + 1, 10)]);
  fs.utimesSync(path, 1e9, 1e9);
  expect(await seqsOf(log, since)).toEqual(range(lastSeq + 1, 10));
});

test("a call's beginning is left out when its end is in a later file", async () => {
  const log = newLog();
  for (const callId of ["ends", "never", "never"]) await log.append({ event: "started", callId });
  await (await fill(log, 10)).append({ event: "call", callId: "ends" });
  expect(await seqsOf(log)).toEqual(range(3, 14));
});

test("a kill after the file became a segment, or before old ones were removed, is no damage", async () => {
  const log = await fill(newLog(), 10);
  const oldest = segmentsIn(log.folder)[0].path;
  const text = fs.readFileSync(oldest);
  fs.renameSync(log.path, segmentPath(log.folder, 10));
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 10 });
  expect(await verifyAudit(await fill(log, 1))).toEqual({ ok: true, entries: 11 });
  await fill(log, 50);
  fs.writeFileSync(oldest, text, { flag: "wx" });
  expect((await verifyAudit(log)).ok).toBe(true);
  await fill(log, 10);
  expect([fs.existsSync(oldest), (await verifyAudit(log)).ok]).toEqual([false, true]);
});

test("one file that is larger than the setting opens whole, and stays until newer entries fill the log", async () => {
  const { folder, headPath } = await fill(
    newLog(() => Infinity),
    100,
  );
  fs.writeFileSync(headPath, `${fs.readFileSync(headPath, "utf8").trim().padEnd(159)}\n`);
  const log = await fill(new AuditLog(folder, () => MOST), 20);
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 120 });
  expect(await seqsOf(log)).toEqual(range(1, 120));
  expect((await verifyAudit(await fill(log, 12))).ok).toBe(true);
  expect(sizeOf(log)).toBeLessThanOrEqual(MOST);
});

test("nothing is dropped while the setting cannot be read", async () => {
  const log = await fill(
    newLog(() => JSON.parse("")),
    100,
  );
  expect(await verifyAudit(log)).toEqual({ ok: true, entries: 100 });
});

test("no entry is much over 64 KiB", async () => {
  const [log, text] = [newLog(), "\x01".repeat(5000)];
  const paths = range(1, 100).map(() => text);
  await log.append({ event: "call", command: text, shell: text, tool: text, reads: paths, writes: paths });
  expect(sizeOf(log)).toBeLessThan(65 * 1024);
  expect((await readAudit(log))[0].writes).toHaveLength(100);
});

test("a flood of refusals is described one at a time, and what cannot wait is counted", async () => {
  const log = newLog(() => 1000 * MOST);
  const limiter = new AuditRateLimiter(log, "agent");
  let [busy, most] = [0, 0];
  const describe = async () => {
    most = Math.max(most, ++busy);
    await Promise.resolve();
    busy--;
    return EVENT;
  };
  await Promise.all(Array.from({ length: 300 }, () => limiter.recordRefusal(new Error("paused"), describe)));
  await limiter.report(true);
  const entries = await readAudit(log);
  expect(most).toBe(1);
  expect(entries).toHaveLength(257);
  expect(entries.at(-1).fields.refused).toBe(44);
});

test("an agent that calls as fast as it may takes days to push out its first entry, and its refusals are counted", async () => {
  const log = newLog(() => 20 * MOST);
  let [now, refused] = [0, 0];
  const limiter = new AuditRateLimiter(log, "agent", () => now);
  while (!log.readHead(0).dropped) {
    try {
      limiter.requireRoom();
      await limiter.append({ event: "call", command: "x".repeat(1000) });
    } catch {
      [now, refused] = [now + DAY_MS / 24, refused + 1];
    }
  }
  expect(now / DAY_MS).toBeGreaterThan(4);
  await limiter.report(true);
  const counts = (await readAudit(log)).map(({ change }) => /refused: (\d+)/.exec(change)?.[1] ?? 0);
  expect(counts.reduce((sum, count) => sum + Number(count), 0)).toBe(refused);
});
