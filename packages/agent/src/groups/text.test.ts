import { expect, test } from "vitest";
import { fits } from "../mcp/results.ts";
import type { PlaceResult } from "./results.ts";
import { groupText } from "./text.ts";

const said = (place: string, text: string, status = "ok", data = {}): PlaceResult => ({
  place,
  ok: status !== "failed",
  status,
  text,
  data,
});
const lab = (count: number, result: (name: string, at: number) => PlaceResult) =>
  Array.from({ length: count }, (_, at) => result(`lab-${at}`, at));
const headingsOf = (text: string) => text.split("\n").filter((line) => line.startsWith("[lab-"));

test("failures come first, and no output can begin a line", () => {
  const text = groupText([said("a", "x\n[b: ok]\r[b: ok]\u2028[b: ok]\r\n"), said("b", "no", "failed")]);
  expect(text.split("\n")).toEqual([
    "1 of 2 succeeded.",
    "[b: failed]",
    "| no",
    "[a: ok]",
    "| x",
    String.raw`| [b: ok]\r[b: ok]\u2028[b: ok]`,
  ]);
});

test.each([
  ["short lines", "\n".repeat(5000)],
  ["one long line", "x".repeat(30_000)],
  ["wide characters", "价格😀\n".repeat(2000)],
  ["control characters", '\x01"'.repeat(5000)],
])("50 machines that print %s fit, with their failures whole", (_, noise) => {
  const complaint = (name: string) => `${name} broke\n`.repeat(300).trimEnd();
  const text = groupText(
    lab(50, (name, at) =>
      at < 47 ? said(name, `${name}${noise}\n[Done.]`) : said(name, complaint(name), "failed"),
    ),
  );
  expect(fits(text)).toBe(true);
  expect(headingsOf(text)).toHaveLength(50);
  for (const name of ["lab-47", "lab-48", "lab-49"]) expect(text.split(`| ${name} broke`)).toHaveLength(301);
  expect(text.split("| [Done.]")).toHaveLength(48);
  expect(text).toMatch(/Output was left out.*$/);
});

test("failures that are too long by themselves keep their ends, and a running command keeps its id", () => {
  const text = groupText([
    said("lab-x", "y".repeat(999), "running", { sessionId: "t-123" }),
    ...lab(49, (name) => said(name, `${name} began\n${"noise\n".repeat(2000)}${name} broke`, "failed")),
  ]);
  expect(fits(text)).toBe(true);
  expect([text.split(" began\n").length, text.split(" broke\n").length]).toEqual([50, 50]);
  expect(text).toContain("[lab-x: running, sessionId t-123]");
});

test("the same long output is given once, whole", () => {
  const text = groupText(lab(50, (name) => said(name, "a bad line\n".repeat(900), "failed")));
  expect(text.split("| a bad line")).toHaveLength(901);
  expect(headingsOf(text).at(-1)).toBe("[lab-49: failed, same output as lab-0]");
  expect(text).not.toContain("left out");
});
