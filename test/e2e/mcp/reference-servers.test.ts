// The reference servers, shared by a host, through a hub and on every surface.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readAudit } from "@tool-host/host";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { EVERYTHING, FILESYSTEM } from "../../rig/mcp-servers.ts";
import { mcpClient } from "../../rig/mcp.ts";
import { scriptedLoop } from "../../rig/model-server.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { readTree } from "../../rig/scratch.ts";

const SECRETS = {
  API_TOKEN: "s3cret-t0ken-value",
  PLACE: "named-like-no-secret",
  LATER: "from-the-terminal",
};
const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let rig, shared;

beforeAll(async () => {
  rig = await pair({ defer, files: { "notes.txt": "before\n" } });
  const env = { ...SECRETS, LATER: "${ONLY_HERE}", NODE_ENV: "production" };
  const mcpServers = {
    all: { command: EVERYTHING, env },
    fs: { command: [...FILESYSTEM, "${workspaceFolder}"] },
  };
  shared = await rig.host.run(["mcp-server", "add", "-", "--share"], {
    input: JSON.stringify({ mcpServers }),
    env: { ONLY_HERE: SECRETS.LATER },
  });
  await rig.host.ok("policy", "mcp", "all", "allow");
});

test("pinned tools are offered deferred, only where they are shared, and never as read-only", async () => {
  expect(shared).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/all is shared.*echo.*fs is shared/s),
  });
  const talk = await rig.connect();
  const offered = talk.tools().filter(({ group }) => group === "shared");
  const { shared: listed } = await rig.host.json("mcp-server", "list");
  expect(offered.map(({ name }) => name)).toEqual(
    listed.flatMap((server) => server.tools.map(({ name }) => `mcp__${server.name}__${name}`)),
  );
  for (const tool of offered) expect(tool).toMatchObject({ deferred: true, remote: true, readOnly: false });
  expect((await talk.call("ToolSearch", { query: "sum of numbers" })).data.tools[0]).toMatchObject({
    name: "mcp__all__get-sum",
    inputSchema: { required: ["a", "b"], properties: { target: { type: "string" } } },
  });
  const sum = await talk.call("mcp__all__get-sum", { a: "2", b: 3 });
  expect(sum).toMatchObject({ target: rig.target, text: "The sum of 2 and 3 is 5." });
  expect(codeOf(await talk.call("mcp__all__get-sum", { a: 2 }))).toBe("McpServerFailed");
  expect(codeOf(await talk.call("mcp__all__echo", { message: "x", target: "local" }))).toBe("ToolNotFound");
  expect((await talk.call("mcp__all__get-tiny-image")).images).toMatchObject([{ mimeType: "image/png" }]);
  const weather = await talk.call("mcp__all__get-structured-content", { location: "Chicago" });
  expect(weather.data.structuredContent).toHaveProperty("temperature");

  const [stop, steps] = [new AbortController(), []];
  const onProgress = ({ done, total }) => steps.push([done, total]) === 2 && stop.abort();
  const long = { duration: 50, steps: 1000 };
  const cancelled = await talk.call("mcp__all__trigger-long-running-operation", long, {
    signal: stop.signal,
    onProgress,
  });
  expect([codeOf(cancelled), steps[0][1]]).toEqual(["Cancelled", 1000]);

  const env = JSON.parse((await talk.call("mcp__all__get-env")).text);
  expect(env).toMatchObject({
    API_TOKEN: "[hidden]",
    PLACE: "[hidden]",
    LATER: "[hidden]",
    NODE_ENV: "production",
  });
  const { "host/credentials.json": credentials, ...rest } = readTree(rig.host.home);
  const elsewhere = JSON.stringify([rest, listed, offered, shared, rig.serving.stdout, rig.serving.stderr]);
  for (const secret of Object.values(SECRETS)) {
    expect(credentials).toContain(secret);
    expect(elsewhere).not.toContain(secret);
  }

  talk.plan = true;
  expect(codeOf(await talk.call("mcp__all__echo", { message: "x" }))).toBe("PlanMode");
});

test("the owner is asked, the call is audited without its arguments, and undo takes it back", async () => {
  const [talk, path] = [await rig.connect(), join(rig.dir, "notes.txt")];
  const read = talk.call("mcp__fs__read_text_file", { path });
  await rig.answer(false);
  expect(codeOf(await read)).toBe("ApprovalDeclined");

  const write = (content) => talk.call("mcp__fs__write_file", { path, content });
  const first = write("private words\n");
  const card = await rig.readAndAllow();
  for (const part of ["write_file", "private words", "outside any sandbox"]) expect(card).toContain(part);
  expect([codeOf(await first), readFileSync(path, "utf8")]).toEqual(["ok", "private words\n"]);
  const second = write("two\n");
  await rig.answer(true, { choice: "visit" });
  expect([codeOf(await second), codeOf(await write("three\n"))]).toEqual(["ok", "ok"]);

  const entries = await readAudit(rig.state.audit);
  expect(entries.filter(({ event, mcpServer }) => event === "call" && mcpServer === "fs")).toMatchObject([
    { tool: "mcp__fs__read_text_file", outcome: "ApprovalDeclined" },
    { mcpTool: "write_file", outcome: "ok", approvedBy: "owner" },
    { outcome: "ok" },
    { outcome: "ok", decision: "allow" },
  ]);
  expect(JSON.stringify(entries)).not.toContain("private words");
  await talk.call("RemoteToolHost.Disconnect");
  await rig.host.ok("undo", "--yes");
  expect(readFileSync(path, "utf8")).toBe("before\n");
});

