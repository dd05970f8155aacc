import { PerformanceObserver } from "node:perf_hooks";
import { orUndefined } from "@tool-host/protocol";

const HEADROOM_BYTES = 48 * 2 ** 20;
const LEAST_PERCENT = 40;

let percent = 0;

/** On Linux this opens a file, so it fails while a flood of connections holds every descriptor. */
const usage = () => orUndefined(() => process.memoryUsage());

async function adjust(used: NodeJS.MemoryUsage | undefined): Promise<void> {
  if (!used) return;
  const { heapUsed, arrayBuffers } = used;
  const isBusy = arrayBuffers > HEADROOM_BYTES / 12 || heapUsed > HEADROOM_BYTES;
  const wanted = isBusy ? Math.max(LEAST_PERCENT, Math.round((100 * HEADROOM_BYTES) / heapUsed)) : 0;
  if (wanted === percent) return;
  percent = wanted;
  (await import("node:v8")).setFlagsFromString(`--heap-growing-percent=${wanted}`);
}

let growth: PerformanceObserver | undefined;

/** A full collection sets the room by the percentage that it finds, so a growing heap must have its own before that. */
function watchGrowth(): PerformanceObserver {
  const observer = new PerformanceObserver(() => {
    const used = usage();
    if (used && used.heapUsed > HEADROOM_BYTES) void adjust(used);
  });
  observer.observe({ entryTypes: ["gc"] });
  return observer;
}

/** Told after each full collection, so an idle process is never woken. */
const collections = new FinalizationRegistry(() => {
  keepHeapHeadroom();
  growth ??= watchGrowth();
  void adjust(usage());
});

/**
 * V8 counts passing buffers against a heap's room to grow, and gives a small heap little. A transfer would then cause
 * a full collection every few megabytes, for a third of its time. A large heap, such as a long listing's, it lets grow
 * to four times what is alive. In both cases this sets the room instead.
 */
export function keepHeapHeadroom(): void {
  collections.register({}, undefined);
}
