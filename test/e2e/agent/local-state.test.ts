import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createAgent } from "../../../dist/index.js";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

const NODE_OPTIONS = `--import ${new URL("../../rig/stall-at.mjs", import.meta.url).href}`;

test("a command that stalls while it stores a rule does not undo the rule of a later one", async (context) => {
  if (process.platform !== "linux") context.skip("needs Linux");
  const host = new Machine();
  await host.ok("setup");
  const first = host.start(["policy", "set", "Exec", "allow"], {
    env: { NODE_OPTIONS, STALL_AT: "policy.json.new" },
  });
  await first.says(/stalled/);
  utimesSync(join(host.home, "host/policy.json.lock"), 0, 0);
  const second = host.start(["policy", "path", "private/**", "deny"], { env: { NODE_OPTIONS } });
  await second.says(/kept waiting/).catch(() => undefined);
  first.child.kill("SIGCONT");
  expect(await Promise.all([first.exited, second.exited])).toEqual([0, 0]);
  expect((await host.json("policy", "list")).rules.map(({ match }) => match)).toEqual(["Exec", "private/**"]);
});

test("the lock that a killed command of the last release left does not stay", async () => {
  const machine = new Machine();
  const lock = join(machine.home, "config.json.lock");
  mkdirSync(lock, { recursive: true });
  utimesSync(lock, 0, 0);
  await machine.ok("config", "set", "modelRetries", "1");
  expect(existsSync(lock)).toBe(false);
});

test("an enrolled agent that has lost its key is told so, and gets no other", async () => {
  const [server, agent] = [new Machine(), new Machine()];
  await server.startHub();
  await agent.ok("hub", "use", (await server.json("hub", "enroll", "--host", "127.0.0.1")).url);
  const [keys, copy] = [join(agent.home, "agent/credentials.json"), join(agent.root, "copy")];
  renameSync(keys, copy);
  expect((await agent.json("invite")).error?.message).toMatch(/key is missing.*hubs\.json/);
  expect(existsSync(keys)).toBe(false);
  const { findings } = await agent.json("doctor");
  expect(findings.find(({ id }) => id === "credentials").fix).toContain("hubs.json");
  renameSync(copy, keys);
  await agent.ok("invite");
});

test("a program that outlives an import spoils no invite of the new state", async () => {
  const env = { TOOL_HOST_PASSPHRASE: "a throwaway passphrase" };
  const [server, old, here, host] = [0, 1, 2, 3].map(() => new Machine(afterTest, env));
  await server.startHub();
  for (const agent of [old, here])
    await agent.ok("hub", "use", (await server.json("hub", "enroll", "--host", "127.0.0.1")).url);
  const { url } = await old.json("invite", "--name", "box");
  const file = join(scratch(), "old.sealed");
  await old.ok("export", file);
  await here.ok("invite");

  const program = await createAgent({ home: here.home, workspace: scratch(), onNotice: () => {} });
  afterTest(() => program.close());
  const list = () => program.conversation().call("RemoteToolHost.List");
  await list();
  await here.ok("import", file);
  await host.ok("join", url, "--workspace", scratch());
  const stale = await list();
  expect((await here.json("list")).machines).toMatchObject([{ name: "box" }]);
  expect(stale.error.message).toMatch(/replaced.*Start this program again/);
});

test("nothing is read while the audit log cannot be written", async () => {
  const { connect, state } = await pair({ files: { "a.txt": "the contents\n" } });
  const talk = await connect();
  const log = readFileSync(state.audit.path);
  renameSync(state.audit.path, `${state.audit.path}.kept`);
  mkdirSync(state.audit.path);
  const pull = { direction: "download", remotePath: "a.txt", localPath: "a.txt" };
  for (const [tool, input] of [
    ["ReadFile", { path: "a.txt" }],
    ["ReadFile", { path: "a.tx" }],
    ["GrepFiles", { pattern: "contents" }],
    ["FindFiles", { pattern: "*" }],
    ["RemoteToolHost.Jobs", { action: "list" }],
    ["RemoteToolHost.Transfer", pull],
  ]) {
    const refused = { code: "PolicyDenied", message: expect.stringContaining("audit log") };
    expect.soft((await talk.call(tool, input)).error, tool).toMatchObject(refused);
  }
  expect(readTree(talk.localDir)).toEqual({});

  rmSync(state.audit.path, { recursive: true });
  renameSync(`${state.audit.path}.kept`, state.audit.path);
  expect(codeOf(await talk.call("RemoteToolHost.Transfer", pull))).toBe("ok");
  expect(readFileSync(state.audit.path).length).toBeGreaterThan(log.length);
});
