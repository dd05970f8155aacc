import { Worker } from "node:worker_threads";

const PROGRAM = `
const { watch } = require("node:fs");
const { basename, dirname } = require("node:path");
const { parentPort, workerData: trippedAt } = require("node:worker_threads");
const attempt = (work) => { try { return work(); } catch {} };
let [watchers, groups] = [[], []];
function trip() {
  for (const group of groups) attempt(() => process.kill(-group, "SIGSTOP"));
  trippedAt[0] ||= Date.now();
  parentPort.postMessage(groups);
}
parentPort.on("message", (message) => {
  if (message.groups) return void (groups = message.groups);
  const earlier = watchers;
  const on = (path) => (kind, name) => kind === "rename" && name === basename(path) && trip();
  watchers = message.paths.flatMap((path) => attempt(() => watch(dirname(path), on(path)).on("error", () => {})) ?? []);
  for (const watcher of earlier) watcher.close();
});`;

/**
 * Stops process groups the moment that a file is replaced. A development server reads a new `.env` within milliseconds,
 * and the main thread may be busy for longer, so this has a thread of its own.
 */
export class Tripwire {
  private readonly shared = new Float64Array(new SharedArrayBuffer(8));
  private readonly worker: Worker;

  /** `onTripped` is given the groups that were stopped, and must have them go on. */
  constructor(onTripped: (groups: number[]) => void) {
    this.worker = new Worker(PROGRAM, { eval: true, workerData: this.shared, execArgv: [], env: {} });
    // Without it the main thread does the same, only later.
    this.worker.on("message", onTripped).on("error", () => undefined);
    this.worker.unref();
  }

  /** Each call takes the place of the last. */
  watch(paths: string[]): void {
    this.worker.postMessage({ paths });
  }

  setGroups(groups: number[]): void {
    this.worker.postMessage({ groups });
  }

  /** The time of day at which it first stopped them since `reset`, if it has. */
  get trippedAt(): number | undefined {
    return this.shared[0] || undefined;
  }

  /** Comes before the groups go on. */
  reset(): void {
    this.shared[0] = 0;
  }

  close(): void {
    void this.worker.terminate();
  }
}
