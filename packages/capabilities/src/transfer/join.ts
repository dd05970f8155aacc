// Runs the two halves of a transfer, each on its machine, with a pipe between them.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { AgentContext, Place, RoutedCall, Tool } from "@tool-host/core";
import {
  abortError,
  type Failure,
  onAbort,
  type Outcome,
  PipeEnd,
  type Progress,
  toFailure,
} from "@tool-host/protocol";
import { LANE } from "./wire.ts";

export interface Half {
  tool: Tool;
  input: Record<string, unknown>;
}

async function forward(from: PipeEnd, to: PipeEnd): Promise<void> {
  for (let packet; (packet = await from.receive());) await to.send(packet.lane, packet.bytes);
}

/** Runs a half on another host. Hosts never meet, so its packets pass through here. */
async function runRelayed(place: Place, pipe: PipeEnd, call: RoutedCall): Promise<Outcome> {
  const own = new PipeEnd();
  forward(pipe, own).catch(() => undefined); // A pipe refuses only once its call is over, and that says why.
  const forwarding = forward(own, pipe).catch(() => undefined);
  const outcome = await place.run({ ...call, pipe: own });
  await forwarding;
  return outcome;
}

/**
 * Runs both halves to their ends. `here` runs on this machine, or else on `near`. When one fails the other is stopped, but
 * not before it has stored what has arrived.
 */
export async function runHalves(
  halves: { here: Half; there: Half; uploading: boolean },
  { near, far }: { near?: Place; far: Place },
  {
    agent,
    signal,
    ask,
    progress,
    stopwatch,
  }: Pick<AgentContext, "agent" | "signal" | "ask" | "progress" | "stopwatch">,
) {
  const [pipe, { uploading }] = [new PipeEnd(), halves];
  const [stopHere, stopThere] = [new AbortController(), new AbortController()];
  const forget = onAbort(signal, () => [stopHere, stopThere].forEach((each) => each.abort(signal.reason)));
  let latest: Progress | undefined;
  const caller = {
    ask,
    stopwatch,
    progress(update: Progress) {
      if (update.kind === "transfer") latest = update;
      progress(update);
    },
  };

  const runHere = async (): Promise<Outcome> => {
    await nextTurn(); // The host's call leaves first, so that both ends scan at the same time.
    const call = { ...caller, ...halves.here, signal: stopHere.signal };
    const outcome = await (near ? runRelayed(near, pipe, call) : agent.local.runOn(pipe, call));
    if (!outcome.ok && uploading) await pipe.send(LANE.stop, Buffer.alloc(0)).catch(() => undefined);
    else if (!outcome.ok) stopThere.abort();
    return outcome;
  };
  const runThere = async (): Promise<Outcome> => {
    const outcome = await far.run({ ...caller, ...halves.there, signal: stopThere.signal, pipe });
    if (!outcome.ok && (uploading || !latest)) stopHere.abort();
    return outcome;
  };
  const [here, there] = await Promise.all([runHere(), runThere()]).finally(forget);
  return { here, there, latest };
}

/** Why the receiver failed with `error`. An end that was only cancelled because the other failed is not the cause. */
export function causeOf(
  { here, there }: { here: Outcome; there: Outcome },
  error: Failure,
  signal: AbortSignal,
) {
  const isHere = !here.ok && (here.error.code !== "Cancelled" || there.ok);
  const failure = isHere ? here.error : there.ok ? error : there.error;
  // The host is told only of a cancellation, and not why.
  const isOwnDoing = failure.code === "Cancelled" && signal.aborted;
  return { cause: isOwnDoing ? toFailure(abortError(signal)) : failure, isHere };
}
