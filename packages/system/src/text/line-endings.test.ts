import { expect, test } from "vitest";
import { withEnding } from "./line-endings.ts";

test.each(["\n", "\r\n", "\r"] as const)("a long text gets the ending %j as a short one does", (ending) => {
  const short = "a\r\n\n价\r😀\r\r\n\ud800.";
  expect(withEnding(short.repeat(20_000), ending) === withEnding(short, ending).repeat(20_000)).toBe(true);
});
