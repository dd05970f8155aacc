import { expect, test } from "vitest";
import { summaryLines } from "./summary.ts";

test("what a place says in several lines, as in a dry run, stays in lines under its own row", () => {
  const said = (place: string, text: string) => ({ place, ok: true, status: "ok", text });
  expect(
    summaryLines([said("a", "create x y\nreplace z\nWould copy 2."), said("lab", "Would copy 0.")]),
  ).toEqual([
    "a    ok  create x y",
    "         replace z",
    "         Would copy 2.",
    "lab  ok  Would copy 0.",
    "2 of 2 succeeded.",
  ]);
});
