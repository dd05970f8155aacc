import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { builtinTools, capabilities } from "@tool-host/capabilities";
import { parseManifest } from "@tool-host/capabilities/plugins";
import { HostState, readPolicyFile, setRule, unsetRule } from "@tool-host/host";
import { Config, parseSettings, readSettings, secondsSetting } from "@tool-host/platform";
import { definitionsIn } from "@tool-host/system";
import { describe, expect, test } from "vitest";
import { parseSkillFile } from "../../../packages/agent/src/skills/skill-file.ts";
import { Machine } from "../../rig/machine.ts";
import { scratch } from "../../rig/scratch.ts";

const RULES = `{"version": 1, "rules": [
  {"kind": "tool", "match": "Exec", "decision": "deny"},
  {"kind": "path", "match": "données/**", "decision": "deny"}
]}`;
const rules = [
  { kind: "tool", match: "Exec", decision: "deny" },
  { kind: "path", match: "données/**", decision: "deny" },
];

/** Each kind of file: a sample, how the product reads it, and what it holds. */
const FILES = {
  "config.json": {
    text: '{"version": 1,\n"heartbeatSeconds": 5,\n"env.set.CITY": "Orléans"\n}',
    read: (bytes) => new Config(scratch({ "config.json": bytes }), capabilities).family("env.set."),
    holds: { CITY: "Orléans" },
  },
  "policy.json": {
    text: RULES,
    read: (bytes) => new HostState(scratch({ "host/policy.json": bytes })).rules(),
    holds: rules,
  },
  "lab.json": {
    text: RULES,
    read: (bytes) => readPolicyFile(join(scratch({ "lab.json": bytes }), "lab.json")).rules,
    holds: rules,
  },
  "plugin.json": {
    text: '{"name": "p", "version": "1", "author": "", "hooks": {},\n"main": "a.mjs",\n"tools": [{"name": "T", "description": "Décrit",\n"remote": true}]\n}',
    read: (bytes) => parseManifest(bytes, builtinTools, "plugin.json"),
    holds: { main: "a.mjs", tools: [{ description: "Décrit", remote: true }] },
  },
  "mcp.json": {
    text: '{"mcpServers": {\n"one": {"type": "stdio", "command": "x", "tags": [], "autoApprove": [], "timeout": 9,\n"args": ["é"],\n"disabled": false}}\n}',
    read(bytes) {
      const { value, lineOf } = readSettings(bytes);
      return definitionsIn(value, "/", (path) => `line ${lineOf(path)}`);
    },
    holds: {
      definitions: [{ name: "one", endpoint: { command: "x", args: ["é"] } }],
      unused: ["one.tags", "one.autoApprove", "one.timeout"],
    },
  },
  "SKILL.md": {
    text: "---\nname: café\ndescription: Brews\ndisable-model-invocation: true\nlicense: MIT\nallowed-tools: Read\nuser-invocable: false\n---\nGrind.",
    read: parseSkillFile,
    holds: { name: "café", description: "Brews", unlisted: true, instructions: "Grind." },
  },
};

const crlf = (text: string) => text.replaceAll("\n", "\r\n");
const SAVED = {
  "a BOM and CRLF": (text) => Buffer.from(`\ufeff${crlf(text)}`),
  "UTF-16": (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le"),
  "big-endian UTF-16 without a BOM": (text) => Buffer.from(text, "utf16le").swap16(),
  "comments and a trailing comma": (text) =>
    Buffer.from(text.replace("{", "/* a */ { // b\r").replace(/\n(\]?\})$/, ", // c\n$1")),
};

describe.each(Object.entries(FILES))("%s", (_, { text, read, holds }) => {
  test.each(Object.entries(SAVED))("is read with %s", (_, save) => {
    expect(read(save(text))).toMatchObject(holds);
  });

  test("is refused in a legacy code page, at the first line that shows it", () => {
    const line = text.split("\n").findIndex((each) => each.includes("é")) + 1;
    expect(() => read(Buffer.from(text, "latin1"))).toThrow(`line ${line}: it is neither UTF-8`);
  });
});

