import { join } from "node:path";
import { defineEvent, outcomeOfEnding, type PolicyContext } from "@tool-host/core";
import { StateFile } from "@tool-host/platform";
import { describeJobState, JobEnding, type JobInfo, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { Launch } from "../processes/child.ts";
import type { Admission } from "../sandbox/guard.ts";
import { whyStopped } from "./stop-reasons.ts";

export const JOB_ID = /^j-[0-9a-f]{8}$/;

export const JobRecord = z.object({
  /** Who may reach the job: a pairing's id, or `local` on the agent's machine. */
  holder: z.string(),
  /** The API key that started it, if one did. */
  keyId: z.string().optional(),
  agent: z.string(),
  workspace: z.string(),
  /** The workspace's real path. */
  root: z.string(),
  command: z.string(),
  confined: z.boolean(),
  startedAt: z.iso.datetime(),
  /** The supervisor's lease folder, which tells what to end if the supervisor dies. */
  scopeFolder: z.string(),
  ending: JobEnding.optional(),
  /** The holder has been given the ending. */
  seen: z.boolean().optional(),
  /** The ending is in the audit log. */
  recorded: z.boolean().optional(),
});
export type JobRecord = z.infer<typeof JobRecord>;

export const RECORD_FORMAT = { version: 1, schema: JobRecord };

export interface Job extends JobRecord {
  id: string;
  folder: string;
  /** The questions that it waits on, as its supervisor has just told them. */
  questions?: JobQuestions;
}

export const JobQuestions = z.array(z.object({ id: z.string(), summary: z.string() }));
type JobQuestions = z.infer<typeof JobQuestions>;

export const socketIn = (folder: string) => join(folder, "keeper.sock");

export function recordIn(folder: string): StateFile<JobRecord> {
  return new StateFile(join(folder, "job.json"), RECORD_FORMAT, () => {
    throw new ToolHostError("JobNotFound", "The job has been forgotten.");
  });
}

/** For a tool whose result may name a job. */
export const auditJob = ({ jobId }: Record<string, unknown>) => (typeof jobId === "string" ? { jobId } : {});

/** The entry itself names the job, its command and its exit code. */
export const jobEnded = defineEvent<JobEnding>("job", "job-ended", {
  en: (ending) => describeEnding(ending, ending.endedAt),
  brief: (ending, time) => describeEnding(ending, time(ending.endedAt)),
  row: (ending, { command }) => ({
    title: { en: "A background job ended", zh: "后台任务已结束" },
    subject: command,
    action: "run",
    outcome: outcomeOfEnding(ending),
    why: whyStopped(ending.reasonCode),
  }),
});

const describeEnding = (ending: JobEnding, time: string) =>
  [`job ended at ${time}: ${describeJobState(ending)}.`, ...(ending.notes ?? [])].join(" ");

/** What the holder is told of a job. */
export function jobInfo({
  id,
  workspace,
  command,
  confined,
  startedAt,
  ending,
  questions = [],
}: Job): JobInfo {
  const notes = questions.map(
    (question) =>
      `The job waits for the machine's owner, who can answer with tool-host approvals allow ${question.id}. ${question.summary}`,
  );
  const { reasonCode: _, ...state }: Partial<JobEnding> = ending ?? (notes.length > 0 ? { notes } : {});
  return { jobId: id, workspace, command, confined, startedAt, status: "running", ...state };
}

/** What a supervisor reads from its input. It comes from the same version of the program, and is never stored. */
export interface SupervisorInput {
  home: string;
  folder: string;
  leasesFolder: string;
  about: Pick<JobRecord, "holder" | "keyId" | "agent" | "workspace" | "root" | "command">;
  launch: Omit<Launch, "confinement">;
  /** Present when the job is confined. */
  policy?: PolicyContext;
  timeoutMs?: number;
}

const Site = z.object({
  host: z.string(),
  port: z.int(),
  use: z.literal("sandbox"),
  locality: z.enum(["machine", "private"]).optional(),
  listed: z.enum(["name", "wildcard"]).optional(),
  via: z.string().optional(),
});

/** What a supervisor asks of the host over the host's socket, perhaps of a later version. */
export const JobSiteRequest = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["judge-site", "ask-site"]), jobId: z.string(), site: Site }),
  z.object({
    type: z.literal("record-site"),
    jobId: z.string(),
    event: z.object({ event: z.string(), code: z.string(), fields: z.looseObject({}).optional() }),
  }),
]);
export type JobSiteRequest = z.infer<typeof JobSiteRequest>;

/** What a supervisor is asked over its socket, perhaps by a later version. Without any of these it only shows that it lives. */
export interface SupervisorRequest {
  /** Why, as in "the owner ended it". */
  end?: string;
  /** With `end`, the same as a code. */
  reasonCode?: string;
  /** What its sandbox is to cover, and to let stay. The answer is `{ admitted }`. */
  admit?: Admission[];
  /** The answer is `JobQuestions`, or true from a version that asks none. */
  questions?: true;
  /** The answer comes when the job's ending is stored. */
  wait?: true;
}
