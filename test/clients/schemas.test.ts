import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createAgent } from "../../dist/index.js";
import { buildWith } from "../rig/build-with.ts";
import { Machine } from "../rig/machine.ts";
import { mcpClient } from "../rig/mcp.ts";
import { codeOf } from "../rig/pair.ts";
import { afterTest, scratch } from "../rig/scratch.ts";

async function library() {
  const workspace = scratch({ "a.txt": "one\n" });
  // Listings give dates.
  utimesSync(join(workspace, "a.txt"), 1e9, 1e9);
  const agent = await createAgent({ home: scratch(), workspace });
  afterTest(() => agent.close());
  return agent;
}

test("the list of tools stays under 20 KB: if it outgrows that, more tools must be marked rare", async () => {
  const { client } = await mcpClient(new Machine());
  const listed = JSON.stringify((await client.listTools()).tools);
  expect(Buffer.byteLength(listed)).toBeLessThan(20_000);
  expect(listed).not.toMatch(/"pattern":"|"max(Length|Items)":\d{3}/);
});

test("as capabilities come, rare tools are deferred, and an older key keeps just the tools that it had", async () => {
  const machine = new Machine();
  const keyFor = async (name: string) =>
    (await machine.json("api", "key", "create", name, "--group", "all", "--on", "local")).key;
  const listedTo = async (key: string) => {
    const [, url] = await machine.start(["api", "--port", "0"]).says(/listens on (http:\S+)/);
    const headers = { authorization: `Bearer ${key}` };
    const post = async (tool: string, input: object) =>
      (
        await fetch(`${url}/v1/calls`, { method: "POST", headers, body: JSON.stringify({ tool, input }) })
      ).json();
    return { ...(await (await fetch(`${url}/v1/tools`, { headers })).json()), post };
  };
  const oldKey = await keyFor("old");
  const before = await listedTo(oldKey);

  machine.account = await buildWith("rarities", new URL("../rig/rare-capability.ts", import.meta.url));
  const launch = { command: process.execPath, args: [machine.account.cli, "mcp"], env: machine.env };
  const { client, call } = await mcpClient(machine, { launch });
  const { tools } = await client.listTools();
  expect(Buffer.byteLength(JSON.stringify(tools))).toBeLessThan(20_000);
  expect(tools.find(({ name }) => name === "ToolSearch").description).toMatch(/Rare0, .*Rare9/);
  expect((await call("ToolSearch", { query: "Rare3" })).data.tools).toMatchObject([{ name: "Rare3" }]);
  const rare = { name: "Rare4", target: "local" };
  expect((await call("CallTool", rare)).text).toBe("Rare4\n[on local]");

  const after = await listedTo(oldKey);
  expect(after.tools).toEqual(before.tools);
  expect((await after.post("ToolSearch", { query: "Rare4" })).data.tools).toEqual([]);
  expect(codeOf(await after.post("CallTool", rare))).toBe("PolicyDenied");
  expect((await listedTo(await keyFor("new"))).tools.map(({ name }) => name)).toContain("CallTool");
}, 180_000);

test("patterns and large bounds are not listed, at any depth, and still hold", async () => {
  const agent = await library();
  const text = { type: "string", pattern: "\\S", maxLength: 5000 };
  const inputSchema = {
    type: "object",
    properties: {
      pattern: text,
      list: { type: "array", maxItems: 3000, items: { anyOf: [text, { const: 1 }] } },
    },
  };
  agent.registerTool({ name: "Mine", description: "", deferred: true, inputSchema, run: () => "ran" });
  const talk = agent.conversation();
  const found = await talk.call("ToolSearch", { query: "Mine" });
  expect(found.data.tools[0].inputSchema.properties.pattern).toEqual({ type: "string" });
  expect(JSON.stringify([found, talk.tools()])).not.toMatch(/\\\\S|:[35]000\b/);
  expect(codeOf(await talk.call("Mine", { pattern: "x".repeat(5001) }))).toBe("InvalidInput");
  expect(codeOf(await talk.call("Exec", { command: " " }))).toBe("InvalidInput");
});

const CALLS = {
  ReadFile: { path: "a.txt" },
  GrepFiles: { pattern: "one" },
  FindFiles: { pattern: "*.txt" },
  WriteFile: { path: "b", content: "" },
  EditFile: { path: "a.txt", oldText: "one", newText: "" },
  MoveFiles: { moves: [{ from: "a.txt", to: "b" }] },
  DeleteFiles: { paths: ["a.txt"] },
  Exec: { command: "echo hi" },
  SkillView: {},
};

const modelsConversation = async () => (await library()).conversation({ forModel: true });

test.for(Object.entries(CALLS))(
  "%s takes an empty text in every optional argument",
  async ([name, needed]) => {
    const [plain, padded] = [await modelsConversation(), await modelsConversation()];
    const { properties } = plain.tools().find((tool) => tool.name === name).inputSchema;
    const blanks = Object.fromEntries(Object.keys(properties).map((argument) => [argument, ""]));
    const { text } = await plain.call(name, needed);
    expect(await padded.call(name, { ...blanks, ...needed })).toMatchObject({ ok: true, text });
  },
);

test("a word for nothing is no encoding, shell, job, glob or machine, but an empty place on a command line is refused", async () => {
  const talk = await modelsConversation();
  const blanks = { encoding: "null", target: "None", offset: 0, limit: "null" };
  expect(await talk.call("ReadFile", { path: "a.txt", ...blanks })).toMatchObject({
    data: { content: "one\n" },
  });
  expect(codeOf(await talk.call("Exec", { command: "true", shell: "null" }))).toBe("ok");
  expect(codeOf(await talk.call("RemoteToolHost.Jobs", { action: "list", jobId: "None" }))).toBe("ok");
  expect((await talk.call("GrepFiles", { pattern: "one", include: "null" })).text).toBe("a.txt:1:one");
  const cwd = scratch();
  for (const flags of [[], ["--detach"], ["--json"]])
    expect((await new Machine().run(["exec", ...flags, "", "--", "touch ran"], { cwd })).status).not.toBe(0);
  expect(readdirSync(cwd)).toEqual([]);
});
