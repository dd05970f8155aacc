import { StringDecoder } from "node:string_decoder";
import { STREAM_TOOL } from "@tool-host/capabilities/shell";
import {
  describeJobState,
  JobInfo,
  PipeEnd,
  shortCommand,
  systemCode,
  toFailure,
  ToolHostError,
  visibleLines,
} from "@tool-host/protocol";
import { exitStatusOf, OWN_FAILURE } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { commandOf, refuseStrayWorkspace, warnOfInput } from "../streaming/request.ts";
import { callOptions } from "../terminal/calls.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, listing, localTime, notice, report, showFailure } from "../terminal/output.ts";
import { dataOf, type JobSource, search } from "./sources.ts";

const INTERRUPTED = 130;

/** A person typed it, so this machine does not ask. */
const TYPED = { oneCall: true, typed: true };

export interface NamedJob {
  place?: string;
  jobId: string;
}

function withJob<T>(
  named: NamedJob,
  signal: AbortSignal,
  work: (source: JobSource) => Promise<T>,
): Promise<T> {
  return withAgent(async (agent) => {
    const [first, second] = (await search(agent, named, signal)).found;
    if (first && !second) return work(first.source);
    throw first
      ? new ToolHostError(
          "InvalidInput",
          `Several machines have a job ${named.jobId}. Name the machine first.`,
        )
      : new ToolHostError(
          "JobNotFound",
          `No machine that answered has a job ${named.jobId}. See tool-host jobs list.`,
        );
  }, TYPED);
}

function tellState(job: JobInfo): void {
  for (const note of job.notes ?? []) notice(note);
  notice(`Job ${job.jobId}: ${describeJobState(job)}.`);
}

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
  report(flags, job, [`Job ${job.jobId}: ${describeJobState(job)}.`, ...(job.notes ?? [])]);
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
    if (flags.json) report(flags, { ...job, ...whole, output: whole.output + decoder.end() }, []);
    else tellState(job);
    if (flags.follow) process.exitCode = exitStatusOf(job.exitCode);
  } catch (error) {
    if (systemCode(error) === "EPIPE") return;
    if (!signal.aborted) throw error;
    notice("Stopped reading. The job was left as it is.");
    process.exitCode = INTERRUPTED;
  }
}

/** `exec --detach`. Standard output gets only the job's id, for a script to keep. */
export async function startJob(
  place: string,
  words: string[],
  flags: JsonFlag & { workspace?: string; unsandboxed?: boolean },
): Promise<void> {
  try {
    refuseStrayWorkspace(place, flags);
    warnOfInput();
    const request = {
      ...commandOf(words),
      detach: true,
      ...(flags.unsandboxed && { unsandboxed: true }),
      target: place,
    };
    const result = await withAgent(
      (agent) =>
        agent.conversation().stream(STREAM_TOOL, request, new PipeEnd(), callOptions(interruption())),
      { ...TYPED, workspace: flags.workspace },
    );
    const job = JobInfo.parse(dataOf(result));
    report(flags, job, [job.jobId]);
    notice(`Started. To see its output: tool-host jobs logs --follow ${job.jobId}`);
  } catch (error) {
    if (flags.json) report(flags, { ok: false, error: toFailure(error) }, []);
    else showFailure(toFailure(error));
    process.exitCode = OWN_FAILURE;
  }
}
