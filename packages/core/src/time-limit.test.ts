import { once } from "node:events";
import { expect, test } from "vitest";
import { timeLimited } from "./time-limit.ts";

test("running out of time is told apart from a cancel", async () => {
  const endless = (signal) => once(signal, "abort").then(() => signal.throwIfAborted());
  expect(await timeLimited(1, new AbortController().signal, endless)).toBe(true);
  await expect(timeLimited(30_000, AbortSignal.timeout(1), endless)).rejects.toMatchObject({
    code: "Cancelled",
  });
});
