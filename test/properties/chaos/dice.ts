import { createHash } from "node:crypto";

/** Chance that a seed fixes. */
export class Dice {
  private throws = 0;

  constructor(private readonly seed: string) {}

  bytes(outputLength: number) {
    return createHash("shake128", { outputLength })
      .update(`${this.seed} ${this.throws++}`)
      .digest();
  }

  /** A whole number from 0 up to, but without, `limit`. */
  below(limit: number) {
    return this.bytes(4).readUInt32BE() % limit;
  }

  /** One of the keys, each as often as its weight says. */
  pick(weights: Record<string, number>) {
    const lots = Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key));
    return lots[this.below(lots.length)];
  }
}
