import {
  type AgentService,
  defineCapability,
  defineCard,
  defineEffect,
  defineTool,
  headlines,
  type LeaseContext,
  MAX_WAIT_MS,
  nameArgument,
} from "@tool-host/core";
import { describeJob, JobInfo, type LeaseInfo, shortCommand, ToolHostError } from "@tool-host/protocol";
import {
  auditJob,
  awaitEnding,
  type Job,
  jobAccessOf,
  jobInfo,
  KEPT_JOBS,
  pageOf,
  reaches,
  streamOutput,
} from "@tool-host/system";
import * as z from "zod";

export const JOBS_TOOL = "RemoteToolHost.Jobs";
/** The unlisted tool behind `tool-host jobs logs`. */
export const JOB_STREAM_TOOL = "JobStream";
/** What each lane of its pipe carries to the caller: output, and in digits how many bytes were dropped here. */
export const JobLane = { output: 0, dropped: 1 } as const;

const MAX_PAGE_BYTES = 1_000_000;

const JobId = nameArgument.max(64);

/** A job that is out of reach is not there at all. */
function jobsOf(lease: LeaseContext) {
  const access = jobAccessOf(lease);
  const { store } = access;
  const isOwn = (job: Job) => reaches(access, job);
  return { store, list: () => store.list(isOwn), find: (id: string) => store.find(id, isOwn) };
}

const VERBS = { list: "List", logs: "Read the output of", kill: "Kill" };
type JobAction = keyof typeof VERBS;

const PHRASES = {
  list: { en: "see its background jobs", zh: "查看它的后台任务" },
  logs: { en: "read a background job’s output", zh: "查看一个后台任务的输出" },
  kill: { en: "end a background job", zh: "结束一个后台任务" },
};

const jobCard = defineCard<{ action: JobAction; id?: string; command?: string }>(
  "job",
  ({ action, id, command }) => ({
    action: action === "kill" ? "run" : "read",
    ...headlines(PHRASES[action]),
    command,
    facts: id === undefined ? [] : [{ name: { en: "Job", zh: "任务编号" }, value: id }],
    undo: action === "kill" ? "impossible" : "needless",
    shows: ["action", "jobId"],
  }),
);

/** What the agent and the owner are told of a call. */
const toldOf = (lease: LeaseContext, action: JobAction, id: string | undefined) => ({
  summary: `${VERBS[action]} ${id === undefined ? "the jobs" : `the job ${id}`}`,
  card: jobCard.of({ action, id }, async () =>
    id === undefined ? {} : { command: (await jobsOf(lease).find(id)).command },
  ),
});

/** Reading the job `id`, or the list of jobs. With `ends`, killing it. */
const jobEffect = defineEffect<{ id?: string; ends: boolean }>({
  kind: "job",
  classify: ({ ends }) => ({ changes: ends, usually: "allow" }),
  describe: ({ id, ends }) => ({
    code: "job",
    fields: { id, ends },
    en: id === undefined ? "list the jobs" : `${ends ? "kill" : "read"} the job ${id}`,
    zh: id === undefined ? "列出后台任务" : `${ends ? "结束" : "查看"}后台任务 ${id}`,
  }),
  audit: ({ id, ends }) => ({ jobId: id, kill: ends || undefined }),
});

const effectOf = (id: string | undefined, ends = false) => [jobEffect.of({ id, ends })];

