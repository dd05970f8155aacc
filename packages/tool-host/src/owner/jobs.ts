import { type Job, jobEnded, type StopCode } from "@tool-host/system";
import type { HostState } from "../state/host-state.ts";
import { shares } from "../state/pairing.ts";

/** A supervisor does not write to the audit log, so whoever next sees that its job has ended does. */
async function recordEndings(state: HostState): Promise<void> {
  for (const job of await state.jobs.list(({ recorded }) => !recorded)) {
    const { id: jobId, agent, workspace, command, ending } = job;
    if (!ending) continue;
    const entry = { ...jobEnded.of(ending), agent, workspace, jobId, command, exitCode: ending.exitCode };
    await state.jobs.flag(job, "recorded", () => state.audit.append(entry));
  }
}

/** Ends the running jobs that `which` picks, whether or not a host runs. */
export async function endJobs(state: HostState, which: (job: Job) => boolean, why: StopCode): Promise<void> {
  await state.jobs.endAll(which, why);
  await recordEndings(state);
}

export async function endJob(state: HostState, typed: string): Promise<Job> {
  const job = await state.jobs.end(await state.jobs.find(typed), "owner");
  await recordEndings(state);
  return job;
}

/** Makes the jobs agree with what is shared. Those of a pairing that is gone are forgotten, with their output. */
export async function tendJobs(state: HostState): Promise<void> {
  await state.jobs.verify();
  const pairings = state.livePairings();
  const pairingOf = ({ holder }: Job) => pairings.find(({ pairingId }) => pairingId === holder);
  // Picked now, so that a job which starts during a wait is not judged by older pairings.
  const jobs = state.jobs.stored();
  const among = (some: Job[]) => (job: Job) => some.some(({ id }) => id === job.id);
  const revoked = among(jobs.filter((job) => !pairingOf(job)));
  const unshared = among(jobs.filter((job) => !shares(pairingOf(job), job.root)));
  await state.jobs.endAll(revoked, "revoked");
  await endJobs(state, unshared, "unshared");
  state.jobs.prune(revoked);
}
