import * as z from "zod";
import { visible } from "./visible.ts";

const SHOWN_COMMAND_CHARACTERS = 200;

export const JobEnding = z.object({
  /** `lost`: nothing was left to tell how it ended. */
  status: z.enum(["exited", "timedOut", "killed", "lost"]),
  endedAt: z.string(),
  exitCode: z.int().optional(),
  signal: z.string().optional(),
  /** Why it was killed or lost. */
  reason: z.string().optional(),
  /** The same as a code, for the owner's history. */
  reasonCode: z.string().optional(),
  notes: z.array(z.string()).optional(),
});
export type JobEnding = z.infer<typeof JobEnding>;

/** A detached command, as its agent is told of it. */
export const JobInfo = JobEnding.omit({ reasonCode: true }).partial().extend({
  jobId: z.string(),
  workspace: z.string(),
  command: z.string(),
  confined: z.boolean(),
  startedAt: z.string(),
  status: z.string(),
});
export type JobInfo = z.infer<typeof JobInfo>;

export function describeJobState({
  status,
  exitCode,
  signal,
  reason,
}: Pick<JobInfo, "status" | "exitCode" | "signal" | "reason">): string {
  if (status === "exited") return `exit code ${exitCode ?? "unknown"}${signal ? ` (${signal})` : ""}`;
  return `${status === "timedOut" ? "timed out" : status}${reason ? ` (${reason})` : ""}`;
}

export function shortCommand(command: string): string {
  const kept = command.slice(0, SHOWN_COMMAND_CHARACTERS).replace(/[\ud800-\udbff]$/, "");
  return command.length > SHOWN_COMMAND_CHARACTERS + 3 ? `${kept}...` : command;
}

/** A job in one line. */
export function describeJob(job: JobInfo): string {
  const time = job.endedAt === undefined ? `since ${job.startedAt}` : `at ${job.endedAt}`;
  return visible(
    `${job.jobId} in ${job.workspace}, ${describeJobState(job)} ${time}: ${shortCommand(job.command)}`,
  );
}
