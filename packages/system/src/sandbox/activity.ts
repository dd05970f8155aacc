// Whether a sandbox has run at all. A command can imitate any other sign of who made a file, but not this one.
import { readdirSync, readFileSync } from "node:fs";
import { orUndefined } from "@tool-host/protocol";

const MAX_THREADS = 500;
/** Files' times and a running thread's counters advance with the kernel's tick, which comes at least every 10 ms. */
export const TWO_TICKS_MS = 20;

const read = (path: string) => readFileSync(`/proc/${path}`, "latin1");

/** The scheduler's counters for every thread. Undefined if one runs, or if the kernel does not count. */
function countersOf(processes: readonly number[]): string | undefined {
  const counters: string[] = [];
  for (const pid of processes) {
    // This also has the number of its threads, and the time of those that have ended.
    counters.push(read(`${pid}/stat`).replace(/^.*\)((?: \S+){20}).*/s, `${pid}$1`));
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      const [stat, turns] = [read(`${pid}/task/${thread}/stat`), read(`${pid}/task/${thread}/schedstat`)];
      const isAsleep = /\) [STtZ] [^)]*$/.test(stat) && !turns.endsWith(" 0\n");
      if (!isAsleep || counters.push(`${thread} ${turns}`) > MAX_THREADS) return undefined;
    }
  }
  return counters.join() || undefined;
}

export class Activity {
  private last: { counters: string; at: number } | undefined;

  constructor(private readonly processes: () => number[]) {}

  /** Looks at the processes. Gives the time of the earliest look since which none of them has run, if there is one. */
  idleSince(): number | undefined {
    const { last } = this;
    const counters = orUndefined(() => countersOf(this.processes()));
    if (last && last.counters === counters) return Date.now() - last.at >= TWO_TICKS_MS ? last.at : undefined;
    this.last = counters === undefined ? undefined : { counters, at: Date.now() + 1 };
    return undefined;
  }
}
