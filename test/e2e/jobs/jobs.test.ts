import { execFile } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { choosePairing, endJobs, readAudit, revokePairing, setMode, setRule } from "@tool-host/host";
import { JobStore } from "@tool-host/system";
import { afterAll, beforeAll, expect, test } from "vitest";
import { isRunning } from "../../rig/commands.ts";
import { CLI } from "../../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { blockOf } from "../../rig/recipe.ts";
import { scratch } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const { defer, cleanUp } = sharedByFile();
let rig, serving, talk;

beforeAll(async () => {
  rig = await pair({ mode: "full", defer, files: { "train.sh": 'echo "epochs: $2"; exit 3' } });
  chmodSync(join(rig.dir, "train.sh"), 0o755);
  defer(() => endJobs(rig.state, () => true, "owner"));
  [serving, talk] = [rig.serving, await rig.connect()];
});
afterAll(cleanUp);

const jobs = (action, more = {}, by = talk) => by.call("RemoteToolHost.Jobs", { action, ...more });
const detach = (command, more = {}, by = talk) =>
  by.call("Exec", { command, detach: true, yieldTimeMs: 0, ...more });
const holderOf = ({ scopeFolder }) => Number(basename(scopeFolder).split("-")[1]);
const UNTIL_IT_ENDS = { yieldTimeMs: 60_000 };

/** A job that runs until it is ended, and the id of a process that it put in the background. */
async function sleeper(by = talk) {
  const { jobId } = (await detach("sleep 600 & echo $!", {}, by)).data;
  const printed = async () => (await jobs("logs", { jobId }, by)).data.output;
  await expect.poll(printed).toMatch(/\d\n/);
  return { jobId, pid: Number(await printed()) };
}

test("a job runs through the agent's exit and a kill -9 of the host, and a new agent reads all of it", async () => {
  const script = "seq 50000; until [ -e go ]; do sleep 0.02; done; printf '\\377end' >&2; exit 7";
  const jobId = (await rig.agent.ok("exec", "box", "--detach", "--", "bash", "-c", script)).trim();
  await serving.stop("SIGKILL");
  serving = await rig.host.serve();
  expect(await rig.state.jobs.find(jobId)).not.toHaveProperty("ending");
  await serving.stop();
  writeFileSync(join(rig.dir, "go"), "");
  await expect.poll(async () => (await rig.state.jobs.find(jobId)).ending?.exitCode).toBe(7);
  serving = await rig.host.serve();

  talk = (await rig.library()).conversation();
  const connect = async () => (await talk.call("RemoteToolHost.Connect", { hostId: "box" })).text;
  expect(await connect()).toMatch(new RegExp(`ended meanwhile.*\n  ${jobId} in app, exit code 7`));
  const read = await rig.agent.run(["jobs", "logs", "box", jobId, "--follow"]);
  const numbers = Array.from({ length: 50_000 }, (_, at) => `${at + 1}\n`).join("");
  expect([read.status, read.stdout === `${numbers}\uFFFDend`]).toEqual([7, true]);
  expect(await connect()).not.toContain(jobId);

  const entries = (await readAudit(rig.state.audit)).filter((entry) => entry.jobId === jobId);
  expect(entries).toContainEqual(expect.objectContaining({ event: "call", tool: "Exec", detached: true }));
  expect(entries.filter(({ event }) => event === "job")).toMatchObject([{ exitCode: 7 }]);
});

test("the recipe in commands.md works", async () => {
  const recipe = blockOf("commands.md#leave-a-job-running", "sh").replace("workstation", "box");
  const script = `tool-host() { "${process.execPath}" "${CLI}" "$@"; }\n${recipe}echo "status $?"`;
  const { stdout } = await promisify(execFile)("bash", ["--norc", "-c", script], { env: rig.agent.env });
  expect(stdout).toMatch(/^j-\w+ +box\/app .* \.\/train\.sh --epochs 3\nepochs: 3\nstatus 3\n$/m);
});

test("the agent, the owner and a time limit each end the whole job", async () => {
  const [first, second, limited] = await Promise.all([
    sleeper(),
    sleeper(),
    detach("sleep 600", { timeoutMs: 1, ...UNTIL_IT_ENDS }),
  ]);
  expect([limited.data.status, isRunning(first.pid), isRunning(second.pid)]).toEqual([
    "timedOut",
    true,
    true,
  ]);
  expect((await jobs("kill", { jobId: first.jobId })).data).toMatchObject({ reason: "the agent ended it" });
  expect([isRunning(first.pid), isRunning(second.pid)]).toEqual([false, true]);
  const calls = (await readAudit(rig.state.audit)).filter((each) => each.event === "call" && each.kill);
  expect(calls.map(({ jobId }) => jobId)).toEqual([first.jobId]);
  expect(await rig.host.json("jobs", "kill", second.jobId)).toMatchObject({ status: "killed" });
  expect(isRunning(second.pid)).toBe(false);
});

