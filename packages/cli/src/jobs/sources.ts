import { existsSync } from "node:fs";
import { join } from "node:path";
import { type AgentProcess, loadTags } from "@tool-host/agent";
import { JOB_STREAM_TOOL, JobLane, JOBS_TOOL } from "@tool-host/capabilities/jobs";
import { JobInfo, PipeEnd, type Result, ToolHostError } from "@tool-host/protocol";
import { jobInfo, streamOutput } from "@tool-host/system";
import * as z from "zod";
import { isList } from "../many/flags.ts";
import { loadHost } from "../roles.ts";
import { callOptions } from "../terminal/calls.ts";
import { notice } from "../terminal/output.ts";

/** `agent` is who started it, which only the owner is told. */
export type ListedJob = JobInfo & { machine: string; agent?: string };

/** Somewhere that jobs are kept: this machine as a host, or a place that this agent reaches. */
export interface JobSource {
  /** Whoever reads here is the owner, and did not choose what the job prints. */
  isOwners?: true;
  list(jobId?: string): Promise<ListedJob[]>;
  kill(jobId: string): Promise<JobInfo>;
  read(jobId: string, follow: boolean, take: Parameters<typeof streamOutput>[3]): Promise<JobInfo>;
}

export function dataOf(result: Result): object {
  if (result.ok) return result.data;
  throw ToolHostError.from(result.error);
}

async function ownersSource(signal: AbortSignal): Promise<JobSource> {
  const { host, state } = await loadHost();
  return {
    isOwners: true,
    async list(jobId) {
      const jobs = jobId === undefined ? await state.jobs.list() : [await state.jobs.find(jobId)];
      return jobs.map((job) => ({ ...jobInfo(job), machine: "here", agent: job.agent }));
    },
    kill: async (jobId) => jobInfo(await host.endJob(state, jobId)),
    read: async (jobId, follow, take) =>
      jobInfo(await streamOutput(state.jobs, await state.jobs.find(jobId), { follow, signal }, take)),
  };
}

function sourceAt(agent: AgentProcess, target: string, signal: AbortSignal): JobSource {
  const talk = agent.conversation();
  const call = async (input: object) =>
    dataOf(await talk.call(JOBS_TOOL, { ...input, target }, callOptions(signal)));
  return {
    async list(jobId) {
      const { jobs } = z.object({ jobs: z.array(JobInfo) }).parse(await call({ action: "list", jobId }));
      return jobs.map((job) => ({ ...job, machine: target.replace(/\/.*/, "") }));
    },
    kill: async (jobId) => JobInfo.parse(await call({ action: "kill", jobId })),
    async read(jobId, follow, take) {
      const pipe = new PipeEnd();
      const calling = talk.stream(JOB_STREAM_TOOL, { jobId, follow, target }, pipe, callOptions(signal));
      for (let packet, dropped = 0; (packet = await pipe.receive());) {
        if (packet.lane === JobLane.output) await take(packet.bytes, dropped);
        dropped = packet.lane === JobLane.dropped ? Number(packet.bytes.toString()) : 0;
      }
      return JobInfo.parse(dataOf(await calling));
    },
  };
}

/** A machine's jobs are the same through each of its workspaces, so any that is free will do. */
async function placesOf(
  agent: AgentProcess,
  typed: string | undefined,
  signal: AbortSignal,
): Promise<string[]> {
  const { directory, state } = agent;
  if (typed !== undefined && !isList(typed) && (typed === "local" || typed.includes("/"))) return [typed];
  const named =
    typed === undefined ? undefined : (await loadTags()).placesIn(await directory.all({ signal }), typed);
  const { machines: known, invites } = state.machines.read();
  const machines = known.length + invites.length > 0 ? await directory.list({ signal }) : [];
  const places = machines
    .filter(({ id }) => named?.some(({ machine }) => machine?.id === id) ?? true)
    .map(({ name, workspaces }) => {
      const workspace = workspaces.find(({ busy }) => !busy) ?? workspaces[0];
      return workspace ? `${name}/${workspace.id}` : name;
    });
  const hasLocal = named?.some(({ machine }) => !machine) ?? existsSync(join(state.folder, "jobs"));
  return hasLocal ? [...places, "local"] : places;
}

export interface JobSearch {
  found: { source: JobSource; jobs: ListedJob[] }[];
  /** Why a machine could not be asked. */
  problems: string[];
}

/** The jobs at `place`, which may be a list, or else everywhere. With `jobId`, only that one. */
export async function search(
  agent: AgentProcess,
  { place, jobId }: { place?: string; jobId?: string },
  signal: AbortSignal,
): Promise<JobSearch> {
  const result: JobSearch = { found: [], problems: [] };
  const isOne = place !== undefined && !isList(place);
  const ask = async (source: JobSource) => {
    try {
      return [{ source, jobs: await source.list(jobId) }];
    } catch (error) {
      if (isOne || signal.aborted || !(error instanceof ToolHostError)) throw error;
      if (error.code !== "JobNotFound") result.problems.push(error.message);
      return [];
    }
  };
  if (place === undefined) result.found = await ask(await ownersSource(signal));
  if (jobId !== undefined && result.found.length > 0) return result;
  const places = await placesOf(agent, place, signal);
  const answers = await Promise.all(places.map((each) => ask(sourceAt(agent, each, signal))));
  result.found.push(...answers.flat());
  if (jobId === undefined || result.found.length === 0)
    for (const problem of result.problems) notice(problem);
  return result;
}
