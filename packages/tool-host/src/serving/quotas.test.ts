import { setImmediate as nextRound } from "node:timers/promises";
import { deferred } from "@tool-host/protocol";
import pLimit from "p-limit";
import { expect, test } from "vitest";
import { Permit } from "./quotas.ts";

test("a call that waits lets another have its turn, and does not go on until it has one again", async () => {
  const [semaphore, { signal }, answer] = [pLimit(1), new AbortController(), deferred()];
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

test("a call that is cancelled while it waits holds up nobody", async () => {
  const [semaphore, { signal }, stop] = [pLimit(1), new AbortController(), new AbortController()];
  const [first, cancelled, last] = [signal, stop.signal, signal].map((each) => new Permit(semaphore, each));
  await first.take();
  const [waiting, next] = [cancelled.take(), last.take()];
  stop.abort();
  await expect(waiting).rejects.toMatchObject({ code: "Cancelled" });
  first.end();
  await next;
  expect([semaphore.activeCount, semaphore.pendingCount]).toEqual([1, 0]);
});