const jobsTool = defineTool({
  name: JOBS_TOOL,
  title: { en: "See or end a job", zh: "查看或结束后台任务" },
  history: ({ jobId, kill, outcome = "running" }) => ({
    note: jobId === undefined ? undefined : `${kill ? "kill " : ""}job ${jobId}`,
    // The exit code is the job's, and says nothing of this call.
    outcome: String(outcome),
  }),
  group: "exec",
  readOnly: false,
  audit: auditJob,
  onlyReads: ({ action }) => action === "list" || action === "logs",
  description:
    "Reaches the jobs that Exec started with detach on this machine, also from an earlier conversation: lists them, " +
    `reads one's output and exit code, or kills one. The last ${KEPT_JOBS} that ended are kept.`,
  input: z.object({
    action: z.enum(["list", "logs", "kill"]),
    jobId: JobId.optional().describe("Needed for logs and kill."),
    offset: z
      .int()
      .min(0)
      .optional()
      .describe("For logs: the byte to read from, 0 or an earlier answer's. Default: the end is shown."),
    limit: z.int().min(1).max(MAX_PAGE_BYTES).optional().describe("For logs: the most bytes in one answer."),
    yieldTimeMs: z
      .int()
      .min(0)
      .max(MAX_WAIT_MS)
      .optional()
      .describe("For logs: how long to wait for the job to end first. Default: 0."),
  }),
  plan({ action, jobId, offset, limit, yieldTimeMs = 0 }, lease) {
    if (action !== "list" && jobId === undefined)
      throw new ToolHostError("InvalidInput", `${action} needs a jobId. The action list shows them.`);
    return {
      ...toldOf(lease, action, jobId),
      effects: effectOf(jobId, action === "kill"),
      async run({ signal, forModel }) {
        const { store, list, find } = jobsOf(lease);
        const named = jobId === undefined ? undefined : await find(jobId);
        if (action === "list" || !named) {
          const found = named ? [named] : await list();
          await Promise.all(found.map((job) => store.flag(job, "seen")));
          const jobs = found.map(jobInfo);
          return { text: jobs.map(describeJob).join("\n") || "There are no jobs.", data: { jobs } };
        }
        const job = await (action === "kill"
          ? store.end(named, "agent")
          : awaitEnding(store, named, yieldTimeMs, signal));
        await store.flag(job, "seen");
        if (action === "logs") return pageOf(job, { from: offset, limit, forModel });
        return { text: describeJob(jobInfo(job)), data: { ...jobInfo(job) } };
      },
    };
  },
});

const jobStream = defineTool({
  name: JOB_STREAM_TOOL,
  actsAs: JOBS_TOOL,
  group: "exec",
  readOnly: true,
  audit: auditJob,
  description: "Sends a job's raw output to a person, on the call's pipe.",
  input: z.object({ jobId: JobId, follow: z.boolean() }),
  plan({ jobId, follow }, lease, { pipe }) {
    if (!pipe)
      throw new ToolHostError("InvalidInput", `${JOB_STREAM_TOOL} needs a pipe. Call ${JOBS_TOOL} instead.`);
    return {
      ...toldOf(lease, "logs", jobId),
      effects: effectOf(jobId),
      async run({ signal }) {
        const { store, find } = jobsOf(lease);
        const send = async (bytes: Buffer, dropped: number) => {
          if (dropped > 0) await pipe.send(JobLane.dropped, Buffer.from(String(dropped)));
          await pipe.send(JobLane.output, bytes);
        };
        const job = await streamOutput(store, await find(jobId), { follow, signal }, send);
        await store.flag(job, "seen");
        return { text: describeJob(jobInfo(job)), data: { ...jobInfo(job) } };
      },
    };
  },
});

const MENTIONED_JOBS = 10;

const isRunning = ({ status }: JobInfo) => status === "running";

function describeJobs(jobs: JobInfo[]): string[] {
  const section = (heading: string, some: JobInfo[]) => {
    const more = some.length > MENTIONED_JOBS ? `, the last ${MENTIONED_JOBS} of ${some.length}` : "";
    const lines = some.slice(-MENTIONED_JOBS).map((job) => `  ${describeJob(job)}`);
    return some.length > 0 ? [`${heading}${more} (RemoteToolHost_Jobs reads their output):`, ...lines] : [];
  };
  const [running, ended] = [jobs.filter(isRunning), jobs.filter((job) => !isRunning(job))];
  return [...section("Jobs that ended meanwhile", ended), ...section("Jobs that are running", running)];
}

const agentService: AgentService = {
  onConnect: ({ info: { jobs } }) => ({ lines: describeJobs(jobs ?? []), data: jobs && { jobs } }),
  async endDetached(call) {
    const { jobs } = z.object({ jobs: z.array(JobInfo) }).parse(await call(JOBS_TOOL, { action: "list" }));
    await Promise.all(jobs.filter(isRunning).map(({ jobId }) => call(JOBS_TOOL, { action: "kill", jobId })));
  },
};

/** What Connect tells an agent: its jobs that run, and those whose ending it has not been given. */
function describe(lease: LeaseContext): Pick<LeaseInfo, "jobs"> {
  const access = jobAccessOf(lease);
  const unseen = access.store.stored((job) => reaches(access, job) && !job.seen);
  const brief = (job: Job) => ({ ...jobInfo(job), command: shortCommand(job.command) });
  return { jobs: unseen.length > 0 ? unseen.map(brief) : undefined };
}

export const jobs = defineCapability({
  id: "jobs",
  tools: [jobsTool, jobStream],
  effects: [jobEffect],
  cards: [jobCard],
  hostService: () => ({ describe }),
  agentService: () => agentService,
});
