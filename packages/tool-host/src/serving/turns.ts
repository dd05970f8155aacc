import { abortError, deferred, onAbort } from "@tool-host/protocol";

/** Lets a few tasks work at once, and the rest in the order that they came. */
export class Turns {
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
