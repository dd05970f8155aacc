import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadMcp } from "@tool-host/agent";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { mcpClient } from "../../rig/mcp.ts";
import { modelServer } from "../../rig/model-server.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const RULE = "Always indent with tabs.";
const flags = ["--on", "box"];

const { defer, cleanUp } = sharedByFile();
let paired;
const put = (name: string, text: string | Buffer) => writeFileSync(join(paired.dir, name), text);
beforeAll(async () => void (paired = await pair({ mode: "full", files: { "a.txt": "a" }, defer })));
beforeEach(() => {
  for (const name of ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]) rmSync(join(paired.dir, name), { force: true });
});
afterAll(cleanUp);

async function connected(agent?, options = {}): Promise<string> {
  const talk = (agent ?? (await paired.library())).conversation(options);
  const { text } = await talk.call("RemoteToolHost.Connect", { hostId: "box" });
  await talk.close();
  return text;
}

const textsOf = ({ answer }) => answer.content.map(({ text }) => text);

test("the server's instructions name the machine first, and fit beside any number of skills", async () => {
  const skills = Array.from({ length: 200 }, (_, at) => [
    `skill-${at}/SKILL.md`,
    `---\ndescription: ${"Long. ".repeat(40)}\n---\nDo it.\n`,
  ]);
  const { config } = paired.inviter.state;
  await paired.inviter.directory.all();
  await config.set("skillFolders", scratch(Object.fromEntries(skills)));
  afterTest(() => config.unset("skillFolders"));
  for (const given of [[], flags, [...flags, "--remote-only"]]) {
    const instructions = (await mcpClient(paired.agent, { flags: given })).client.getInstructions();
    expect(instructions.split(/\.\s/)[0]).toMatch(/\bbox\b.*your own built-in .* stay on the local machine/);
    expect(instructions).toMatch(/SkillView without a name describes all 200.*skill-0/);
    expect(instructions.length).toBeLessThanOrEqual(2048);
  }
});

test("with --on, the first result that has room brings the remote AGENTS.md, once", async () => {
  put("AGENTS.md", `${RULE}\n${"More.\n".repeat(1000)}`);
  put("long.txt", `${"x".repeat(60)}\n`.repeat(2000));
  const { call } = await mcpClient(paired.agent, { flags });
  const read = async (path: string) => textsOf(await call("ReadFile", { path })).slice(1);
  expect(await read("long.txt")).toEqual([expect.stringContaining("read AGENTS.md first")]);
  expect(await read("a.txt")).toEqual([expect.stringMatching(/^\[AGENTS.md of box\/app.*\nAlways indent/)]);
  expect(await read("a.txt")).toEqual([]);
});

test("Connect gives it, and later results do not repeat it", async () => {
  put("AGENTS.md", RULE);
  const { call } = await mcpClient(paired.agent);
  expect(textsOf(await call("RemoteToolHost_Connect", { hostId: "box" }))).toEqual([
    expect.stringContaining(RULE),
  ]);
  expect(textsOf(await call("ReadFile", { path: "a.txt" }))).toHaveLength(1);
});

test("run --on has it in the model's first request", async () => {
  put("AGENTS.md", RULE);
  const server = await modelServer("anthropic", [{ text: "Done." }]);
  await paired.agent.ok("run", "Work.", "--model", await server.addTo(paired.agent.home), ...flags);
  expect(JSON.stringify(server.requests[0].body.system)).toContain(RULE);
});

test("GEMINI.md or CLAUDE.md stands in, in any encoding, and a long one says where to go on", async () => {
  put("GEMINI.md", Buffer.from(`\ufeff${RULE}\r\n\x1b[2J`, "utf16le"));
  expect(await connected()).toContain(`${RULE}\n\\u001b[2J\n[End of GEMINI.md.]`);
  put("CLAUDE.md", Array.from({ length: 5000 }, (_, at) => `规则 ${at + 1}，请遵守。\n`).join(""));
  const text = await connected();
  const [, last, next] = /规则 (\d+)，请遵守。\n\[Read the rest of CLAUDE.md from line (\d+)\.]$/.exec(text);
  expect(Number(next)).toBe(Number(last) + 1);
  expect(Buffer.byteLength(text)).toBeLessThan(17_000);
});

test("it is only named where reading it would need a question, or is not allowed", async () => {
  const named = expect.stringMatching(/read AGENTS.md first\.$/);
  symlinkSync(join(scratch({ key: RULE }), "key"), join(paired.dir, "AGENTS.md"));
  expect(await connected()).toEqual(named);

  rmSync(join(paired.dir, "AGENTS.md"));
  put("AGENTS.md", RULE);
  expect(await connected(undefined, { groups: ["remote"] })).toEqual(named);
  const hooked = await paired.library();
  hooked.registerHook({ before: ({ tool }) => (tool === "ReadFile" ? { block: "No." } : {}) });
  expect(await connected(hooked)).toEqual(named);

  const guarded = await pair({ files: { "AGENTS.md": RULE } });
  for (const decision of ["needs-approval", "deny"]) {
    await guarded.host.ok("policy", "path", "AGENTS.md", decision);
    expect(await connected(await guarded.library())).toEqual(named);
  }
  const calls = (await guarded.host.json("audit")).entries.filter(({ event }) => event === "call");
  expect(calls).toMatchObject([{ outcome: "PolicyDenied" }, { outcome: "PolicyDenied" }]);
});

test("a briefing for a client's prompt describes the place, and leaves it free", async () => {
  put("AGENTS.md", RULE);
  const isBusy = async () => (await paired.inviter.directory.list())[0].workspaces[0].busy;
  const { label, text } = await (
    await loadMcp()
  ).briefPlace(paired.inviter, "box", new AbortController().signal);
  expect(label).toBe("box/app");
  for (const part of [paired.dir, "mode: full", RULE]) expect(text).toContain(part);
  await expect.poll(isBusy).toBe(false);
});
