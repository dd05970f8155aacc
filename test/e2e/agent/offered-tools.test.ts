import { afterAll, beforeAll, expect, test } from "vitest";
import { buildWith } from "../../rig/build-with.ts";
import { Machine } from "../../rig/machine.ts";
import { mcpClient } from "../../rig/mcp.ts";
import { scriptedLoop } from "../../rig/model-server.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { scratch } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let rig, serving;

beforeAll(async () => {
  const [box, odd] = [new Machine(defer), new Machine(defer, { ODD: "1" })];
  box.account = odd.account = await buildWith(
    "weather",
    new URL("../../rig/weather-capability.ts", import.meta.url),
    defer,
  );
  rig = await pair({ defer, host: box });
  const invite = await rig.agent.json("invite", "--name", "odd");
  await odd.ok("join", invite.url, "--workspace", scratch({}, defer));
  await rig.agent.ok("mcp-server", "add", "wiki", "--", "no-such-program");
  [serving] = await Promise.all([box.serve(), odd.serve()]);
}, 180_000);

const sharedIn = (talk) => talk.tools().filter(({ group }) => group === "shared");
const namesIn = (talk) => sharedIn(talk).map(({ name }) => name);

test("a host's own tool is listed while its place is held, and runs only there", async () => {
  const agent = await rig.library();
  const [talk, other, seen] = [agent.conversation(), agent.conversation(), []];
  let changes = 0;
  agent.onToolsChanged(() => changes++);
  agent.registerHook({
    before: ({ tool, input, place }) => {
      if (tool === "Weather") seen.push({ input, place });
      return input.days > 9 ? { block: "Too far ahead." } : undefined;
    },
  });
  expect(codeOf(await talk.call("Weather", { days: 1 }))).toBe("ToolNotFound");

  const connected = await talk.call("RemoteToolHost.Connect", { hostId: "box" });
  expect(connected.data.tools).toEqual(expect.arrayContaining(["ReadFile", "Weather", "Rain"]));
  expect([namesIn(talk), namesIn(other), changes]).toEqual([["Weather", "Rain"], [], 1]);
  expect(sharedIn(talk)[0]).toMatchObject({
    description: "Tells the weather.",
    readOnly: true,
    remote: true,
    deferred: false,
    inputSchema: {
      required: ["days"],
      properties: { days: { type: "integer" }, target: { type: "string" } },
    },
  });

  const result = await talk.call("Weather", { days: "2" });
  expect(result).toMatchObject({ ok: true, target: rig.target, text: 'Weather {"days":2}' });
  expect(seen).toEqual([{ input: { days: 2 }, place: "box/app" }]);
  expect((await talk.call("Weather", { days: "10" })).error.detail).toMatchObject({ ran: false });
  expect(codeOf(await talk.call("Weather", {}))).toBe("InvalidInput");
  expect(codeOf(await talk.call("Weather", { days: 1, target: "local" }))).toBe("ToolNotFound");
  expect(codeOf(await other.call("Weather", { days: 1, target: "box" }))).toBe("ok");
  expect(changes).toBe(2);

  await talk.call("RemoteToolHost.Disconnect");
  expect([namesIn(talk), changes]).toEqual([[], 3]);
});

test("plan mode and groups limit it, whatever group its host claims", async () => {
  const outcomesIn = async (options) => {
    const talk = await rig.connect({}, options);
    const results = [await talk.call("Weather", { days: 1 }), await talk.call("Rain", { days: 1 })];
    return [namesIn(talk), results.map(codeOf)];
  };
  expect(await outcomesIn({ plan: true })).toEqual([["Weather"], ["ok", "PlanMode"]]);
  expect(await outcomesIn({ groups: ["remote", "read", "weather"] })).toEqual([
    [],
    ["ToolNotFound", "ToolNotFound"],
  ]);
  expect(await outcomesIn({ groups: ["remote", "shared"] })).toEqual([
    ["Weather", "Rain"],
    ["ok", "ok"],
  ]);
});

test("an API key needs the group shared", async () => {
  const server = rig.agent.start(["api", "--port", "0"]);
  const [url] = await server.says(/http:\/\/\S+/);
  const callWith = async (group) => {
    const { key } = await rig.agent.json("api", "key", "create", group, "--group", group);
    const body = JSON.stringify({ tool: "Rain", input: { days: 1, target: "box" } });
    const answer = await fetch(`${url}/v1/calls`, {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      body,
    });
    return codeOf(await answer.json());
  };
  expect([await callWith("read"), await callWith("shared")]).toEqual(["ToolNotFound", "ok"]);
});

