import { mkdtempSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RipgrepLog, TrustedDisks } from "@tool-host/system";
import { expect, onTestFinished, test, vi } from "vitest";
import { nonFilesIn } from "./non-files.ts";
import { HitParser } from "./results.ts";

test("ripgrep's output is read alike wherever its chunks fall", () => {
  const output = Buffer.from(`12:1001:${"x".repeat(1000)}hit${"y".repeat(1000)}\n13-7-é\r\n`);
  for (const size of [1, 7, 600, output.length]) {
    const [parser, hits] = [new HitParser(), []];
    for (let at = 0; at < output.length; at += size)
      hits.push(...parser.push(output.subarray(at, at + size)));
    expect(hits).toEqual([
      { line: 12, matches: true, text: `…${"x".repeat(150)}hit${"y".repeat(347)}…` },
      { line: 13, matches: false, text: "7-é" },
    ]);
  }
});

test("so is its log, and a crash's last words name no file", () => {
  const text =
    "rg: DEBUG|ignore::walk|walk.rs:1: ignoring ./a\nb: 9 bytes\n" +
    "rg: ./c: d: Permission denied (os error 13)\n" +
    "rg: ./e: IO error for operation on ./e: Permission denied (os error 13)\nout of memory\n";
  for (const size of [1, 7, text.length]) {
    const passed = [];
    const log = new RipgrepLog((...each) => passed.push(each));
    for (let at = 0; at < text.length; at += size) log.push(text.slice(at, at + size));
    log.end(true);
    expect(passed).toEqual([
      ["unsearched", "./a\nb"],
      ["unreadable", "./c: d"],
    ]);
    expect(log.complaint.trim()).toBe("out of memory");
  }
});

test("a folder is listed again when it has changed, even with its old time put back, and not before", async () => {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => (vi.useRealTimers(), rmSync(folder, { recursive: true })));
  writeFileSync(join(folder, "file"), "");
  utimesSync(folder, 1, 1);
  const { ctimeMs } = statSync(folder);
  const list = () => nonFilesIn(folder, new TrustedDisks());
  vi.setSystemTime(ctimeMs);
  expect(list()).not.toBe(list());

  vi.setSystemTime(ctimeMs + 10_000);
  expect(list()).toBe(list());
  symlinkSync(".", join(folder, "link"));
  // The clock has only been made to look as if it had moved on.
  await vi.waitUntil(() => (utimesSync(folder, 1, 1), statSync(folder).ctimeMs > ctimeMs));
  expect(list().map(({ name }) => name)).toEqual(["link"]);
});
