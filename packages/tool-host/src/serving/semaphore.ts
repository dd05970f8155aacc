import { abortError, deferred, onAbort } from "@tool-host/protocol";

/** Lets a few tasks work at once, and the rest in the order that they came. */
export class Semaphore {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** Resolves to a function that ends the turn, and may be called more than once. */
  async take(signal: AbortSignal): Promise<() => void> {
    if (this.free > 0) this.free--;
    else await this.wait(signal);
    let isOver = false;
    return () => {
      if (isOver) return;
      isOver = true;
      const [next] = this.waiting;
      if (next) next();
      else this.free++;
    };
  }

  private wait(signal: AbortSignal): Promise<void> {
    const turn = deferred();
    const begin = () => {
      this.waiting.delete(begin);
      turn.resolve();
    };
    this.waiting.add(begin);
    const forget = onAbort(signal, () => this.waiting.delete(begin) && turn.reject(abortError(signal)));
    return turn.promise.finally(forget);
  }
}

/** One call's use of `turns`. */
export class Permit {
  private giveBack: (() => void) | undefined;

  constructor(
    private readonly semaphore: Semaphore,
    private readonly signal: AbortSignal,
  ) {}

  async take(): Promise<void> {
    this.giveBack ??= await this.semaphore.take(this.signal);
  }

  end(): void {
    this.giveBack?.();
    this.giveBack = undefined;
  }

  /** Lets others work for as long as `waiting` takes, unless that is no time at all. Then it queues again. */
  async aside<T>(waiting: Promise<T>): Promise<T> {
    const leaving = setImmediate(() => this.end());
    const result = await waiting.finally(() => clearImmediate(leaving));
    await this.take();
    return result;
  }
}
