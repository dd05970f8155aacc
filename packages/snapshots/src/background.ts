import { cpus } from "node:os";
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { Changes, throwIfAborted, within } from "@tool-host/protocol";

/** Calls that are less than this apart are one burst. */
export const BURST_GAP_MS = 200;
/** After working this long it stands still for a moment, in which any other work of the host shows. */
const [WORK_MS, GLANCE_MS] = [40, 3];
/** How long it stands still once it has seen some. */
const PAUSE_MS = 100;
/** Above this share of its time in use, the host's event loop has other work. */
const BUSY_SHARE = 0.25;
/** On a host that is never quiet, it goes on a little after each wait of this length. */
const PATIENCE_MS = 5_000;
const [LULL_MS, LULL_TRIES] = [500, 60];

const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0);

/** Paces the host's own work on one store, so that it leaves the processor to calls for as long as nobody waits for it. */
export class Background {
  private waiting = 0;
  private readonly hurried = new Changes();
  private nextGlance = 0;

  /** `isServing`: files are being changed, or a burst of calls is under way. */
  constructor(private readonly isServing: () => boolean = () => false) {}

  /** Lets the work run at full speed until `wanted` settles. */
  urgently<T>(wanted: Promise<T>): Promise<T> {
    this.waiting++;
    this.hurried.notify();
    return wanted.finally(() => this.waiting--);
  }

  /** The work awaits this between its steps. */
  async giveWay(signal: AbortSignal): Promise<void> {
    const began = performance.now();
    if (this.waiting > 0 || (began < this.nextGlance && !this.isServing())) return;
    for (let ms = GLANCE_MS; this.waiting === 0 && performance.now() - began < PATIENCE_MS; ms = PAUSE_MS) {
      const before = performance.eventLoopUtilization();
      await within(ms, this.hurried.next());
      throwIfAborted(signal);
      if (!this.isServing() && performance.eventLoopUtilization(before).utilization < BUSY_SHARE) break;
    }
    this.nextGlance = performance.now() + WORK_MS;
  }

  /** For work that can be left undone. Resolves to true once the whole machine has a processor to spare, if it soon has. */
  async lull(signal: AbortSignal): Promise<boolean> {
    const spare = Math.min(1.5, 0.75 * cpus().length);
    for (let tries = 0; tries < LULL_TRIES; tries++) {
      const before = idleMs();
      await sleep(LULL_MS, undefined, { signal, ref: false });
      if (!this.isServing() && idleMs() - before >= spare * LULL_MS) return true;
    }
    return false;
  }
}
