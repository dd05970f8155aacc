// Workspaces in unusual places and shapes, and what the commands that start in one view do and do not share.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { readUntil, TO_THE_END } from "../../rig/commands.ts";
import { guarded } from "../../rig/guarded.ts";
import { Machine } from "../../rig/machine.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { pair } from "../../rig/pair.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { afterTest, writeFiles } from "../../rig/scratch.ts";

beforeEach((context) => {
  if (process.platform !== "linux") lacks(context, "Linux");
  needs(context, "bwrap");
});

const runner =
  (call) =>
  async (command, more = {}) => {
    const outcome = await call("Exec", { command, ...TO_THE_END, ...more });
    return outcome.text ?? outcome.error.message;
  };

/** A command that runs each line that it is sent. */
async function lasting(call) {
  const command = `echo up; while read -r line; do eval "$line" 2>&1; echo "<$?>"; done`;
  const started = await call("Exec", { command, runInBackground: true, yieldTimeMs: 0 });
  await readUntil(call, started, /up/);
  const { sessionId } = started.data;
  return async (line) =>
    readUntil(call, await call("WriteStdin", { sessionId, input: `${line}\n`, yieldTimeMs: 0 }), /<\d+>/);
}

async function served(host: Machine, dir: string) {
  const handOver = asOrdinaryUser(host, [dir]);
  const rig = await pair({ host, dir, mode: "sandbox" });
  handOver();
  await host.serve();
  const talk = await rig.connect();
  const call = (...asked) => talk.call(...asked);
  const { id } = host.account;
  const owner = (line) => execFileSync("sh", ["-ec", line], { cwd: dir, uid: id, gid: id });
  return { call, owner, run: runner(call) };
}

test("a command leaves nothing in /dev for the next, and has no descriptor but its three", async () => {
  const run = runner(guarded({ ".env": "", ".mcp.json": "" }, { mode: "sandbox" }).call);
  expect(await run("echo mine > /dev/shm/a; cat /dev/shm/a; rm /dev/stdin")).toContain("mine\n");
  for (const interactive of [false, true])
    expect(await run("ls -A /dev/shm; ls -d /dev/stdin; ls -m /proc/$$/fd; :", { interactive })).toMatch(
      /^\/dev\/stdin\s+0, 1, 2\s+\[Exit code 0/,
    );
});

test("a workspace in /dev/shm works, also on a terminal", async () => {
  const dir = mkdtempSync("/dev/shm/tool-host ");
  afterTest(() => rmSync(dir, { recursive: true }));
  writeFiles(dir, { ".env": "TOKEN=1", ".mcp.json": "{}" });
  const { run } = await served(new Machine(), dir);
  for (const interactive of [false, true])
    expect(await run("echo made > a && cat a .env; echo > .mcp.json", { interactive })).toMatch(
      /^made\s.*Permission denied\s.*Read-only/s,
    );
});

test("in a workspace that holds the state folder, a replaced folder costs a few mounts", async () => {
  const host = new Machine();
  writeFiles(host.root, { "the app/.env": "TOKEN=1" });
  const { call, owner, run } = await served(host, host.root);
  const job = await lasting(call);
  const mounts = async () => parseInt(await job("wc -l < /proc/self/mountinfo"));
  const before = await mounts();
  for (let round = 0; round < 3; round++) {
    owner("mkdir new; echo TOKEN=2 > new/.env; mv 'the app' old; mv new 'the app'; rm -r old");
    await run("true");
  }
  expect(await job("cat 'the app/.env'")).toContain("Permission denied");
  expect(await mounts()).toBeLessThan(before + 10);
});

test("hundreds of files are protected, and the workspace gains no entry", async () => {
  const names = Array.from({ length: 200 }, (_, n) => [`p ${n}/.env`, `p ${n}/.mcp.json`]).flat();
  const { call, root } = guarded(Object.fromEntries(names.map((name) => [name, "1"])), { mode: "sandbox" });
  const attempts = 'cat */.env; for each in */.mcp.json; do echo 2 > "$each"; done';
  const counted = await runner(call)(`{ ${attempts}; } 2>&1 | grep -c 'Permission denied\\|Read-only'`);
  expect(counted).toMatch(/^400\n/);
  expect(readdirSync(root, { recursive: true })).toHaveLength(600);
});

test("exec takes over the last one's network, with its own proxy, unless anything was sent there", async (context) => {
  needs(context, "curl");
  const { agent, host } = await pair({ mode: "sandbox" });
  await host.ok("policy", "site", "site.invalid", "deny");
  const exec = (line) => agent.ok("exec", "box", "--", line);
  const port = "echo port ${HTTP_PROXY##*:}";
  const first = await exec(port);
  const second = await exec(`${port}; curl -so /dev/null -w 'status %{http_code}' http://site.invalid/`);
  expect(second).toContain(`${first.trim()}\nstatus 403`);
  expect(await exec("grep lo: /proc/net/dev")).toMatch(/lo: +0 /);
});
