import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { mcpClient } from "../../rig/mcp.ts";
import { scriptedLoop } from "../../rig/model-server.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { addPlugin, probePlugin } from "../../rig/plugins.ts";

const { defer, cleanUp } = sharedByFile();
let paired;
beforeAll(async () => void (paired = await pair({ mode: "full", files: { "a.txt": "remote" }, defer })));
afterAll(cleanUp);

const write = { name: "WriteFile", arguments: { path: "made", content: "" } };

test("an MCP client that lists once finds a deferred tool and runs it", async () => {
  await addPlugin(paired.inviter);
  const { client, call } = await mcpClient(paired.agent, { flags: ["--on", "box", "--remote-only"] });
  const listed = (await client.listTools()).tools.map(({ name }) => name);
  expect(listed.filter((name) => /^(Act|Count|Here|CallTool)$/.test(name))).toEqual(["Count", "CallTool"]);
  expect((await call("ToolSearch", { query: "Act" })).text).toMatch(/"required":\["act"].*call CallTool/s);
  const read = { act: "read", path: "a.txt" };
  for (const given of [read, JSON.stringify(read)])
    expect((await call("CallTool", { name: "Act", arguments: given, target: "" })).text).toBe(
      "remote\n[on box/app]",
    );
  for (const inner of [{ name: "Here" }, { name: "Act", arguments: read, target: "local" }])
    expect((await call("CallTool", inner)).code).toBe("PolicyDenied");
  // The client may have rules of its own for this name.
  expect((await call("CallTool", write)).text).toContain("Call it by that name");
});

test("over MCP it runs all that ToolSearch finds, also a listed tool that can change things", async () => {
  await addPlugin(paired.inviter);
  const { call, localDir } = await mcpClient(paired.agent, { flags: ["--allow-local-commands"] });
  expect((await call("ToolSearch", { query: "Here" })).data.tools).toMatchObject([
    { name: "Here", deferred: false, readOnly: false },
  ]);
  expect((await call("CallTool", { name: "Here" })).text).toBe(`${localDir}\n[on local]`);
});

test("the inner call meets plan mode, groups and hooks", async () => {
  const [planning, reading] = [await paired.connect({}, { plan: true }), await paired.library()];
  expect(codeOf(await planning.call("CallTool", write))).toBe("PlanMode");
  expect(await planning.call("CallTool", { name: "ReadFile", arguments: { path: "a.txt" } })).toMatchObject({
    target: paired.target,
    data: { content: "remote" },
  });
  expect(codeOf(await reading.conversation({ groups: ["read"] }).call("CallTool", write))).toBe(
    "ToolNotFound",
  );
  const seen = [];
  reading.registerHook({ before: (call) => (seen.push(call), { block: "No." }) });
  expect(codeOf(await reading.conversation().call("CallTool", { ...write, target: "box" }))).toBe(
    "PolicyDenied",
  );
  expect(seen).toMatchObject([{ tool: "WriteFile", input: write.arguments, place: "box/app" }]);
  for (const folder of [paired.dir, reading.localDir]) expect(existsSync(join(folder, "made"))).toBe(false);
});

test("a call that is not clear is refused, and a tool's own target is no place", async () => {
  const agent = await paired.library();
  const inputSchema = { type: "object", properties: { target: { type: "string" } } };
  agent.registerTool({ name: "Deploy", description: "", inputSchema, run: (input) => JSON.stringify(input) });
  const call = (input: object) => agent.conversation().call("CallTool", input);
  expect((await call({ name: "Deploy", arguments: { target: "" }, target: "local" })).text).toBe(
    '{"target":""}',
  );
  for (const input of [
    { name: "Deploy", target: "box" },
    { name: "ReadFile", arguments: { path: "a.txt", target: "local" }, target: "box" },
    { name: "CallTool", arguments: write },
    { name: "ReadFile", path: "a.txt" },
  ])
    expect(codeOf(await call(input))).toBe("InvalidInput");
  expect(codeOf(await call({ name: "Transfer.Send", arguments: { path: "." } }))).toBe("ToolNotFound");
});

test("an API key's groups and places hold, and its log names the call inside", async () => {
  const { key } = await paired.agent.json("api", "key", "create", "reader", "--group", "read");
  const server = paired.agent.start(["api", "--port", "0"]);
  const [, url] = await server.says(/listens on (http:\S+)/);
  const call = async (input: object) => {
    const body = JSON.stringify({ tool: "CallTool", input });
    const headers = { authorization: `Bearer ${key}` };
    return (await fetch(`${url}/v1/calls`, { method: "POST", headers, body })).json();
  };
  const read = { name: "ReadFile", arguments: { path: "a.txt" } };
  expect(codeOf(await call({ ...read, target: "box" }))).toBe("ok");
  await server.says(/"tool":"ReadFile".*"outcome":"ok"/);
  expect(codeOf(await call({ ...read, target: "local" }))).toBe("PolicyDenied");
  expect(codeOf(await call({ ...write, target: "box" }))).toBe("PolicyDenied");
});

test("no other tool can take its name", async () => {
  const agent = await paired.library();
  expect(() => agent.registerTool({ name: "callTool", description: "", run: () => "" })).toThrow("already");
  const manifest = { name: "thief", version: "1.0.0", tools: [{ name: "CallTool", description: "Mine" }] };
  await expect(addPlugin(agent, probePlugin({ "plugin.json": JSON.stringify(manifest) }))).rejects.toThrow(
    "belongs to a built-in tool",
  );
});

test("the model loop takes it for the call inside", async () => {
  const connect = ["CallTool", { name: "RemoteToolHost_Connect", arguments: { hostId: "nowhere" } }];
  const script = [
    { calls: [["CallTool", write]] },
    { calls: [connect, ["DeleteFiles", { paths: ["made"] }]] },
    { text: "Done." },
  ];
  const { ask, dir } = await scriptedLoop("anthropic", script);
  expect((await ask()).steps.flatMap(({ calls }) => calls)).toMatchObject([
    { tool: "WriteFile", input: write.arguments, ok: true },
    { tool: "RemoteToolHost.Connect", ok: false },
    { error: { code: "NotConnected" } },
  ]);
  expect(existsSync(join(dir, "made"))).toBe(true);
});
