import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endJobs, removeWorkspace } from "@tool-host/host";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isRunning, TO_THE_END, writtenPids } from "../../rig/commands.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { onBothTargets } from "../../rig/targets.ts";

const WAYS = [
  { on: "a pipe", how: {} },
  { on: "a PTY", how: { interactive: true } },
  { on: "a job", how: { detach: true } },
  { on: "sh", how: { shell: "sh" } },
];
const absent = () => `absent-${randomUUID()}`;

onBothTargets((open) => {
  test.for(WAYS)("returns and backspaces hide no data, and progress collapses, on $on", async ({ how }) => {
    const { call } = await open({ files: { crlf: "ann,30\r\nbob,41%\r\n", cr: "one\rtwo\rsix\r" } });
    const command = String.raw`awk -F, '{print $2 " <- " $1}' crlf; cat cr; printf '\nab\b\bcd\n1%%\r50%%\r100%%\n'`;
    const { data } = await call("Exec", { command, ...how, ...TO_THE_END });
    expect(data.output).toBe("30\n <- ann\n41%\n <- bob\none\ntwo\nsix\nab␈␈cd\n100%\n");
  });

  test.for(WAYS.filter(({ how }) => !how.interactive))(
    "a redraw far up hits its own line, on $on",
    async ({ how }) => {
      const between = `${"#".repeat(600)}\n${"-\n".repeat(150)}`;
      const { call } = await open({ files: { drawn: `a 1\n${between}\x1b[152Aa 2\x1b[152Eend\n` } });
      const { data } = await call("Exec", { command: "cat drawn", ...how, ...TO_THE_END });
      expect(data.output).toBe(`a 2\n${between}end\n`);
    },
  );

  test.for(WAYS)("a real-time signal is told, on $on", async ({ how }) => {
    const { call } = await open();
    const ending = async (command) => {
      const { data } = await call("Exec", { command, ...how, ...TO_THE_END });
      return [data.exitCode, data.signal];
    };
    expect(await ending("kill -RTMIN $$")).toEqual([162, "SIGRTMIN"]);
    expect(await ending("sleep 0.2 & kill -64 $$")).toEqual([192, "SIGRTMAX"]);
    expect(await ending("cd . && exec sh -c 'kill -37 $$'")).toEqual([165, "SIGRTMIN+3"]);
    expect(await ending("true; exit 162")).toEqual([162, undefined]);
    if (how.shell) return; // Only bash becomes the one program of its line.
    expect(await ending("sh -c 'kill -35 $$'")).toEqual([163, "SIGRTMIN+1"]);
    expect(await ending("sh -c 'kill -TERM $$'")).toEqual([143, "SIGTERM"]);
  });

  test.for(WAYS.slice(0, 3))(
    "the signal that ends a line's last program is told, on $on",
    async ({ how }) => {
      const { call } = await open({ files: { crash: "kill -TERM $$" } });
      for (const command of [
        "cd . && sh crash",
        "A='b; c' sh crash",
        'ls | true\nfalse || sh crash "$HOME"\n',
      ]) {
        const { data } = await call("Exec", { command, ...how, ...TO_THE_END });
        expect(data, command).toMatchObject({ exitCode: 143, signal: "SIGTERM", output: "" });
      }
    },
  );

  test("the end of a line runs as bash alone would run it", async () => {
    const { call, dir } = await open({ files: { cleanup: "trap 'echo bye' EXIT" } });
    const lines = [
      ". ./cleanup; ls -d .",
      "ls() { echo mine; }; ls",
      "true a && expr $_",
      'false; expr "$?"',
      "false && ls",
      "set -e; cd . && echo builtin",
      "true; absent",
      "for a in 1; do ls -d .; done",
      "echo a # b; ls",
      "echo a\\; ls 'b; ls' $'\\'; ls \\''",
      "cat <<E\na; ls\nE",
      "echo ${a:-b; ls }",
      "echo a \\",
      "[[ a && ls ]]",
      "true; A=1 printenv A",
      "shopt -s expand_aliases; alias ls='echo mine'\nls",
    ];
    for (const command of lines) {
      const { status, stdout } = spawnSync("bash", ["--norc", "-c", command], { cwd: dir, encoding: "utf8" });
      const { data } = await call("Exec", { command, ...TO_THE_END });
      expect([data.exitCode, data.output.replace(/.*not found\n/, "")], command).toEqual([status, stdout]);
    }
  });

  test.for(WAYS)("pgrep and pkill do not find their own shell, on $on", async ({ how }, context) => {
    needs(context, "pgrep");
    const { call } = await open();
    const command = `pgrep -f ${absent()} || echo none; env | grep -c absent`;
    expect((await call("Exec", { command, ...how, ...TO_THE_END })).data.output).toBe("none\n0\n");
  });

  test("clearing a terminal hides nothing that was not read", async () => {
    const { call } = await open();
    const command = String.raw`printf 'error\n\033[H\033[2J\033[3Jagain\n\033cdone\n'`;
    const { data } = await call("Exec", { command, interactive: true, ...TO_THE_END });
    expect(data.output).toBe("error\nagain\ndone\n");
  });

  test("a line that a terminal would cut is refused, and the longest that fits arrives whole", async () => {
    const { call } = await open();
    const { sessionId } = (await call("Exec", { command: "wc -c", interactive: true, yieldTimeMs: 0 })).data;
    const type = (input, more = {}) => call("WriteStdin", { sessionId, input, yieldTimeMs: 0, ...more });
    const most = process.platform === "linux" ? 4_095 : 1_023;
    await type("x".repeat(most));
    expect((await type("x\n")).error?.code).toBe("LimitExceeded");
    expect((await type("\n", { closeStdin: true, ...TO_THE_END })).data.output).toContain(`${most + 1}\n`);
  });

  test("a line means what it meant as the shell's argument", async () => {
    const { call } = await open();
    const run = async (command) => (await call("Exec", { command, ...TO_THE_END })).data;
    expect((await run("echo $# $LINENO\ncat <<'E'\n$a é\nE\nset -e; false; echo no")).output).toBe(
      "0 1\n$a é\n",
    );
    expect(await run("-x;")).toMatchObject({ exitCode: 127 });
    expect(await run("echo (")).toMatchObject({ exitCode: 2 });
    expect(await run("kill -TERM -- -$$")).toMatchObject({ signal: "SIGTERM" });
    for (const short of [1, 64])
      expect((await run("echo a; #".padEnd(128 * 1024 - short, "x"))).output).toBe("a\n");
  });

  test("a command in the background can open /dev/stdin, also once its input has ended", async () => {
    const { call } = await open();
    const command = "cat /dev/stdin > /dev/stdout; cat /dev/stdin; echo end > /dev/stderr";
    const { sessionId } = (await call("Exec", { command, runInBackground: true, yieldTimeMs: 0 })).data;
    const { data } = await call("WriteStdin", { sessionId, input: "a\n", closeStdin: true, ...TO_THE_END });
    expect(data).toMatchObject({ exitCode: 0, output: "a\nend\n" });
  });

  test.for(["nohup", "setsid"])(
    "a model is told that what %s left ends with the lease",
    async (word, context) => {
      needs(context, word);
      const { call } = await open();
      const left = await call("Exec", { command: `${word} sleep 90 >/dev/null 2>&1 &` });
      expect(left).toMatchObject({
        text: expect.stringMatching(/disconnect.*detach/),
        data: { leftRunning: true },
      });
      expect((await call("Exec", { command: "ls | cat" })).text).toBe("[Exit code 0.]");
    },
  );
});