test("a job goes on when its agent closes while the call still waits for it", async () => {
  const leaving = await rig.connect();
  const command = "touch begun; until [ -e end ]; do sleep 0.02; done";
  const calling = detach(command, UNTIL_IT_ENDS, leaving);
  await expect.poll(() => existsSync(join(rig.dir, "begun"))).toBe(true);
  const [{ jobId }] = (await jobs("list")).data.jobs.filter((job) => job.command === command);
  await Promise.all([leaving.agent.close(), calling]);
  writeFileSync(join(rig.dir, "end"), "");
  expect((await jobs("logs", { jobId, ...UNTIL_IT_ENDS })).data).toMatchObject({ exitCode: 0 });
});

test("a job's output cannot steer the owner's terminal", async () => {
  const { jobId } = (await detach("printf '\\033]0;title\\a\\r\\n'", UNTIL_IT_ENDS)).data;
  const terminal = atTerminal(rig.host, `tool-host jobs logs ${jobId}`);
  await terminal.after("exit code 0");
  expect(terminal.shown()).toContain("\\u001b]0;title\\u0007\r\n");
});

test("a flag after the command is never taken for one of exec's own", async () => {
  const slips = [["--detach"], ["--", "more"]].map((rest) =>
    rig.agent.run(["exec", "box", "touch", "slipped", ...rest]),
  );
  for (const result of await Promise.all(slips))
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("put -- before") });
  expect(existsSync(join(rig.dir, "slipped"))).toBe(false);
});

test("input that a job cannot get is not dropped in silence", async () => {
  const piped = ["box", "box,box/app"].map((at) =>
    rig.agent.run(["exec", at, "--detach", "--", "true"], { input: "data" }),
  );
  for (const result of await Promise.all(piped))
    expect(result).toMatchObject({ status: 0, stderr: expect.stringContaining("A job gets no input") });
});

test("plan mode lists jobs and reads their logs, and kills none", async () => {
  const planning = await rig.connect({}, { plan: true });
  const [{ jobId }] = (await jobs("list")).data.jobs;
  const results = ["list", "logs", "kill"].map((action) => jobs(action, { jobId }, planning));
  expect((await Promise.all(results)).map(codeOf)).toEqual(["ok", "ok", "PlanMode"]);
  expect(planning.tools().map(({ name }) => name)).toContain("RemoteToolHost.Jobs");
});

test("a supervisor sets a damaged record aside and writes it anew, so the job can still be ended", async () => {
  const { jobId, pid } = await sleeper();
  const { folder } = await rig.state.jobs.find(jobId);
  writeFileSync(join(folder, "job.json"), "{");
  await endJobs(rig.state, ({ id }) => id === jobId, "owner");
  expect([isRunning(pid), readFileSync(join(folder, "job.json.damaged"), "utf8")]).toEqual([false, "{"]);
  const { stdout } = await rig.host.run(["audit"], { env: { TZ: "Asia/Shanghai" } });
  const endedAt = new Date((await rig.state.jobs.find(jobId)).ending.endedAt);
  expect(stdout).toContain(
    `job ended at ${endedAt.toLocaleString("sv", { timeZone: "Asia/Shanghai" })}: killed`,
  );
});

test("exec on one place exits with the command's status with --json too", async () => {
  const results = ["box", "box/nowhere"].map((at) => rig.agent.run(["exec", at, "--json", "--", "exit 7"]));
  expect((await Promise.all(results)).map(({ status }) => status)).toEqual([7, 255]);
});

test("bad input starts nothing, and output is bounded", async () => {
  const before = rig.state.jobs.stored().length;
  const refused = await Promise.all([
    detach("true", { interactive: true }),
    detach("true", { workingDir: "nowhere" }),
    jobs("kill"),
    jobs("logs", { jobId: "../audit.jsonl" }),
  ]);
  expect(refused.map(codeOf)).toEqual(["InvalidInput", "FileNotFound", "InvalidInput", "JobNotFound"]);
  expect(rig.state.jobs.stored()).toHaveLength(before);

  await rig.state.config.set("maxJobOutputBytes", "8000");
  const { data } = await detach("seq 100000", { ...UNTIL_IT_ENDS, maxOutputChars: 7 });
  expect(data).toMatchObject({ exitCode: 0, output: "100000\n", totalBytes: 588_895 });
  expect((await jobs("logs", { jobId: data.jobId, offset: 1000 })).text).toContain(
    "581000 bytes before this",
  );
});

test("a job whose supervisor died is lost, and a process that has taken over its id is left alone", async () => {
  const { jobId, pid } = await sleeper();
  const { scopeFolder } = await rig.state.jobs.find(jobId);
  // As if the job had once had the id that the hub has now.
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
  writeFileSync(join(scopeFolder, "processes"), `${boot} ${rig.hub.pid} 1 2\n`, { flag: "a" });
  process.kill(holderOf({ scopeFolder }), "SIGKILL");
  await expect
    .poll(async () => (await jobs("logs", { jobId })).data)
    .toMatchObject({ status: "lost", output: `${pid}\n` });
  expect([isRunning(pid), isRunning(rig.hub.pid)]).toEqual([false, true]);
});