test("in read-only mode, only a rule allows a tool, and only one that says it reads", async () => {
  await rig.host.ok("policy", "mode", "read-only");
  onTestFinished(() => rig.host.ok("policy", "mode", "workspace"));
  const [talk, path] = [await rig.connect(), join(rig.dir, "new")];
  const codes = async () => [
    codeOf(await talk.call("mcp__fs__list_directory", { path: rig.dir })),
    codeOf(await talk.call("mcp__fs__create_directory", { path })),
  ];
  expect(await codes()).toEqual(["PolicyDenied", "PolicyDenied"]);
  await rig.host.ok("policy", "mcp", "fs", "allow");
  expect([...(await codes()), existsSync(path)]).toEqual(["ok", "PolicyDenied", false]);
  await rig.host.ok("policy", "unset", "mcp", "fs");
});

test("sandbox mode asks too, and the agent's person can allow one call and no more", async () => {
  await Promise.all([rig.host.ok("policy", "mode", "sandbox"), rig.host.ok("policy", "approver", "agent")]);
  const asked = [];
  const talk = await rig.connect({ onApproval: (request) => asked.push(request) === 1 });
  const list = async () => codeOf(await talk.call("mcp__fs__list_directory", { path: rig.dir }));
  expect([await list(), await list()]).toEqual(["ok", "ApprovalDeclined"]);
  expect(asked[0]).toMatchObject({ tool: "mcp__fs__list_directory", arguments: { path: rig.dir } });
  expect(asked[0]).not.toHaveProperty("choices");
});

test("an MCP client finds them, and gets pictures and progress", async () => {
  await (await rig.connect()).close();
  const { client, call } = await mcpClient(rig.agent, { flags: ["--on", "box"] });
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names.filter((name) => /^(mcp__|ToolSearch|CallTool)/.test(name))).toEqual([
    "ToolSearch",
    "CallTool",
  ]);
  expect((await call("ToolSearch", { query: "tiny image" })).text).toContain("mcp__all__get-tiny-image");
  const { answer } = await call("CallTool", { name: "mcp__all__get-tiny-image" });
  expect(answer.content.map(({ type }) => type)).toContain("image");
  const stop = new AbortController();
  const options = { signal: stop.signal, onprogress: () => stop.abort(new Error("Enough")) };
  const long = call("mcp__all__trigger-long-running-operation", { duration: 50, steps: 1000 }, options);
  await expect(long).rejects.toThrow("Enough");
  await expect.poll(async () => (await readAudit(rig.state.audit)).at(-1).outcome).toBe("Cancelled");
});

test("the API reaches them only with a key for the group", async () => {
  const [url] = await rig.agent.start(["api", "--port", "0"]).says(/http:\/\/\S+/);
  const body = JSON.stringify({ tool: "mcp__all__echo", input: { message: "hi", target: "box" } });
  const echoWith = async (...made) => {
    const { key } = await rig.agent.json("api", "key", "create", ...made);
    const headers = { authorization: `Bearer ${key}` };
    return (await fetch(`${url}/v1/calls`, { method: "POST", headers, body })).json();
  };
  expect(codeOf(await echoWith("reader", "--group", "read"))).toBe("ToolNotFound");
  expect((await echoWith("user", "--group", "shared")).text).toBe("Echo: hi");
});

test("a model is sent a schema only once it has searched, and the agent's own server keeps its name", async () => {
  await rig.agent.ok("mcp-server", "add", "all", "--", "no-such-program");
  const script = [
    { calls: [["RemoteToolHost_Connect", { hostId: "box" }]] },
    { calls: [["ToolSearch", { query: "mcp__box_all__echo" }]] },
    {
      calls: [
        ["mcp__box_all__echo", { message: "theirs" }],
        ["mcp__all__echo", { message: "mine" }],
      ],
    },
    { text: "Done." },
  ];
  const { ask, requests } = await scriptedLoop("anthropic", script, { home: rig.agent.home });
  await ask();
  const sharedIn = ({ tools }) => tools.filter((name) => name.startsWith("mcp__"));
  expect(requests.slice(1, 3).map(sharedIn)).toEqual([[], ["mcp__box_all__echo"]]);
  expect(JSON.stringify(requests[3].items)).toMatch(/Echo: theirs.*There is no tool mcp__all__echo/);
});
