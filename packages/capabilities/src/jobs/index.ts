import { defineCapability } from "@tool-host/core";
import { jobEffect, jobTools } from "./jobs.ts";

export { JOB_STREAM_TOOL, JobLane, JOBS_TOOL } from "./jobs.ts";
export { streamOutput } from "./reading.ts";
export { jobInfo, type Job } from "@tool-host/system";
export { type JobAccess, JobStore, reaches } from "@tool-host/system";

export * from "./jobs.ts";
export * from "./reading.ts";

export const jobs = defineCapability({ id: "jobs", tools: jobTools, effects: [jobEffect] });
