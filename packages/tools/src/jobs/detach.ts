import { maskSecrets, type Output, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import type { Launch } from "../processes/index.ts";
import type { Scope } from "../scope.ts";
import { awaitEnding, pageOf } from "./reading.ts";
import type { Job } from "./record.ts";
import type { JobAccess } from "./store.ts";

export const OUTLIVING = "as a job that outlives this visit";

export function accessOf({ jobs }: Scope): JobAccess {
  if (jobs) return jobs;
  throw new ToolHostError("InvalidInput", "No jobs are kept here. Run it on a paired machine.");
}

export interface Detaching {
  command: string;
  launch: Launch;
  timeoutMs?: number;
  /** How long to wait for the ending before answering. */
  waitMs: number;
  maxOutputChars: number;
}

/** Starts a job, and answers with its id and whatever it has printed by then. */
export async function detach(scope: Scope, request: Detaching, signal: AbortSignal): Promise<Output> {
  const { store, ...whose } = accessOf(scope);
  const { confinement, ...launch } = request.launch;
  throwIfAborted(signal);
  const leave = await scope.witness?.enter("unsure");
  const starting = store.start({
    about: { ...whose, root: scope.root, command: maskSecrets(request.command) },
    launch,
    situation: confinement && { ...confinement.situation, openTerminals: undefined },
    timeoutMs: request.timeoutMs,
  });
  let job: Job = await starting.then((started) => (scope.witness?.followJobs(), started)).finally(leave);
  // An agent that closes cancels its calls, and a job is made to outlive that. So from here on, only the wait is ended.
  job = await awaitEnding(store, job, request.waitMs, signal).catch(() => job);
  if (!signal.aborted && request.waitMs > 0) await store.flag(job, "seen");
  return pageOf(job, undefined, request.maxOutputChars);
}
