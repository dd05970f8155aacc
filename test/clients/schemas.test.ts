import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createAgent } from "../../dist/index.js";
import { Machine } from "../rig/machine.ts";
import { mcpClient } from "../rig/mcp.ts";
import { codeOf } from "../rig/pair.ts";
import { afterTest, scratch } from "../rig/scratch.ts";

async function library() {
  const agent = await createAgent({ home: scratch(), workspace: scratch({ "a.txt": "one\n" }) });
  afterTest(() => agent.close());
  return agent;
}

test("the list of tools stays under 20 KB: a rare tool that would outgrow it must be deferred", async () => {
  const { client } = await mcpClient(new Machine());
  const listed = JSON.stringify((await client.listTools()).tools);
  expect(Buffer.byteLength(listed)).toBeLessThan(20_000);
  expect(listed).not.toMatch(/"pattern":"|"max(Length|Items)":\d{3}/);
});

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

test.for(Object.entries(CALLS))(
  "%s takes an empty text in every optional argument",
  async ([name, needed]) => {
    const [plain, padded] = [(await library()).conversation(), (await library()).conversation()];
    const { properties } = plain.tools().find((tool) => tool.name === name).inputSchema;
    const blanks = Object.fromEntries(Object.keys(properties).map((argument) => [argument, ""]));
    const { text } = await plain.call(name, needed);
    expect(await padded.call(name, { ...blanks, ...needed })).toMatchObject({ ok: true, text });
  },
);

test("a word for nothing is no encoding and no machine, but an empty place on a command line is refused", async () => {
  const talk = (await library()).conversation();
  const blanks = { encoding: "null", target: "None", offset: 0, limit: "null" };
  expect(await talk.call("ReadFile", { path: "a.txt", ...blanks })).toMatchObject({
    data: { content: "one\n" },
  });
  const cwd = scratch();
  for (const flags of [[], ["--detach"], ["--json"]])
    expect((await new Machine().run(["exec", ...flags, "", "--", "touch ran"], { cwd })).status).not.toBe(0);
  expect(readdirSync(cwd)).toEqual([]);
});
