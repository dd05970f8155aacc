import { RipgrepLog } from "@tool-host/system";
import { expect, test } from "vitest";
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