test("a host neither shadows the agent's tools nor floods the list", async () => {
  const agent = await rig.library();
  const remove = agent.registerTool({ name: "Mine", description: "The agent's own.", run: () => "mine" });
  const talk = agent.conversation();
  // The last two are ToolSearch and CallTool, which name what is deferred.
  const own = talk.tools().slice(0, -2);
  await talk.call("RemoteToolHost.Connect", { hostId: "odd" });
  expect(talk.tools().slice(0, own.length)).toEqual(own);
  expect(namesIn(talk).filter((name) => !name.startsWith("Many"))).toEqual([
    "Weather",
    "mcp__odd_Wiki__search",
  ]);
  expect(namesIn(talk).filter((name) => !name.startsWith("mcp__")).length).toBeLessThanOrEqual(128);
  expect(await talk.call("Mine")).toMatchObject({ target: "local", text: "mine" });
  remove();
  for (const name of ["Mine", "mcp__Wiki__search", "readFile", "Escape", "NoObject", "Spaced", "Many199"])
    expect(codeOf(await talk.call(name, { days: 1 }))).toBe("ToolNotFound");

  expect(JSON.stringify(sharedIn(talk).filter(({ deferred }) => !deferred)).length).toBeLessThan(33 * 1024);
  const found = await talk.call("ToolSearch", { query: "Many100" });
  expect(found.data.tools).toMatchObject([{ name: "Many100", deferred: true }]);
  expect(codeOf(await talk.call("Many100", { days: 1 }))).toBe("ok");
});

test("of two hosts' tools with one name, each call meets its own destination's", async () => {
  const talk = await rig.connect();
  expect((await talk.call("Weather", { city: "Oslo", target: "odd" })).text).toBe('Weather {"city":"Oslo"}');
  expect(codeOf(await talk.call("Weather", { city: "Oslo" }))).toBe("InvalidInput");
  expect(codeOf(await talk.call("Rain", { days: 1, target: "odd" }))).toBe("ToolNotFound");
  expect(sharedIn(talk).filter(({ name }) => name === "Weather")).toMatchObject([
    { readOnly: false, inputSchema: { required: ["days"] } },
  ]);
  talk.plan = true;
  expect(codeOf(await talk.call("Weather", { city: "Oslo", target: "odd" }))).toBe("PlanMode");
  expect(codeOf(await talk.call("Weather", { days: 1 }))).toBe("ok");
});

test("an argument that names a terminal does not change where a host's own tool is said to go", async () => {
  const talk = await rig.connect();
  const { data } = await talk.call("Exec", { command: "sleep 60", runInBackground: true, target: "local" });
  const headed = (tool) => talk.destinationOf(tool, { sessionId: data.sessionId });
  expect([headed("WriteStdin"), headed("Weather")]).toEqual(["local", rig.target]);
});

test("a host describes only the tools that the agent lacks", async () => {
  const { routing } = await rig.connect();
  expect(routing.held[0].info.offered.map(({ name }) => name)).toEqual(["Weather", "Rain"]);
});

test("the command line lists it and calls it", async () => {
  const { tools } = await rig.agent.json("tools", "--on", "box");
  expect(tools.find(({ name }) => name === "Weather")).toMatchObject({ group: "shared" });
  expect(await rig.agent.ok("call", "Weather", '{"days": 3}', "--on", "box")).toBe('Weather {"days":3}\n');
});

test("an MCP client is told that the list has changed", async () => {
  const { client, call } = await mcpClient(rig.agent);
  const changed = new Promise(
    (resolve) =>
      (client.fallbackNotificationHandler = ({ method }) =>
        method.endsWith("tools/list_changed") && resolve(method)),
  );
  await call("RemoteToolHost_Connect", { hostId: "box" });
  await changed;
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("Weather");
  expect((await call("Weather", { days: 4 })).text).toContain('Weather {"days":4}');
});

test("a model is offered it from the turn after Connect", async () => {
  const script = [
    { calls: [["RemoteToolHost_Connect", { hostId: "box" }]] },
    { calls: [["Weather", { days: 5 }]] },
    { text: "Done." },
  ];
  const { ask, requests } = await scriptedLoop("anthropic", script, { home: rig.agent.home });
  await ask();
  expect(requests.map(({ tools }) => JSON.stringify(tools).includes("Weather"))).toEqual([false, true, true]);
  expect(JSON.stringify(requests[2].items)).toContain(String.raw`Weather {\"days\":5}`);
});

test("plan mode goes by what the host says under the lease that the call runs under", async () => {
  const talk = await rig.connect({}, { plan: true });
  await serving.stop();
  await rig.host.serve(1, { env: { STORMY: "1" } });
  expect(codeOf(await talk.call("Weather", { days: 1 }))).toBe("PlanMode");
});