test("only the last endings are kept", () => {
  const [model] = rig.state.jobs.stored();
  const ids = Array.from({ length: 34 }, (_, at) => `j-000000${10 + at}`);
  const record = (at) => ({
    ...model,
    version: 1,
    holder: "another",
    ending: { status: "lost", endedAt: new Date(at).toISOString() },
  });
  const side = scratch(
    Object.fromEntries(ids.map((id, at) => [`jobs/${id}/job.json`, JSON.stringify(record(at))])),
  );
  new JobStore(side, side, () => {}).prune();
  expect(readdirSync(join(side, "jobs")).sort()).toEqual(ids.slice(2));
});

test("detaching asks whatever the rules allow, and read-only mode only reads", async () => {
  await setMode(rig.state, undefined, "workspace");
  await setRule(rig.state, { kind: "tool", match: "Exec", decision: "allow" });
  const [declined, asked] = await Promise.all([detach("touch declined"), rig.answer(false)]);
  expect([codeOf(declined), existsSync(join(rig.dir, "declined"))]).toEqual(["ApprovalDeclined", false]);
  expect(asked).toMatchObject({
    summary: "Run as a job that outlives this visit: touch declined",
    grounds: [{ effect: "detach", code: "outlives" }],
  });
  await setMode(rig.state, undefined, "read-only");
  const [{ jobId }] = (await jobs("list")).data.jobs;
  const results = await Promise.all([jobs("logs", { jobId }), jobs("kill", { jobId }), detach("true")]);
  expect(results.map(codeOf)).toEqual(["ok", "PolicyDenied", "PolicyDenied"]);
  await setMode(rig.state, undefined, "full");
});

test("in sandbox mode a job is confined, guarded, and outlives an approved write", async (context) => {
  needs(context, "bwrap");
  await setMode(rig.state, undefined, "sandbox");
  writeFileSync(join(rig.dir, ".env"), "TOKEN=secret\n");
  const command = "cat .env; echo {} > .mcp.json; echo ready; sleep 600";
  const [started] = await Promise.all([detach(command), rig.answer(true)]);
  const { jobId } = started.data;
  const read = async () => (await jobs("logs", { jobId })).data;
  await expect.poll(read).toMatchObject({ confined: true, output: expect.stringMatching(/ready/) });
  expect((await read()).output).not.toContain("secret");

  await Promise.all([talk.call("WriteFile", { path: ".bashrc", content: "approved" }), rig.answer(true)]);
  expect(await read()).toMatchObject({ status: "running" });
  await jobs("kill", { jobId });
  expect(await read()).toMatchObject({
    status: "killed",
    notes: [expect.stringMatching(/^\.mcp\.json is protected.* set aside/)],
  });
  expect([".mcp.json", ".bashrc"].map((name) => existsSync(join(rig.dir, name)))).toEqual([false, true]);
  await setMode(rig.state, undefined, "full");
});

test("a pairing sees only its own jobs, and revoking it ends only those, also with the host stopped", async () => {
  const other = await pair({ host: rig.host, mode: "full" });
  await serving.says(/Online for/, 2);
  const stranger = await other.connect();
  const [ours, theirs, unkept] = await Promise.all([sleeper(), sleeper(stranger), sleeper()]);
  expect((await jobs("list", {}, stranger)).data.jobs).toMatchObject([{ jobId: theirs.jobId }]);
  for (const action of ["list", "logs", "kill"])
    expect(codeOf(await jobs(action, { jobId: ours.jobId }, stranger))).toBe("JobNotFound");

  await other.inviter.directory.revoke(await other.inviter.directory.find("box"));
  await expect.poll(() => isRunning(theirs.pid)).toBe(false);
  await expect.poll(() => rig.state.pairings.read().pairings).toHaveLength(1);
  await serving.stop();
  expect(isRunning(ours.pid)).toBe(true);
  // Both records are damaged, and one has no supervisor left to write it anew.
  const damaged = await Promise.all([unkept, ours].map(({ jobId }) => rig.state.jobs.find(jobId)));
  process.kill(holderOf(damaged[0]), "SIGKILL");
  await expect.poll(() => isRunning(holderOf(damaged[0]))).toBe(false);
  for (const { folder } of damaged) writeFileSync(join(folder, "job.json"), "");
  await revokePairing(rig.state, choosePairing(rig.state.pairings.read().pairings, undefined));
  expect([isRunning(ours.pid), isRunning(unkept.pid)]).toEqual([false, false]);
  expect(readdirSync(join(rig.host.home, "host/jobs"))).toEqual([unkept.jobId]);
});
