import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import type { JsonFlag } from "../terminal/output.ts";

const load = () => import("../jobs.ts");

const named = (first: string, second: string | undefined) =>
  second === undefined ? { jobId: first } : { place: first, jobId: second };

function aboutOneJob(subcommand: Command): Command {
  return subcommand
    .usage("[options] [machine] <job>")
    .argument(
      "<machine-or-job>",
      "a job's id, or the machine to look on (default: this one and all paired ones)",
    )
    .argument("[job]", "the job's id, after a machine");
}

export function declareJobs(program: Command): void {
  const jobs = command(program, "jobs", "See and end detached commands", "list");
  dataCommand(jobs, "list", "Show the jobs that run, and the last that ended", "workstation")
    .argument(
      "[machine]",
      "MACHINE or @TAG, or several with commas between (default: this machine and all paired ones)",
    )
    .action(async (place: string | undefined, flags: JsonFlag) => (await load()).listJobs(place, flags));
  aboutOneJob(dataCommand(jobs, "logs", "Print a job's output", "--follow j-3fa85f64"))
    .option("-f, --follow", "go on until the job ends, and exit with its status")
    .action(async (first: string, second: string | undefined, flags: JsonFlag) =>
      (await load()).showLogs(named(first, second), flags),
    );
  aboutOneJob(dataCommand(jobs, "kill", "End a job and all that it started", "j-3fa85f64")).action(
    async (first: string, second: string | undefined, flags: JsonFlag) =>
      (await load()).killJob(named(first, second), flags),
  );
}
