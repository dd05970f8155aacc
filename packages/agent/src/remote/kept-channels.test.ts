import type { AgentChannel } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { KeptChannels } from "./kept-channels.ts";

/** A channel on a busy machine, whose ping is answered too late. */
function slowChannel() {
  const channel = { isOpen: true, flush: () => new Promise(() => {}), close: () => (channel.isOpen = false) };
  return channel as unknown as AgentChannel;
}

test.for([
  ["is used if it has granted a lease", () => Promise.resolve(), true],
  ["is given up if the lease failed too", () => Promise.reject(new Error("lost")), false],
] as const)("a kept channel whose ping is late %s", async ([, ask, isUsed]) => {
  const [kept, old, fresh] = [new KeptChannels(() => {}), slowChannel(), slowChannel()];
  kept.takeBack(await kept.lend("box", "terms", async () => old));
  expect(await kept.lend("box", "terms", async () => fresh, ask())).toBe(isUsed ? old : fresh);
  expect(old.isOpen).toBe(isUsed);
});