test.each([
  ["config.json", "heartbeat", "haertbeat", /config\.json.*line 2: There is no.*mean heartbeatSeconds\?/],
  ["config.json", "5", '"5"', /line 2: heartbeatSeconds must be a number/],
  ["config.json", "version", "verison", /line 1: there is no key verison. Did you mean version\?/],
  ["config.json", '"Orléans"', "“Orléans”", /line 3: .*straight double quotes/],
  ["config.json", "Orléans", String.raw`C:\Users`, /line 3: .*write each \\ twice/],
  ["config.json", "5,", "5, # slow link", /line 2: .*a comment begins with \/\//],
  ["config.json", "{", "```json\n{", /line 1: .*remove the ``` lines/],
  ["config.json", "5", "NaN", /line 2: .*JSON has no NaN/],
  ["config.json", " 5", "\u00a05", /line 2: .*no-break space/],
  ["config.json", "5", "[".repeat(100_000), /line 2: it is nested too deeply/],
  ["config.json", '"heartbeatSeconds": 5', '"sandbox.gpu": "true"', /line 2: .*or false, without quotes/],
  ["config.json", "env.set.CITY", "hook.befor.x", /line 3: .*mean hook\.before\.x\?/],
  ["config.json", "env.set.CITY", "hooks.after.lint", /line 3: .*mean hook\.after\.lint\?/],
  ["config.json", "env.set.CITY", "hook.before", /line 3: .*mean hook\.before\.NAME\?/],
  ["config.json", "env.set.CITY", "lsp..PY", /line 3: .*mean lsp\.py\?/],
  ["config.json", "5", '5, "auditMaxBytes": "1kB"', /line 2: auditMaxBytes must be a size of at least/],
  ["config.json", "5", '5, "maxTransferBytes": "lots"', /line 2: maxTransferBytes must be a size/],
  ["config.json", "5", '5, "sandbox.read": ["~/a\\tools"]', /line 2: sandbox.read .*\\t as a tab.* twice/],
  ["config.json", "5", '5, "snapshot.exclude": ["a\\build"]', /line 2: .*\\b as a backspace/],
  ["config.json", "5", '5, "lsp.py": ["C:\\new", "-x"]', /line 2: lsp.py .*\\n as a line break/],
  ["policy.json", "données/**", "config\\tokens", /line 3: .*\\t as a tab: write each \\ twice/],
  ["policy.json", "données/**", "keys\\new", /line 3: .*write each \\ twice/],
  ["policy.json", '"tool", "match": "Exec"', '"command", "match": "\\run"', /line 2: .*write each \\ twice/],
  ["lab.json", "données/**", "\\tmp", /line 3: .*write each \\ twice/],
  ["policy.json", "Exec", "group:wirte", /line 2: .*mean group:write\?.*"kind": "group", "match": "write"/],
  ["policy.json", '"tool", "match": "Exec"', '"group", "match": "group:wirte"', /line 2: .*mean write\?/],
  ["policy.json", "Exec", "Exce", /policy\.json.*line 2: rules\[0\]: There is no tool.*mean Exec\?/],
  ["policy.json", '"tool", "match": "Exec"', '"group", "match": "wirte"', /line 2: .*mean write\?/],
  ["policy.json", '"path"', '"paht"', /line 3: rules\[1\].kind must be.*mean path\?/],
  ["policy.json", '"kind": "path"', '"knd": "path"', /line 3: .*no key knd. Did you mean kind\?/],
  ["policy.json", '"deny"}\n', '"deny", "acess": "read"}\n', /line 3: .*"acess". Did you mean access\?/],
  ["policy.json", '"deny"', '"Deny"', /line 2: .*mean deny\?/],
  ["policy.json", '"rules"', '"rule"', /line 1: .*mean rules\?/],
  ["lab.json", "Exec", "exec", /lab\.json.*line 2: .*mean Exec\?/],
  ["plugin.json", '"main"', '"mian"', /plugin\.json.*line 2: .*mean main\?/],
  ["plugin.json", "remote", "remot", /line 4: .*mean remote\?/],
  ["plugin.json", "true", '"true"', /line 4: tools\[0\].remote must be true or false/],
  ["plugin.json", '"main"', '"remote": true, "main"', /line 2: remote has no effect at the top/],
  ["plugin.json", "a.mjs", "lib\\tool.mjs", /line 2: main .*write each \\ twice/],
  ["mcp.json", "é", "C:\\tools\\new.js", /line 3\).*args\.0 .*write each \\ twice/],
  ["mcp.json", "é", "--root=.\\tmp", /line 3\).*write each \\ twice/],
  ["mcp.json", '"x"', '"bin\\node"', /line 2\).*command .*write each \\ twice/],
  ["mcp.json", '"args"', '"arg"', /line 3\).*mean args\?/],
  ["mcp.json", '["é"]', '"é"', /line 3\).*args must be a list/],
  ["mcp.json", "disabled", "disable", /line 4\).*mean disabled\?/],
  ["mcp.json", "false", '"true"', /line 4\).*disabled must be true or false/],
  ["mcp.json", "stdio", "see", /line 2\).*mean sse\?/],
  ["mcp.json", "mcpServers", "mcp_servers", /line 1\).*mean mcpServers\?/],
  ["SKILL.md", "description", "descripton", /line 3: .*mean description\?/],
  ["SKILL.md", "-model-", "_model_", /line 4: .*mean disable-model-invocation\?/],
  ["SKILL.md", "---\n", "", /line 1: .*first line must be ---/],
  ["SKILL.md", "---\nname", "--\nName", /line 2: .*first line must be ---/],
  ["SKILL.md", "---", "# Coffee\n\n---", /line 4: .*first line must be ---/],
  ["SKILL.md", "true", "ture", /line 4: .*must be true or false/],
  ["SKILL.md", "license", "name", /line 5: the key name stands twice/],
])("%s with a slip in %j is refused with its line and cause", (name, right, wrong, said) => {
  const { text, read } = FILES[name];
  for (const save of [Buffer.from, SAVED["UTF-16"]])
    expect(() => read(save(text.replace(right, wrong)))).toThrow(said);
});

const withSchema = (rest: string) =>
  FILES["plugin.json"].read(
    Buffer.from(
      FILES["plugin.json"].text.replace("true", `true, "inputSchema": {"type": "object",\n${rest}}`),
    ),
  );

test.each([
  ['"requried": ["a"]', /line 5: .*mean required\?/],
  ['"propertes": {}', /line 5: .*mean properties\?/],
  [
    '"properties": {\n"a": {"type": "strng"}}',
    /line 6: tools\[0\].inputSchema.properties.a.type: .*mean string\?/,
  ],
  ['"properties": {"a": {"anyOf": [{},\n{"items": {"maxLenght": 1}}]}}', /line 6: .*mean maxLength\?/],
  ['"properties": {"a": {"required": true}}', /line 5: .*required must be a list/],
  ['"properties": {"a": "string"}', /line 5: .*must be a schema/],
  ['"properties": {"path": {}}, "required": ["paht"]', /line 5: .*mean path\?/],
  ['"path": {"type": "string"}', /line 5: .*belongs inside "properties"/],
  ['"properties": {"a": {"$ref": "#/$defs/none"}}', /plugin\.json.*line 4: .*Reference not found/],
])("a plugin's schema with %s is refused with its line", (rest, said) => {
  expect(() => withSchema(rest)).toThrow(said);
});

test("a plugin's schema may have other programs' keys, and arguments that are called like keywords", () => {
  const properties = {
    typ: { type: ["string", "null"], title: "T", example: "a", note: "", "x-type": 1, default: { typ: 1 } },
    items: { type: "array", items: true },
  };
  const { tools } = withSchema(`"properties": ${JSON.stringify(properties)}, "required": ["typ", "other"]`);
  expect(tools[0].inputSchema.properties).toEqual(properties);
});

test("a control character that may be meant is kept, with a warning that does not show the value", async () => {
  const config = new Config(scratch(), capabilities);
  await config.set("env.set.KEY", "one\ntwo");
  await config.set("skillFolders", `${scratch()}\r`);
  expect(config.family("env.set.")).toEqual({ KEY: "one\ntwo" });
  const { definitions, warnings } = FILES["mcp.json"].read(
    Buffer.from(FILES["mcp.json"].text.replace("é", "one\\ntwo")),
  );
  expect(definitions[0].endpoint.args).toEqual(["one\ntwo"]);
  const said =
    "holds a control character, since JSON reads \\n as a line break: write each \\ twice, unless that is meant.";
  expect([...config.warnings(), ...warnings]).toEqual([
    `env.set.KEY ${said}`,
    `In one (line 3), args.0 ${said}`,
  ]);
});

test("no command writes a value that its file would be refused for", async () => {
  const state = new HostState(scratch());
  await expect(setRule(state, { kind: "path", match: "a\tb", decision: "deny" })).rejects.toThrow("a tab");
  await expect(state.config.set("sandbox.read", '"/a\tb"')).rejects.toThrow("a tab");
  expect([state.rules(), state.config.get("sandbox.read")]).toEqual([[], []]);
});

test("a size is read with its unit, and stays as it was written", async () => {
  const home = scratch({
    "config.json": '{"version": 1, "maxTransferBytes": "500MB", "auditMaxBytes": "2 GiB"}',
  });
  const config = new Config(home, capabilities);
  await config.set("modelRetries", "2");
  expect([config.describe("maxTransferBytes").value, config.get("auditMaxBytes")]).toEqual([
    500e6,
    2 * 1024 ** 3,
  ]);
  expect(readFileSync(join(home, "config.json"), "utf8")).toContain('"500MB"');
});

test("without the capabilities' settings, a process neither refuses nor loses one, and still checks what it reads", async () => {
  const home = scratch({ "config.json": '{"version": 1, "lsp.py": ["pylsp"], "later": "x"}' });
  const partial = new Config(home);
  await partial.set("modelRetries", "2");
  expect(partial.get("modelRetries")).toBe(2);
  expect(parseSettings(readFileSync(join(home, "config.json")))).toMatchObject({
    "lsp.py": ["pylsp"],
    later: "x",
  });

  const later = secondsSetting({ name: "later", about: "A capability's own", initial: 1 });
  expect(() => partial.get(later)).toThrow("later must be a number of seconds");
  const whole = new Config(home, capabilities);
  expect(whole.problem()).toContain("There is no setting later");
  await new Config(home, [...capabilities, { settings: [later] }]).set("later", "5");
  expect(partial.get(later)).toBe(5);
});

test("a rule's end may be written as date prints it, but not without a zone", () => {
  const ending = (time: string) =>
    FILES["policy.json"].read(RULES.replace('"deny"', `"deny", "expiresAt": "${time}"`))[0].expiresAt;
  expect(ending("2031-05-04 15:30:00+0530")).toBe("2031-05-04T15:30:00+05:30");
  expect(() => ending("2031-05-04 15:30:00")).toThrow("line 2: rules[0].expiresAt must be a time such as");
});

test("a change of a setting keeps each comment at its setting", async () => {
  const typed = `// 实验室\n{"version": 1,\n// slow link\n"heartbeatSeconds": 5,\n"model": "a", // cheap\n// "snapshots": "off",\n}`;
  const home = scratch({ "config.json": SAVED["UTF-16"](typed) });
  await new Config(home, capabilities).set("heartbeatSeconds", "9");
  await new Config(home, capabilities).set("modelRetries", "2");
  expect(readFileSync(join(home, "config.json"), "utf8")).toBe(`// 实验室
{
  "version": 1,
  // slow link
  "heartbeatSeconds": 9,
  "model": "a", // cheap
  "modelRetries": 2
  // "snapshots": "off",
}
`);
});

test("a comment follows its rule, and outlives it at the end of the file", async () => {
  const typed = RULES.replace("},", "}, // no commands").replace('{"kind": "path"', "// patients\n$&");
  const state = new HostState(scratch({ "host/policy.json": typed }));
  await unsetRule(state, { kind: "tool", match: "Exec" });
  await setRule(state, { kind: "group", match: "write", decision: "deny" });
  const text = readFileSync(state.policy.path, "utf8");
  expect(text).toMatch(/\/\/ patients\s+\{\s+"kind": "path"/);
  expect(text).toMatch(/\n\}\n.*changed or removed:\n\/\/ no commands\n$/);
  expect(state.rules().map(({ match }) => match)).toEqual(["données/**", "write"]);
});

test("the comments of two equal items leave the file readable", async () => {
  const config = new Config(
    scratch({ "config.json": '{"version": 1, "env.pass": ["A", // one\n"A" /* t\nwo */]}' }),
  );
  await config.set("modelRetries", "2");
  expect(config.get("env.pass")).toEqual(["A", "A"]);
});

test("the command line refuses an unknown provider, and names the file and line of a slip", async () => {
  const machine = new Machine();
  expect(await machine.run(["config", "set", "model", "olama/qwen3"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Did you mean ollama?"),
  });
  await machine.ok("config", "set", "model", "ollama/library/qwen3");
  const stored = parseSettings(readFileSync(join(machine.home, "config.json")));
  expect(stored.model).toBe("ollama/library/qwen3");

  const file = join(scratch(), "mcp.json");
  writeFileSync(file, FILES["mcp.json"].text.replace('"args"', '"agrs"'));
  expect((await machine.run(["mcp-server", "add", file])).stderr).toContain(`${file}, line 3`);
  writeFileSync(file, FILES["mcp.json"].text);
  expect((await machine.run(["mcp-server", "add", file])).stderr).toContain("no effect here: one.tags");
});
