import { isWithin } from "@tool-host/core";
import { deferred, unlessAborted } from "@tool-host/protocol";

interface Turn {
  paths: readonly string[];
  over: Promise<void>;
}

/** Process-wide, because leases can share a workspace. */
const turns = new Set<Turn>();

export const overlap = (one: string, other: string) => isWithin(one, other) || isWithin(other, one);

/** Runs `work` once every earlier change at, above or below these real paths is over. */
export async function inTurn<T>(
  paths: readonly string[],
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const earlier = [...turns].filter((turn) =>
    turn.paths.some((theirs) => paths.some((ours) => overlap(theirs, ours))),
  );
  const { promise: over, resolve: end } = deferred();
  const turn = { paths, over };
  turns.add(turn);
  try {
    if (earlier.length > 0) await unlessAborted(Promise.all(earlier.map((each) => each.over)), signal);
    return await work();
  } finally {
    turns.delete(turn);
    end();
  }
}
