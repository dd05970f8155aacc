import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { posixLine } from "./quote.ts";

test("sh reads back the same words", () => {
  const words = ["", "a b", "''", "~", "{a,b}", "#", "é\n", "-x=1"];
  for (let code = 1; code < 128; code++) words.push(String.fromCharCode(code));
  const printed = execFileSync("/bin/sh", ["-c", posixLine(["printf", "%s\\0", ...words])]);
  expect(String(printed).split("\0").slice(0, -1)).toEqual(words);
});

test("a program's name is never taken for an assignment or a keyword", () => {
  expect(posixLine(["A=1", "git", "B=2"])).toBe("'A=1' git B=2");
  expect(posixLine(["time", "git", "time"])).toBe("'time' git time");
});
