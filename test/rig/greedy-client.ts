import { expect } from "vitest";
import { rawClient } from "./raw-client.ts";
import { afterTest } from "./scratch.ts";

/** `make`, so many times. */
export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** The error that a stream ends with, or `ok`. */
export async function endOf(stream) {
  const last = await stream.next("refused", "outcome");
  return last?.error ?? last?.outcome.error ?? (last && "ok");
}

export const overLimit = (words: string) => ({
  code: "LimitExceeded",
  message: expect.stringContaining(words),
});

/** A raw client that numbers its calls and settles none. Its pairing's leases end with the test. */
export async function greedyClient(paired) {
  const raw = await rawClient(paired, () => {});
  afterTest(async () => {
    raw.channel.close();
    const last = await rawClient(paired, () => {});
    // The host may not have seen the first channel close, and so may still count its streams.
    while ((await last.open({ type: "release", processes: ["raw"] }).next()).type !== "done");
    last.channel.close();
  });

  async function lease() {
    const leaseId = await raw.lease();
    let seq = 0;
    const message = (tool: string, input: object, more = {}) => ({
      type: "call",
      leaseId,
      seq: ++seq,
      tool,
      input,
      ...more,
    });
    const call = (tool: string, input: object, more = {}) => raw.open(message(tool, input, more));
    return { leaseId, message, call };
  }

  /** Resolves when the host has handled what was sent before, if that fitted in a frame a stream. */
  const handled = () => raw.open({ type: "ping" }).next();
  return { ...raw, ...(await lease()), lease, handled };
}
