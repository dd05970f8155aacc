// What a resident process must not change about a command. The other tests of these commands run through one too.
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { isRunning, writtenPids } from "../../rig/commands.ts";
import { FaultyProxy } from "../../rig/faulty-proxy.ts";
import { CLI } from "../../rig/machine.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const TRUE = ["exec", "box", "--", "true"];

const pidsOf = (agent) => agent.residents().map(({ pid }) => pid);
const rosterOf = (agent) => fs.readdirSync(join(agent.home, "agent", "residents"));
const ends = (pid: number) => expect.poll(() => isRunning(pid)).toBe(false);

/** Runs a command, and gives the resident that was used last. */
async function warm(agent, options = {}) {
  expect(await agent.run(TRUE, options)).toEqual({ status: 0, stdout: "", stderr: "" });
  const idle = agent.residents().filter(({ busy }) => !busy);
  return idle.sort((a, b) => b.idleSince.localeCompare(a.idleSince))[0].pid as number;
}

/** Starts a command that runs until it is ended. */
async function startSleeper(agent, flags: string[] = []) {
  const dir = scratch();
  const client = agent.start(["exec", ...flags, "box", "--", `echo $$ >> ${dir}/pids; exec sleep 90`]);
  const [remote] = await writtenPids(dir, 1);
  const busy = () => agent.residents().filter((resident) => resident.busy);
  // One that was slow to answer was passed over, and stays claimed for a moment.
  await expect.poll(busy).toHaveLength(1);
  return { client, dir, remote, resident: busy()[0].pid };
}

/** Rejects unless the line succeeds. */
const inShell = (agent, line: string) =>
  promisify(execFile)("bash", ["-c", `tool-host() { "$0" "$CLI" "$@"; }; ${line}`, process.execPath], {
    env: { ...agent.env, CLI },
    cwd: agent.root,
  });

