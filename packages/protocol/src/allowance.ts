import { ToolHostError } from "./errors.ts";

/** How much of something a peer may make this process hold, and how much it does. */
export class Allowance {
  used = 0;

  /**
   * `refusal` says what the limit is and what to do. What is taken here is also taken from `whole`, which cannot refuse
   * the first `assured` of it.
   */
  constructor(
    readonly most: number,
    // oxlint-disable-next-line no-unused-private-class-members -- It is read from another instance.
    private readonly refusal = "",
    private whole?: Allowance,
    private readonly assured = 0,
  ) {}

  get isFull(): boolean {
    return this.lacking(1) !== undefined;
  }

  requireRoom(amount = 1): void {
    const lacking = this.lacking(amount);
    if (lacking) throw new ToolHostError("LimitExceeded", lacking.refusal);
  }

  take(amount = 1): void {
    this.requireRoom(amount);
    this.add(amount);
  }

  /** Counts what cannot be refused any more. Others are then refused until enough is given back. */
  add(amount: number): void {
    this.used += amount;
    this.whole?.add(amount);
  }

  give(amount = 1): void {
    this.add(-amount);
  }

  /** What one holder has of this, beginning with `amount`. */
  part(amount = 0): Allowance {
    const part = new Allowance(Infinity, "", this);
    if (amount > 0) part.take(amount);
    return part;
  }

  /** Gives everything back. Whatever is counted here later concerns nobody else, so nothing can be given back twice. */
  release(): void {
    this.whole?.give(this.used);
    this.whole = undefined;
  }

  private lacking(amount: number): Allowance | undefined {
    if (this.used + amount > this.most) return this;
    return this.used + amount <= this.assured ? undefined : this.whole?.lacking(amount);
  }
}
