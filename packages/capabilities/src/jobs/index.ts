export { JOB_STREAM_TOOL, JobLane, JOBS_TOOL } from "./jobs.ts";
export { streamOutput } from "./reading.ts";
export { jobInfo, type Job } from "@tool-host/system";
export { type JobAccess, JobStore, reaches } from "@tool-host/system";

export * from "./jobs.ts";
export * from "./reading.ts";
