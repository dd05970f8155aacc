import type { LeaseContext } from "@tool-host/core";
import { maskSecrets, type Output, throwIfAborted } from "@tool-host/protocol";
import { awaitEnding, type Job, jobAccessOf, type Launch, pageOf } from "@tool-host/system";

export interface Detaching {
  command: string;
  launch: Launch;
  timeoutMs?: number;
  /** How long to wait for the ending before answering. */
  waitMs: number;
  maxOutputChars: number;
}

/** Starts a job, and answers with its id and whatever it has printed by then. */
export async function detach(lease: LeaseContext, request: Detaching, signal: AbortSignal): Promise<Output> {
  const { store, ...whose } = jobAccessOf(lease);
  const { confinement, ...launch } = request.launch;
  throwIfAborted(signal);
  const leave = await lease.witness?.enter("unsure");
  const starting = store.start({
    about: { ...whose, root: lease.root, command: maskSecrets(request.command) },
    launch,
    policy: confinement && { ...confinement.policy, openTerminals: undefined, effectKinds: undefined },
    timeoutMs: request.timeoutMs,
  });
  let job: Job = await starting.then((started) => (lease.witness?.followJobs(), started)).finally(leave);
  // An agent that closes cancels its calls, and a job is made to outlive that. So from here on, only the wait is ended.
  job = await awaitEnding(store, job, request.waitMs, signal).catch(() => job);
  if (!signal.aborted && request.waitMs > 0) await store.flag(job, "seen");
  return pageOf(job, undefined, request.maxOutputChars);
}