describe.skipIf(process.platform === "win32")("with one pair", () => {
  const { defer, cleanUp } = sharedByFile();
  const proxy = new FaultyProxy();
  let agent, rig;
  beforeAll(async () => {
    rig = await pair({
      mode: "full",
      defer,
      files: { "a.txt": "a" },
      via: (port) => proxy.open(port, defer),
    });
    ({ agent } = rig);
  });
  afterAll(cleanUp);

  test("commands share a resident and its link, and leave no lease", async () => {
    const [resident, dials] = [await warm(agent), proxy.live.length];
    await agent.ok("call", "ReadFile", '{"path": "a.txt"}', "--on", "box");
    await agent.ok("pull", "box:a.txt", "b.txt");
    await agent.ok("push", "b.txt", "box:c.txt");
    await agent.ok("jobs", "list", "box/app");
    expect(JSON.parse((await agent.run(["exec", "--json", "box", "--", "false"])).stdout)).toMatchObject({
      results: [{ data: { exitCode: 1 } }],
    });
    expect((await agent.run(["exec", "box", "--", "cat c.txt; exit 3"])).status).toBe(3);
    expect([await warm(agent), proxy.live.length]).toEqual([resident, dials]);
    expect(await agent.json("resident", "list")).toMatchObject({
      residents: [{ pid: resident, busy: false }],
    });
    expect(fs.statSync(join(agent.home, "agent", "residents")).mode & 0o777).toBe(0o700);
    const events = (await rig.host.json("audit")).entries.map(({ code }) => code);
    const count = (name: string) => events.filter((event) => event === name).length;
    expect([count("connected"), count("disconnected")]).toEqual([8, 8]);
  });

  test("each client has its own variables, folder and umask, and a new hook holds at once", async () => {
    const [resident, dir] = [await warm(agent), scratch()];
    await rig.inviter.state.config.set("hook.before.note", `echo "[$SECRET]" >> ${dir}/seen`);
    afterTest(() => rig.inviter.state.config.unset("hook.before.note"));
    await agent.run(["pull", "box:a.txt", "here.txt"], { cwd: dir, env: { SECRET: "one" } });
    expect(await warm(agent)).toBe(resident);
    expect(["seen", "here.txt"].map((name) => fs.readFileSync(join(dir, name), "utf8"))).toEqual([
      "[one]\n[]\n",
      "a",
    ]);
    await inShell(agent, "umask 077; tool-host pull box:a.txt new/deep/a.txt");
    expect(fs.statSync(join(agent.root, "new")).mode & 0o777).toBe(0o700);
  });

  test.runIf(process.platform === "linux")("it holds nothing of the client that started it", async () => {
    await agent.ok("resident", "stop");
    await inShell(agent, "SECRET=hunter2 NODE_AUTH_TOKEN=hunter2 tool-host exec box -- true 200> held.lock");
    const proc = `/proc/${pidsOf(agent)[0]}`;
    const open = fs.readdirSync(`${proc}/fd`).map((fd) => fs.readlinkSync(`${proc}/fd/${fd}`));
    expect(open.filter((path) => path.includes("held.lock"))).toEqual([]);
    expect(["cwd", "fd/0", "fd/1", "fd/2"].map((name) => fs.readlinkSync(`${proc}/${name}`))).toEqual([
      "/",
      ...Array(3).fill("/dev/null"),
    ]);
    expect(fs.readFileSync(`${proc}/environ`, "utf8")).not.toContain("hunter2");
    expect(fs.readFileSync(`${proc}/cmdline`, "utf8")).toMatch(/^tool-host resident\0*$/);
  });

  test("input that a command does not take stays for the next, and a full disk is a failure", async () => {
    const loop = `printf 'a\\nb\\n' | while read word; do tool-host call FindFiles '{"pattern": "*"}' --on box >&2; echo $word; done`;
    expect((await inShell(agent, loop)).stdout).toBe("a\nb\n");
    if (process.platform === "linux")
      await expect(inShell(agent, "tool-host exec box -- echo x > /dev/full")).rejects.toMatchObject({
        code: 255,
        stderr: expect.stringContaining("ENOSPC"),
      });
  });

  test("a resident is listed as busy though its client's claim had lapsed", async () => {
    await agent.ok("resident", "stop");
    const pid = await warm(agent);
    const folder = join(agent.home, "agent", "residents");
    const link = rosterOf(agent).find((name) => name.endsWith(".idle"));
    const socket = connect(fs.readlinkSync(join(folder, link)));
    afterTest(() => socket.destroy());
    await once(socket, "data");
    expect(agent.residents()).toEqual([{ pid, busy: true }]);
    socket.destroy();
    await expect.poll(() => agent.residents()).toMatchObject([{ pid, busy: false }]);
  });

  test("a warning of Node's reaches the client, and ends nothing", async () => {
    await agent.ok("resident", "stop");
    const env = { NODE_TLS_REJECT_UNAUTHORIZED: "0" };
    const { stdout, stderr } = await agent.run(["exec", "box", "--", "echo ran"], { env });
    expect([stdout, stderr]).toEqual(["ran\n", expect.stringMatching(/^Warning: .*NODE_TLS_REJECT/)]);
  });

  test("a killed client takes its command along, and no other's", async () => {
    const killed = await startSleeper(agent);
    const other = agent.start(["exec", "box", "--", "echo up; cat"]);
    await other.says(/up/);
    await killed.client.stop("SIGKILL");
    await Promise.all([killed.remote, killed.resident].map(ends));
    other.child.stdin.end("on");
    expect([await other.exited, other.stdout]).toEqual([0, "up\non"]);
    expect(rosterOf(agent).join()).not.toContain(`-${killed.resident}-`);
  });

  test("when a resident is killed, its client says that the outcome is unknown, and ends the command", async () => {
    const { client, dir, remote, resident } = await startSleeper(agent, ["--json"]);
    process.kill(resident, "SIGKILL");
    expect(await client.exited).toBe(255);
    expect(JSON.parse(client.stdout)).toMatchObject({ ok: false, error: { code: "RemoteOutcomeUnknown" } });
    expect([isRunning(remote), await writtenPids(dir, 1)]).toEqual([false, [remote]]);
    expect(rosterOf(agent).join()).not.toContain(`-${resident}-`);
  });

  test("Ctrl-C ends a command whose resident hangs, and that resident", async () => {
    const { client, remote, resident } = await startSleeper(agent);
    process.kill(resident, "SIGSTOP");
    client.child.kill("SIGINT");
    expect([await client.exited, client.stderr]).toEqual([
      255,
      expect.stringContaining("RemoteOutcomeUnknown"),
    ]);
    await Promise.all([remote, resident].map(ends));
  });

  test.runIf(process.platform === "linux").for([
    ["a sandbox", 'setpriv --no-new-privs "$0" "$CLI"'],
    ["a preloaded library", "LD_PRELOAD=libm.so.6 tool-host"],
    ["a preloaded module", "NODE_OPTIONS='--require node:os' tool-host"],
    ["authorities by a relative path", "touch ca.pem; NODE_EXTRA_CA_CERTS=ca.pem tool-host"],
    ["a folder that its path does not lead to", "mkdir $'\\xff'; cd $'\\xff'; tool-host"],
  ])("with %s, a command runs in its own process", async ([, start]) => {
    const roster = join(agent.home, "agent", "residents");
    await warm(agent);
    expect((await inShell(agent, `${start} exec box -- ls ${roster}`)).stdout).toMatch(
      /^(.*\.(idle|sock)\n)+$/,
    );
  });

  test("what a resident in another container left is removed once that would have exited", async () => {
    await agent.ok("resident", "stop");
    const { config } = rig.inviter.state;
    afterTest(() => config.unset("residentIdleSeconds"));
    const left = ["idle", "busy"].map((state, at) => `elsewhere-${at + 7}-born.kind.${state}`);
    for (const name of left) fs.symlinkSync("/gone", join(agent.home, "agent", "residents", name));
    await warm(agent);
    await agent.ok("resident", "stop");
    expect(rosterOf(agent).sort()).toEqual(left);
    await config.set("residentIdleSeconds", "0.001");
    await agent.ok(...TRUE);
    await expect.poll(() => rosterOf(agent)).toEqual([]);
  });

  test("a resident that is dead or stopped is passed over, and stop ends it", async () => {
    await agent.ok("resident", "stop");
    const dead = await warm(agent);
    process.kill(dead, "SIGKILL");
    await ends(dead);
    const stopped = await warm(agent);
    expect(rosterOf(agent)).toHaveLength(2);
    process.kill(stopped, "SIGSTOP");
    const fresh = await warm(agent);
    await expect.poll(() => agent.residents().filter(({ busy }) => busy)).toEqual([]);
    const both = pidsOf(agent).sort();
    expect(both).toHaveLength(2);
    process.kill(fresh, "SIGSTOP");
    expect((await agent.json("resident", "stop")).stopped.sort()).toEqual(both);
    await Promise.all(both.map(ends));
    expect(rosterOf(agent)).toEqual([]);
  });

  test("no resident listens in a folder that other users can enter", async () => {
    const [resident, folder] = [await warm(agent), join(agent.home, "agent", "residents")];
    fs.chmodSync(folder, 0o755);
    afterTest(() => fs.chmodSync(folder, 0o700));
    await ends(resident);
    expect(await agent.ok("exec", "box", "--", `ls ${folder} && echo ran`)).toBe("ran\n");
  });

  test("stop lets a command end", async () => {
    const client = agent.start(["exec", "box", "--", "echo up; cat"]);
    await client.says(/up/);
    const { busy } = await agent.json("resident", "stop");
    client.child.stdin.end();
    expect([await client.exited, busy.length]).toEqual([0, 1]);
    await ends(busy[0]);
  });

  test("many first commands at once each run once, and few residents stay", async () => {
    const dir = scratch();
    const line = (at: number) =>
      `echo ${at} >> ${dir}/pids; until [ -e ${dir}/go ]; do sleep 0.1; done; echo ${at}`;
    const runs = [0, 1, 2, 3, 4, 5].map((at) => agent.ok("exec", "box", "--", line(at)));
    await writtenPids(dir, 6);
    fs.writeFileSync(join(dir, "go"), "");
    expect((await Promise.all(runs)).join("")).toBe("0\n1\n2\n3\n4\n5\n");
    await expect.poll(() => pidsOf(agent).length).toBeLessThanOrEqual(4);
    await agent.ok("resident", "stop");
  });

  test("a link that died unnoticed is dialled anew", async () => {
    const resident = await warm(agent);
    proxy.live.at(-1).swallow();
    expect(await warm(agent)).toBe(resident);
  });

  test("Ctrl-Z suspends a command, and fg goes on with it", async () => {
    const terminal = atTerminal(
      agent,
      `set -m; "$0" "$CLI" exec box -- 'echo up; head -1'; echo "is $?"; fg; echo "end $?"`,
    );
    await terminal.after("up", "\x1a");
    await terminal.after("is 148");
    await terminal.after("head -1", "word\r");
    await terminal.after("word\r\nword\r\nend 0");
  });

  test("a client of another build, or with another proxy, gets another resident", async () => {
    const usual = await warm(agent);
    expect(await warm(agent, { env: { HTTPS_PROXY: "http://127.0.0.1:9" } })).not.toBe(usual);
    const copy = scratch({ "package.json": '{ "type": "module" }' });
    fs.cpSync(dirname(CLI), join(copy, "dist"), {
      recursive: true,
      filter: (path) => !path.endsWith("bytecode"),
    });
    fs.symlinkSync(join(dirname(CLI), "../node_modules"), join(copy, "node_modules"));
    agent.account = { node: process.execPath, cli: join(copy, "dist/cli.js") };
    const copied = await warm(agent).finally(() => (agent.account = undefined));
    expect(copied).not.toBe(usual);
    fs.appendFileSync(join(copy, "dist/cli.js"), "\n");
    await ends(copied);
    expect(await warm(agent)).toBe(usual);
  });

  test("it exits when it has been idle, and with 0 none is started", async () => {
    const { config } = rig.inviter.state;
    afterTest(() => config.unset("residentIdleSeconds"));
    const resident = await warm(agent);
    await config.set("residentIdleSeconds", "0.1");
    await ends(resident);
    await config.set("residentIdleSeconds", "0");
    await expect.poll(() => rosterOf(agent)).toEqual([]);
    const client = agent.start(["exec", "box", "--", "echo up; cat"]);
    await client.says(/up/);
    expect(spawnSync("pgrep", ["-P", String(client.child.pid)]).status).toBe(1);
    client.child.stdin.end();
    expect([await client.exited, rosterOf(agent)]).toEqual([0, []]);
  });

  test("under a long path it is found too, and exits when its folder goes", async () => {
    const link = join(scratch(), "long".repeat(30));
    fs.symlinkSync(agent.home, link);
    const options = { env: { TOOL_HOST_HOME: link } };
    const resident = await warm(agent, options);
    expect(await warm(agent, options)).toBe(resident);
    const folder = join(agent.home, "agent", "residents");
    const address = fs.readlinkSync(join(folder, rosterOf(agent)[0]));
    expect(address).not.toContain("long");
    fs.rmSync(folder, { recursive: true });
    await ends(resident);
    expect(fs.existsSync(address)).toBe(false);
  });

  test("a revocation holds for the next command", async () => {
    await warm(agent);
    await agent.ok("revoke", "box");
    expect(await agent.run(TRUE)).toMatchObject({
      status: 255,
      stderr: expect.stringMatching(/HostNotRegistered/),
    });
  });
});
