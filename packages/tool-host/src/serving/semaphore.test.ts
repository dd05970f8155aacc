import { setImmediate as nextRound } from "node:timers/promises";
import { deferred } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { Permit, Semaphore } from "./semaphore.ts";

test("a call that waits lets another have its turn, and does not go on until it has one again", async () => {
  const [semaphore, { signal }, answer] = [new Semaphore(1), new AbortController(), deferred()];
  const [asking, other] = [new Permit(semaphore, signal), new Permit(semaphore, signal)];
  const events = [];
  await asking.take();
  const begun = other.take().then(() => events.push("other"));
  await asking.aside(Promise.resolve());
  await nextRound();
  expect(events).toEqual([]);

  const resumed = asking.aside(answer.promise).then(() => events.push("asking"));
  await begun;
  answer.resolve();
  await nextRound();
  expect(events).toEqual(["other"]);
  other.end();
  await resumed;
});
