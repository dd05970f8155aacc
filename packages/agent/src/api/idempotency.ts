import { HttpError, tooMany } from "./refusal.ts";

export const KEPT_MS = 60 * 60 * 1000;
/** An hour of calls at well over a key's usual rate. */
const MAX_RECORDS = 50_000;

export const usedBefore = () =>
  new HttpError(422, "InvalidInput", "This Idempotency-Key was used for another call. Send a new one.");

interface Made {
  request: string;
  taskId: string;
  expires: number;
}

/** Which call each of one key's idempotency keys began. When it is full it refuses, since to forget is to run twice. */
export class Idempotency {
  /** Those that have ended are in the order in which they expire. */
  private readonly records = new Map<string, Made>();

  constructor(
    private readonly limit = MAX_RECORDS,
    private readonly now = () => performance.now(),
  ) {}

  /** The id of the task that `name` began: earlier, or now with `begin`. `request` is a digest of what is asked. */
  once(name: string, request: string, begin: () => { id: string; ended: Promise<unknown> }): string {
    this.expire();
    const earlier = this.records.get(name);
    if (earlier?.request === request) return earlier.taskId;
    if (earlier) throw usedBefore();
    if (this.records.size >= this.limit)
      throw tooMany(`This key has sent ${this.limit} Idempotency-Keys within an hour. Try again later.`, 60);
    const { id: taskId, ended } = begin();
    this.records.set(name, { request, taskId, expires: Infinity });
    void ended.then(() => {
      this.records.delete(name);
      this.records.set(name, { request, taskId, expires: this.now() + KEPT_MS });
    });
    return taskId;
  }

  private expire(): void {
    for (const [name, { expires }] of this.records) {
      if (expires <= this.now()) this.records.delete(name);
      else if (expires !== Infinity) return;
    }
  }
}