describe.for(["full", "sandbox"])("typed commands in %s mode", (mode) => {
  const { defer, cleanUp } = sharedByFile();
  let rig;
  beforeAll(async () => void (rig = await pair({ mode, defer })));
  afterAll(cleanUp);
  const exec = (context, words, input?) => {
    if (mode === "sandbox") needs(context, "bwrap");
    return rig.agent.run(["exec", "box", ...words], { input });
  };

  test("exec gives a real-time signal's status", async (context) => {
    expect((await exec(context, ["--", "kill -RTMIN $$"])).status).toBe(162);
    expect((await exec(context, ["--", "bash", "-c", "kill -RTMIN $$"])).status).toBe(162);
    const { text } = await rig.agent.json("call", "Exec", '{"command": "kill -RTMIN $$"}', "--on", "box");
    expect(text).toMatch(/162 .*SIGRTMIN/);
  });

  test("pgrep finds no shell, no sandbox and no tool-host", async (context) => {
    needs(context, "pgrep");
    for (const words of [
      [`pgrep -f ${absent()}`],
      [`pgrep -f ${absent()} || exit 1`],
      ["pgrep", "-f", absent()],
    ])
      expect(await exec(context, ["--", ...words])).toMatchObject({ status: 1, stdout: "" });
  });

  test("exec's command can open its three streams by name", async (context) => {
    const line = "cat /dev/stdin > /dev/stdout; cat /dev/stdin; echo b > /dev/stderr";
    expect(await exec(context, ["--", line], "a\n")).toEqual({ status: 0, stdout: "a\n", stderr: "b\n" });
  });

  test("exec and call say that they end what is left, and name --detach", async (context) => {
    const command = "nohup sleep 90 >/dev/null 2>&1 &";
    const told = { status: 0, stderr: expect.stringMatching(/--detach/) };
    expect(await exec(context, ["--", command])).toMatchObject(told);
    expect(await exec(context, ["--json", "--", command])).toMatchObject(told);
    expect(await rig.agent.run(["exec", "--all", "--yes", "--", command])).toMatchObject(told);
    expect(await rig.agent.run(["call", "Exec", JSON.stringify({ command }), "--on", "box"])).toMatchObject(
      told,
    );
    expect(await exec(context, ["--", "sleep 0.01 & wait"])).toEqual({ status: 0, stdout: "", stderr: "" });
  });
});

test("exec --detach says that it leaves piped input unread", async () => {
  const { agent } = await pair({ mode: "full" });
  for (const flags of [[], ["--json"]]) {
    const { stderr } = await agent.run(["exec", "box", "--detach", ...flags, "--", "cat"], { input: "a\n" });
    expect(stderr).toContain("not passed on");
  }
});

test.for([
  ["cannot be read", () => "{"],
  [
    "says that it has ended",
    (job) => JSON.stringify({ ...job, ending: { status: "lost", endedAt: job.startedAt } }),
  ],
])("a job whose record %s ends when its folder is no longer shared", async ([, damage]) => {
  const { agent, dir, state, serving } = await pair({ mode: "full" });
  const jobId = (await agent.ok("exec", "box", "--detach", "--", "echo $$ >> pids; exec sleep 90")).trim();
  const pids = await writtenPids(dir, 1);
  await serving.stop();
  const record = join((await state.jobs.find(jobId)).folder, "job.json");
  writeFileSync(record, damage(JSON.parse(readFileSync(record, "utf8"))));
  await removeWorkspace(state, undefined, "app");
  const left = pids.filter(isRunning);
  await endJobs(state, () => true, "owner");
  expect(left).toEqual([]);
});
