// `tool-host sync`: one run, or under `watch` a new one whenever the link to the host has been lost for long.
import { setTimeout as sleep } from "node:timers/promises";
import { type AgentContext, realPath } from "@tool-host/core";
import { hasCode, type Output, ToolHostError } from "@tool-host/protocol";
import { BaseLock } from "./base-lock.ts";
import { Outcome } from "./outcome.ts";
import { Replaced, Run, type Terms } from "./run.ts";
import type { SyncInput } from "./inputs.ts";

const [FIRST_RETRY_MS, LAST_RETRY_MS] = [500, 10_000];

const isPassing = (error: unknown) =>
  hasCode(
    error,
    "HostOffline",
    "HubUnavailable",
    "HostPaused",
    "LeaseLost",
    "RemoteOutcomeUnknown",
    "WorkspaceBusy",
  );

async function keepRunning(terms: Terms): Promise<void> {
  const { input, place, context, bases } = terms;
  const tell = (message: string) => context.progress({ kind: "sync", message });
  for (let [waitMs, wasReplaced] = [FIRST_RETRY_MS, false]; ; input.reset = input.forgetIgnored = false) {
    const began = performance.now();
    try {
      return await (await Run.open(terms)).run();
    } catch (error) {
      if (input.watch && context.signal.aborted) return;
      if (error instanceof Replaced && (input.watch || !wasReplaced)) {
        tell(
          `${error.message} is another folder than it was, so this is taken for a first sync, which deletes nothing.`,
        );
        bases.forget();
        wasReplaced = true;
        continue;
      }
      if (!input.watch || !isPassing(error) || place.isDismissed || !bases.isHeld) throw error;
      if (performance.now() - began > 6 * LAST_RETRY_MS) waitMs = FIRST_RETRY_MS;
      if (waitMs === FIRST_RETRY_MS)
        tell(`The link to ${place.label} is lost. The sync goes on when it is back.`);
      terms.outcome.forgetTold();
      await sleep(waitMs, undefined, { signal: context.signal }).catch(() => undefined);
      waitMs = Math.min(LAST_RETRY_MS, 2 * waitMs);
    }
  }
}

export async function sync(input: SyncInput, context: AgentContext): Promise<Output & { target: string }> {
  const { route, agent, signal } = context;
  context.requireLocal("A sync");
  if (input.target === "local")
    throw new ToolHostError("InvalidInput", "The other folder of a sync is on a remote machine. Name one.");
  const place = await route.resolve(input.target, signal);
  await context.admit(place);
  const pair = { local: realPath(input.localPath), target: place.target, remote: input.remotePath };
  const [outcome, bases] = [
    new Outcome(`${place.label}:${pair.remote}`),
    new BaseLock(agent.state.folder, pair, input),
  ];
  await keepRunning({ input, pair, place, context, outcome, bases }).finally(() => bases.close());
  return { ...outcome.result(input.dryRun), target: place.target };
}
