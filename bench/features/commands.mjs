// Commands that print much, and jobs. The command line has commands of its own for these, which pass raw output.
import { equal, match, ok } from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PLACE } from "../paired.mjs";
import { dataOf } from "../versus/stage.mjs";
import { COMPILER, logLine, PACKAGES, writeLog } from "./inputs.mjs";
import { calling, overSsh } from "./interfaces.mjs";

const JOBS = "RemoteToolHost.Jobs";

const allOf = ({ dir }, name) => {
  const whole = readFileSync(join(dir, name), "utf8");
  return (printed) => ok(printed === whole);
};
const ended =
  (last) =>
  ({ text, data }) => (equal(data.exitCode, 0), ok(text.includes(last)));

export async function* commands(stage) {
  const { dir, run, cli } = stage;
  writeLog(join(dir, "short.log"), 50);
  copyFileSync(COMPILER, join(dir, "compiler.js"));
  writeFileSync(join(dir, "listing.log"), await run("ls", ["-lR", "--color=always", PACKAGES]));
  writeLog(join(dir, "long.log"), 500_000);
  for (const [work, pace, name] of [
    ["Exec, 4 KB of output", "quick", "short.log"],
    ["Exec, a coloured listing of 2 MB", "usual", "listing.log"],
    ["Exec, 9 MB of source", "usual", "compiler.js"],
    ["Exec, 40 MB of log", "slow", "long.log"],
  ]) {
    const [command, check] = [`cat ${name}`, allOf(stage, name)];
    const [last] = /[\w .=/-]{1,30}(?=\s*$)/.exec(readFileSync(join(dir, name), "utf8").slice(-200));
    const raw = { run: () => cli("exec", PLACE, "--", command), check };
    const ours = (via, name) => (name === "cli" ? raw : calling("Exec", { command }, ended(last))(via));
    yield { work, against: "ssh", pace, peer: overSsh(stage, command, check), ours };
  }
}

export async function* jobs(stage, interfaces) {
  const { dir, talk, cli } = stage;
  const LINES = 100_000;
  yield {
    work: "Start a job",
    against: "nohup",
    pace: "slow",
    peer: overSsh(stage, "{ nohup true > job.log 2>&1 & echo $!; }", (printed) => match(printed, /^\d+$/m)),
    ours: calling("Exec", { command: "true", detach: true, yieldTimeMs: 0 }, ({ data }) => ok(data.jobId)),
  };
  const short = { command: "echo done", detach: true, yieldTimeMs: 10_000 };
  yield {
    work: "A short job, to its end",
    against: "nohup, wait",
    pace: "slow",
    peer: overSsh(stage, "nohup echo done > job.log 2>&1; cat job.log", (printed) =>
      equal(printed, "done\n"),
    ),
    ours: calling("Exec", short, ended("done")),
  };

  writeLog(join(dir, "long.log"), LINES);
  // An API key reaches only the jobs that it started.
  const long = { ...short, command: "cat long.log" };
  const { jobId } = interfaces.http
    ? (await interfaces.http.call("Exec", long)).data
    : await dataOf(talk, "Exec", long);
  yield {
    work: "The end of a job's 8 MB",
    against: "tail",
    peer: overSsh(stage, "tail -c 30000 long.log", (printed) => ok(printed.endsWith(`${logLine(LINES)}\n`))),
    ours: calling(JOBS, { action: "logs", jobId }, ended(logLine(LINES))),
  };
  const check = allOf(stage, "long.log");
  yield {
    work: "All of that output",
    against: "cat",
    peer: overSsh(stage, "cat long.log", check),
    ours: (_, name) => name === "cli" && { run: () => cli("jobs", "logs", "box", jobId), check },
  };
}
