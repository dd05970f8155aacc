import { existsSync } from "node:fs";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { type AgentProcess, loadTags } from "@tool-host/agent";
import { JOB_STREAM_TOOL, JobLane, JOBS_TOOL } from "@tool-host/capabilities/jobs";
import { STREAM_TOOL } from "@tool-host/capabilities/shell";
import {
  describeJobState,
  JobInfo,
  PipeEnd,
  type Result,
  shortCommand,
  systemCode,
  toFailure,
  ToolHostError,
  visibleLines,
} from "@tool-host/protocol";
import { jobInfo, streamOutput } from "@tool-host/system";
import * as z from "zod";
import { exitStatusOf, OWN_FAILURE } from "./declare.ts";
import { isList } from "./many/flags.ts";
import { loadHost, TYPED, withAgent } from "./roles.ts";
import { type CommandFlags, commandOf, refuseStrayWorkspace, warnOfInput } from "./streaming/program.ts";
import { callOptions } from "./terminal/calls.ts";
import { interruption } from "./terminal/input.ts";
import { type JsonFlag, listing, localTime, notice, report, showFailure } from "./terminal/output.ts";

/** `agent` is who started it, which only the owner is told. */
type ListedJob = JobInfo & { machine: string; agent?: string };

/** Somewhere that jobs are kept: this machine as a host, or a place that this agent reaches. */
interface JobSource {
  /** Whoever reads here is the owner, and did not choose what the job prints. */
  isOwners?: true;
  list(jobId?: string): Promise<ListedJob[]>;
  kill(jobId: string): Promise<JobInfo>;
  read(jobId: string, follow: boolean, take: Parameters<typeof streamOutput>[3]): Promise<JobInfo>;
}

function dataOf(result: Result): object {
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
async function placesOf({ directory, state }: AgentProcess, typed: string | undefined, signal: AbortSignal) {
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

/** The jobs at `place`, which may be a list, or else everywhere. `problems` say why a machine could not be asked. */
async function search(agent: AgentProcess, { place, jobId }: Partial<NamedJob>, signal: AbortSignal) {
  const problems: string[] = [];
  const isOne = place !== undefined && !isList(place);
  const ask = async (source: JobSource) => {
    try {
      return [{ source, jobs: await source.list(jobId) }];
    } catch (error) {
      if (isOne || signal.aborted || !(error instanceof ToolHostError)) throw error;
      if (error.code !== "JobNotFound") problems.push(error.message);
      return [];
    }
  };
  const found = place === undefined ? await ask(await ownersSource(signal)) : [];
  if (jobId !== undefined && found.length > 0) return { found, problems };
  const places = await placesOf(agent, place, signal);
  const answers = await Promise.all(places.map((each) => ask(sourceAt(agent, each, signal))));
  found.push(...answers.flat());
  if (jobId === undefined || found.length === 0) problems.forEach(notice);
  return { found, problems };
}

const INTERRUPTED = 130;

interface NamedJob {
  place?: string;
  jobId: string;
}

function withJob<T>(named: NamedJob, signal: AbortSignal, work: (source: JobSource) => Promise<T>) {
  const { jobId } = named;
  return withAgent(async (agent) => {
    const [first, second] = (await search(agent, named, signal)).found;
    if (second)
      throw new ToolHostError(
        "InvalidInput",
        `Several machines have a job ${jobId}. Name the machine first.`,
      );
    if (first) return work(first.source);
    throw new ToolHostError(
      "JobNotFound",
      `No machine that answered has a job ${jobId}. See tool-host jobs list.`,
    );
  }, TYPED);
}

const describeJob = (job: JobInfo) => `Job ${job.jobId}: ${describeJobState(job)}.`;

export async function listJobs(place: string | undefined, flags: JsonFlag): Promise<void> {
  const { found, problems } = await withAgent((agent) => search(agent, { place }, interruption()), TYPED);
  const jobs = found.flatMap((each) => each.jobs);
  const rows = jobs.map((job) => [
    job.jobId,
    job.agent === undefined ? `${job.machine}/${job.workspace}` : `${job.workspace}, for ${job.agent}`,
    localTime(job.startedAt),
    describeJobState({ ...job, reason: undefined }),
    shortCommand(job.command),
  ]);
  const none = problems.length > 0 ? "No machine that answered has a job." : "No job was found.";
  report(flags, { jobs, problems }, listing(["JOB", "PLACE", "STARTED", "STATE", "COMMAND"], rows, none));
  if (problems.length > 0) process.exitCode = 1;
}

export async function killJob(named: NamedJob, flags: JsonFlag): Promise<void> {
  const job = await withJob(named, interruption(), (source) => source.kill(named.jobId));
  report(flags, job, [describeJob(job), ...(job.notes ?? [])]);
}

export async function showLogs(named: NamedJob, flags: JsonFlag & { follow?: boolean }): Promise<void> {
  const [signal, decoder] = [interruption(), new StringDecoder()];
  const whole = { output: "", droppedBytes: 0 };
  const takeFrom = (source: JobSource) => async (bytes: Buffer, dropped: number) => {
    whole.droppedBytes += dropped;
    if (flags.json) return void (whole.output += decoder.write(bytes));
    if (dropped > 0) notice(`[${dropped} bytes were dropped here: see the setting maxJobOutputBytes]`);
    const isGuarded = source.isOwners && process.stdout.isTTY;
    const shown = isGuarded ? visibleLines(decoder.write(bytes).replace(/\r\n?/g, "\n")) : bytes;
    const error = await new Promise<Error | null | undefined>((done) => process.stdout.write(shown, done));
    if (error) throw error;
  };
  try {
    const job = await withJob(named, signal, (source) =>
      source.read(named.jobId, !!flags.follow, takeFrom(source)),
    );
    if (flags.json) report(flags, { ...job, ...whole, output: whole.output + decoder.end() });
    else [...(job.notes ?? []), describeJob(job)].forEach(notice);
    if (flags.follow) process.exitCode = exitStatusOf(job.exitCode);
  } catch (error) {
    if (systemCode(error) === "EPIPE") return;
    if (!signal.aborted) throw error;
    notice("Stopped reading. The job was left as it is.");
    process.exitCode = INTERRUPTED;
  }
}

/** `exec --detach`. Standard output gets only the job's id, for a script to keep. */
export async function startJob(place: string, words: string[], flags: JsonFlag & CommandFlags) {
  try {
    refuseStrayWorkspace(place, flags);
    warnOfInput();
    const request = { ...commandOf(words, flags), target: place };
    const result = await withAgent(
      (agent) =>
        agent.conversation().stream(STREAM_TOOL, request, new PipeEnd(), callOptions(interruption())),
      { ...TYPED, workspace: flags.workspace },
    );
    const job = JobInfo.parse(dataOf(result));
    report(flags, job, [job.jobId]);
    notice(`Started. To see its output: tool-host jobs logs --follow ${job.jobId}`);
  } catch (error) {
    if (flags.json) report(flags, { ok: false, error: toFailure(error) });
    else showFailure(toFailure(error));
    process.exitCode = OWN_FAILURE;
  }
}
