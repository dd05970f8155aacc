import { expect, test } from "vitest";
import { pastLimit } from "./hub-limits.ts";
import { Backoff } from "./link-timing.ts";

test("delays double up to 30 s, also through links that die at once, and start again after one that lasted", () => {
  const backoff = new Backoff(() => 1);
  expect(Array.from({ length: 10 }, () => backoff.next(5))).toEqual([
    200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000,
  ]);
  expect(backoff.next(60_000)).toBe(200);
});

test("a link that outlasted a short heartbeat worked, so the delays start again", () => {
  const backoff = new Backoff(() => 1);
  expect([0, 900, 1000].map((upMs) => backoff.next(upMs, 1))).toEqual([200, 400, 200]);
});

test("jitter takes up to half off", () => expect(new Backoff(() => 0).next()).toBe(100));

test("only a crowded hub spreads its hosts over 15 s, and that never shortens a delay", () => {
  const backoff = new Backoff(() => 1);
  const [crowded, other] = [pastLimit("strangers"), new Error("refused")];
  expect([other, crowded, other].map((error) => backoff.after(error))).toEqual([200, 15_000, 800]);
  expect(Array.from({ length: 5 }, () => backoff.after(crowded)).at(-1)).toBe(25_600);
});
