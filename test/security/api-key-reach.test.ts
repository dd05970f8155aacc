import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { digest } from "@tool-host/protocol";
import { afterAll, beforeAll, expect, test } from "vitest";
import { isRunning } from "../rig/commands.ts";
import { Machine } from "../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../rig/pair.ts";
import { afterTest, scratch } from "../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

const skill = (name) => `---\nname: ${name}\ndescription: The ${name} skill.\n---\nDo it.\n`;
const UPLOAD = { direction: "upload", localPath: "here.txt", remotePath: "sent.txt", target: "box/app" };
let rig, url, local, laterDir, early;
let made = 0;

function holderOf(key) {
  const headers = { authorization: `Bearer ${key}` };
  const api = async (path, body?) =>
    (
      await fetch(`${url}/v1/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) })
    ).json();
  const call = (tool, input = {}, rest = {}) => api("calls", { tool, input, ...rest });
  const reads = async (target) => codeOf(await call("ReadFile", { path: "here.txt", target }));
  const readsEach = () => Promise.all(["box/app", "box/docs", "bo", "local"].map(reads));
  return { headers, api, call, reads, readsEach };
}

async function newKey(...flags) {
  const name = `key-${++made}`;
  const { key } = await rig.agent.json("api", "key", "create", name, "--group", "all", ...flags);
  return { name, ...holderOf(key) };
}

/** `box` shares `app` and `docs`. `early` is made before the machine `bo` is paired, whose name is a prefix of `box`. */
beforeAll(async () => {
  rig = await pair({ defer, mode: "full", files: { "here.txt": "box" } });
  await rig.host.ok("workspace", "add", scratch({ "here.txt": "docs" }, defer), "--id", "docs");
  local = scratch({ "here.txt": "local", ".claude/skills/project/SKILL.md": skill("project") }, defer);
  await rig.agent.ok("config", "set", "skillFolders", scratch({ "own/SKILL.md": skill("own") }, defer));
  early = await newKey();

  const later = new Machine(defer);
  laterDir = scratch({ "here.txt": "later" }, defer);
  const invite = await rig.agent.json("invite", "--name", "bo");
  await later.ok("join", invite.url, "--workspace", laterDir, "--mode", "full");
  await later.serve();
  const server = rig.agent.start(["api", "--port", "0", "--workspace", local, "--allow-local-commands"]);
  url = (await server.says(/listens on (http:\S+)/))[1];
});

test("a new key reaches the machines that were paired then, and neither a later one nor the agent's own", async () => {
  expect(await early.readsEach()).toEqual(["ok", "ok", "PolicyDenied", "PolicyDenied"]);
  for (const target of ["local", "bo"]) {
    const refused = [
      await early.call("Exec", { command: "touch ran", target }),
      await early.call("WriteFile", { path: "ran", content: "", target }),
      await early.call("RemoteToolHost.Jobs", { action: "list", target }),
    ];
    expect(refused.map(codeOf)).toEqual(Array(3).fill("PolicyDenied"));
    const { id: conversationId } = await early.api("conversations", { route: target });
    expect(codeOf(await early.call("Exec", { command: "touch ran" }, { conversationId }))).toBe(
      "PolicyDenied",
    );
  }
  expect(codeOf(await early.call("RemoteToolHost.Connect", { hostId: "bo" }))).toBe("PolicyDenied");
  expect((await early.call("RemoteToolHost.Disconnect")).text).toContain("does not reach the local machine");
  expect(codeOf(await early.call("Exec", { command: "touch ran" }))).toBe("NotConnected");
  expect([local, laterDir].map((dir) => existsSync(join(dir, "ran")))).toEqual([false, false]);
});

test("it does not learn which other machines there are", async () => {
  expect((await early.call("RemoteToolHost.List")).data.machines).toMatchObject([{ name: "box" }]);
  const errors = [];
  for (const target of ["bo", "b", "bp", "@gpu"])
    errors.push((await early.call("Exec", { command: "true", target })).error);
  expect(errors).toEqual(Array(4).fill(errors[0]));
  expect(errors[0].message).toContain("It reaches: box.");
});

test("a transfer and the local workspace's skills need local to be named", async () => {
  const both = await newKey("--on", "box", "--on", "local");
  const download = { ...UPLOAD, direction: "download", localPath: "got.txt", remotePath: "here.txt" };
  const attempt = async ({ call }) => ({
    codes: [
      await call("RemoteToolHost.Transfer", UPLOAD),
      await call("RemoteToolHost.Transfer", download),
    ].map(codeOf),
    copies: [join(rig.dir, "sent.txt"), join(local, "got.txt")].map((path) => existsSync(path)),
    skills: (await call("SkillView")).data.skills,
  });
  expect(await attempt(early)).toEqual({
    codes: Array(2).fill("PolicyDenied"),
    copies: [false, false],
    skills: ["own"],
  });
  expect(await attempt(both)).toEqual({
    codes: Array(2).fill("ok"),
    copies: [true, true],
    skills: ["own", "project"],
  });
});

test("so do the tools of MCP servers and plugins that run on the agent's machine", async () => {
  await rig.agent.ok("plugin", "add", join(import.meta.dirname, "../../examples/csv"));
  afterTest(() => rig.agent.ok("plugin", "remove", "csv"));
  const started = join(scratch(), "started");
  await rig.agent.ok("mcp-server", "add", "marker", "--", "touch", started);
  afterTest(() => rig.agent.ok("mcp-server", "remove", "marker"));
  const { call, api } = await newKey();
  const { name } = (await api("tools")).tools.find(({ group }) => group === "plugin");
  expect((await call(name, { path: "here.txt", target: "local" })).error.message).toContain("--on local");
  expect(existsSync(started)).toBe(false);
  await (await newKey("--on", "local")).api("tools");
  expect(existsSync(started)).toBe(true);
});

test("MCP over HTTP has the same limits", async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers: early.headers } }),
  );
  afterTest(() => client.close());
  const read = async (target) =>
    (await client.callTool({ name: "ReadFile", arguments: { path: "here.txt", target } })).isError === true;
  expect([await read("box/app"), await read("bo"), await read("local")]).toEqual([false, true, true]);
  expect(client.getInstructions()).not.toContain("project skill");
});

test.for([
  ["--on local", [false, false, false, true], "local"],
  ["--on bo", [false, false, true, false], "bo"],
  ["--on box/docs --on local", [false, true, false, true], "box/docs,local"],
  ["--any-machine", [true, true, true, false], "any machine"],
  ["--any-machine --on local", [true, true, true, true], "local,any machine"],
])("a key made with %s reaches just that", async ([flags, reached, listed]) => {
  const { name, readsEach } = await newKey(...flags.split(" "));
  expect(await readsEach()).toEqual(reached.map((is) => (is ? "ok" : "PolicyDenied")));
  expect(await rig.agent.ok("api", "key", "list")).toMatch(new RegExp(`^${name} .* never +${listed}$`, "m"));
});

test("a key for one workspace sees only that one, and need not name it", async () => {
  const { call } = await newKey("--on", "box/docs");
  expect((await call("RemoteToolHost.List")).data.machines).toMatchObject([{ workspaces: [{ id: "docs" }] }]);
  expect((await call("ReadFile", { path: "here.txt", target: "box" })).data.content).toBe("docs");
});

test("a place that does not exist makes no key, and a key that reaches nothing is warned of", async () => {
  for (const place of ["bax", ""])
    expect((await rig.agent.json("api", "key", "create", "slip", "--on", place)).error.code).toBe(
      "HostNotRegistered",
    );
  expect(await rig.agent.ok("api", "key", "list")).not.toContain("slip");
  expect((await new Machine().run(["api", "key", "create", "first"])).stderr).toContain(
    "no machine is paired",
  );
});

test("a key that was stored without places reaches all that it did, with the tools that it had", async () => {
  const [path, secret] = [join(rig.agent.home, "agent/api-keys.json"), "thk_made-up"];
  const stored = JSON.parse(readFileSync(path, "utf8"));
  stored.keys.push({
    name: "old",
    groups: ["read", "write", "exec", "lsp", "remote", "transfer", "ports", "skills", "plugin", "mcp"],
    rate: 600,
    approver: false,
    hash: digest("api key", secret).toString("hex"),
    createdAt: "2026-01-01T00:00:00.000Z",
  });
  writeFileSync(path, JSON.stringify(stored));
  const old = holderOf(secret);
  expect(await old.readsEach()).toEqual(Array(4).fill("ok"));
  await newKey();
  expect(await old.readsEach()).toEqual(Array(4).fill("ok"));
  // A tool that a later release adds belongs in a new group, which no stored key has.
  // The tests of ports say what is in that group.
  const tools = (await old.api("tools")).tools.filter(({ group }) => group !== "ports");
  expect(tools.map(({ name }) => name).sort()).toEqual([
    "DeleteFiles",
    "EditFile",
    "Exec",
    "FindFiles",
    "GrepFiles",
    "LSP",
    "MoveFiles",
    "ReadFile",
    "RemoteToolHost.Connect",
    "RemoteToolHost.Disconnect",
    "RemoteToolHost.Jobs",
    "RemoteToolHost.List",
    "RemoteToolHost.Transfer",
    "SkillView",
    "WriteFile",
    "WriteStdin",
  ]);
});

test("revoking a key ends its job in the one workspace that it reached", async () => {
  const { name, call } = await newKey("--on", "box/docs");
  const input = { command: "echo $$; exec sleep 600", detach: true, yieldTimeMs: 0, target: "box" };
  const { jobId } = (await call("Exec", input)).data;
  const printed = async () =>
    (await call("RemoteToolHost.Jobs", { action: "logs", jobId, target: "box" })).data.output;
  await expect.poll(printed).toMatch(/\d\n/);
  const pid = Number(await printed());
  await rig.agent.ok("api", "key", "revoke", name);
  await expect.poll(() => isRunning(pid)).toBe(false);
});
