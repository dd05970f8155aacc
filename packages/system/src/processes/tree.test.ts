import { expect, test } from "vitest";
import { parsePs, parseWindowsProcesses } from "./process-table.ts";
import { membersOf } from "./tree.ts";

const SELF = 2;
const entry = (pid, parent, session, born, env = "") => ({
  ...{ pid, parent, session, born, group: session },
  carries: (text) => env.includes(text),
});
const pids = (tree, table) => membersOf(tree, table, SELF).map(({ pid }) => pid);
const claims = [{ pid: 10, from: 100, until: 200 }];

test("a tree is its session, its descendants and whoever has its mark, oldest first", () => {
  const table = [
    entry(14, 1, 13, 900),
    entry(11, 1, 10, 150),
    entry(12, 1, 10, 500),
    entry(13, 12, 13, 600),
    entry(15, 1, 15, 700, "TOOL_HOST_TREE=a.1."),
    entry(16, 1, 16, 700, "TOOL_HOST_TREE=a.12."),
  ];
  expect(pids({ claims, mark: "a.1." }, table)).toEqual([11, 12, 13, 15, 14]);
});

test("a process that got the id later is left alone, with its session and children", () => {
  expect(pids({ claims }, [entry(10, 1, 10, 201), entry(11, 10, 10, 300)])).toEqual([]);
});

test("a child that has yet to leave our session takes neither us nor our terminal with it", () => {
  const table = [entry(1, 0, 1, 0), entry(SELF, 1, 1, 150, "TOOL_HOST_TREE=a."), entry(10, SELF, 1, 150)];
  expect(pids({ claims, mark: "a." }, table)).toEqual([10]);
});

test("on Windows, orphans are found by their dead parent's id, and an earlier holder's are not", () => {
  const listing = "2 1 10\r\n20 10 150\r\n21 20 400\r\n22 10 50\r\n23 20 60\r\n10 1 300\r\n24 10 350\r\n";
  expect(pids({ claims }, parseWindowsProcesses(listing))).toEqual([20, 21]);
});

test("on macOS, ps gives groups, births and marks", () => {
  const table = parsePs(
    [
      "   11     1    10 S    Mon Jan  5 09:00:01 2026     sleep 90",
      "   12     1    12 Ss   Mon Jan  5 09:30:00 2026     server --port 1 TOOL_HOST_TREE=a.1. HOME=/Users/a",
      "   13    11    10 Z    Mon Jan  5 09:00:01 2026     <defunct>",
      "   14     1    14 R+   Mon Jan  5 09:00:01 2026     Finder",
    ].join("\n"),
  );
  const from = Date.UTC(2026, 0, 5, 9);
  expect(pids({ claims: [{ pid: 10, from, until: from + 2_000 }], mark: "a." }, table)).toEqual([11, 12]);
});
