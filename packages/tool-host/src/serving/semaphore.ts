import { deferred, unlessAborted } from "@tool-host/protocol";
import type { LimitFunction } from "p-limit";

/** One call's place among the few that may work at once. Calls get theirs in the order that they came. */
export class Permit {
  private release: (() => void) | undefined;

  constructor(
    private readonly semaphore: LimitFunction,
    private readonly signal: AbortSignal,
  ) {}

  async take(): Promise<void> {
    if (this.release) return;
    const [granted, released] = [deferred(), deferred()];
    void this.semaphore(() => (granted.resolve(), released.promise));
    const taking = unlessAborted(granted.promise, this.signal);
    // A call that has given up passes its place on as soon as it gets it.
    taking.catch(() => released.resolve());
    await taking;
    this.release = released.resolve;
  }

  end(): void {
    this.release?.();
    this.release = undefined;
  }

  /** Lets others work for as long as `waiting` takes, unless that is no time at all. Then it queues again. */
  async aside<T>(waiting: Promise<T>): Promise<T> {
    const leaving = setImmediate(() => this.end());
    const result = await waiting.finally(() => clearImmediate(leaving));
    await this.take();
    return result;
  }
}
