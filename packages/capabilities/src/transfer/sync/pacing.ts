// Which steps a watch takes now, and which it puts off.
import { foldersAbove } from "../names.ts";
import type { SideName } from "./base.ts";
import { ABSENT, isFile, type Step } from "./states.ts";

/** Deletes wait for this much quiet, so that a whole folder that is being removed is seen to be, but no longer than the second. */
const [QUIET_MS, MAX_WAIT_MS] = [500, 10_000];
/** A file is copied at once this many times, and then once in so long, as a log would be all day. */
const [BURST, BETWEEN_MS] = [5, 1000];
/** A watch tries a refused step again after this long, and after twice as long each time, up to the second. */
const [FIRST_RETRY_MS, LAST_RETRY_MS] = [2000, 30 * 60_000];

interface Refusal {
  step: Step;
  side: SideName;
  why: string;
  waitMs: number;
  dueAt: number;
}

const isSameStep = (one: Step, other: Step) => one[1] === other[1] && one[2] === other[2];

export class Pacing {
  private readonly refusals = new Map<string, Refusal>();
  /** By path, until when its latest copies count. */
  private readonly busyUntil = new Map<string, number>();
  private vanishedAt = -Infinity;
  private readonly waitingSince = new Map<SideName, number>();

  constructor(private readonly isWatching: boolean) {}

  get hasRefusals(): boolean {
    return this.refusals.size > 0;
  }

  /** In how long the next refused step is to be tried again. */
  get retryInMs(): number {
    return (
      [...this.refusals.values()].reduce((least, { dueAt }) => Math.min(least, dueAt), Infinity) -
      performance.now()
    );
  }

  refuse(side: SideName, step: Step, why: string): void {
    const waitMs = Math.min(LAST_RETRY_MS, 2 * (this.refusals.get(step[0])?.waitMs ?? FIRST_RETRY_MS / 2));
    this.refusals.set(step[0], {
      step,
      side,
      why,
      waitMs,
      dueAt: this.isWatching ? performance.now() + waitMs : Infinity,
    });
  }

  retryAll(): void {
    for (const refusal of this.refusals.values()) refusal.dueAt = 0;
  }

  noteVanished(): void {
    this.vanishedAt = performance.now();
  }

  /** Takes the steps that were refused out of `steps`, with those below them, and adds them to `skipped`. */
  withoutRefused(steps: Record<SideName, Step[]>, skipped: Map<string, string>): Record<SideName, Step[]> {
    const [{ refusals }, standing] = [this, new Map<string, Refusal>()];
    if (refusals.size === 0) return steps;
    const sift = (side: SideName) => {
      const [blocked, open] = [new Set<string>(), [] as Step[]];
      let isDue = false;
      for (const step of steps[side]) {
        const [[path, , after], refusal] = [step, refusals.get(step[0])];
        if (blocked.size > 0 && [...foldersAbove(path)].some((folder) => blocked.has(folder))) continue;
        if (refusal?.side !== side || !isSameStep(refusal.step, step)) open.push(step);
        else {
          standing.set(path, refusal);
          skipped.set(path, refusal.why);
          if (after !== ABSENT) blocked.add(path);
          isDue ||= refusal.dueAt <= performance.now();
        }
      }
      return isDue ? steps[side] : open;
    };
    const sifted = { local: sift("local"), remote: sift("remote") };
    for (const path of refusals.keys()) if (!standing.has(path)) refusals.delete(path);
    return sifted;
  }

  /** The steps to take now, and in how long the others are due. */
  due(side: SideName, steps: Step[]): { now: Step[]; inMs: number } {
    if (!this.isWatching) return { now: steps, inMs: Infinity };
    const [busyUntil, time] = [this.busyUntil, performance.now()];
    const [quietInMs, since] = [this.vanishedAt + QUIET_MS - time, this.waitingSince.get(side) ?? time];
    if (quietInMs > 0 && time - since < MAX_WAIT_MS && steps.some(([, , after]) => after === ABSENT)) {
      this.waitingSince.set(side, since);
      return { now: [], inMs: quietInMs };
    }
    this.waitingSince.delete(side);
    for (const [path, until] of busyUntil) if (until < time) busyUntil.delete(path);
    const waitOf = ([path, before, after]: Step) =>
      isFile(before) && isFile(after) ? (busyUntil.get(path) ?? time) - (BURST - 1) * BETWEEN_MS - time : 0;
    const waits = steps.map(waitOf);
    const now = steps.filter((_, at) => (waits[at] ?? 0) <= 0);
    for (const [path, before] of now)
      if (before !== ABSENT) busyUntil.set(path, (busyUntil.get(path) ?? time) + BETWEEN_MS);
    return { now, inMs: waits.reduce((least, wait) => (wait > 0 ? Math.min(least, wait) : least), Infinity) };
  }
}
