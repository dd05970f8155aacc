import { isWithin } from "@tool-host/core";
import { deferred, unlessAborted } from "@tool-host/protocol";

interface Holder {
  paths: readonly string[];
  released: Promise<void>;
}

/** Process-wide, because leases can share a workspace. */
const holders = new Set<Holder>();

const overlap = (one: string, other: string) => isWithin(one, other) || isWithin(other, one);

/** Runs `work` once every earlier change at, above or below these real paths is over. */
export async function withPathLock<T>(
  paths: readonly string[],
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const earlier = [...holders].filter((holder) =>
    holder.paths.some((theirs) => paths.some((ours) => overlap(theirs, ours))),
  );
  const { promise: released, resolve: release } = deferred();
  const holder = { paths, released };
  holders.add(holder);
  try {
    if (earlier.length > 0) await unlessAborted(Promise.all(earlier.map((each) => each.released)), signal);
    return await work();
  } finally {
    holders.delete(holder);
    release();
  }
}
