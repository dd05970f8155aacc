import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { EVERYTHING } from "../../rig/mcp-servers.ts";
import { KINDS } from "../../rig/model-formats.ts";
import { modelServer, scriptedLoop } from "../../rig/model-server.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest, readTree, writeFiles } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const { defer, cleanUp } = sharedByFile();
let box;

beforeAll(async () => {
  box = await pair({ approver: "agent", defer });
  await box.host.ok("policy", "command", "sh", "allow");
  writeFiles(join(box.agent.home, "agent/skills/tally"), {
    "SKILL.md": "---\nname: tally\ndescription: Keeps a tally.\n---\nRead notes.md, and run tally.sh there.",
    "notes.md": "The tally goes to the file that is named.",
    "tally.sh": 'echo ran >> "$1"; echo "tallied in $PWD"',
  });
});
afterAll(cleanUp);

const CONNECT = ["RemoteToolHost_Connect", { hostId: "box" }];
const DONE = { text: "Done." };

test.each(KINDS)("over %s, run edits remotely and uses a local skill, through every fault", async (kind) => {
  writeFiles(box.dir, { [`${kind}/a.txt`]: "price: 1\n" });
  const edit = ["EditFile", { path: `${kind}/a.txt`, oldText: "1", newText: '11 "€" 😀' }];
  const tally = ["Exec", { command: `sh ${kind}/tally.sh ${kind}/tally` }];
  const folderIn = ({ results }) => /^Folder: (.*)$/m.exec(results.join("\n"))[1];
  const server = await modelServer(kind, [
    { status: 429, error: "Rate limit reached", headers: { "retry-after": "0" } },
    { text: "Looking.", calls: [["RemoteToolHost_List"], ["SkillView", { name: "tally" }]] },
    { calls: [CONNECT, edit, ["WriteFile", `{"path": "${kind}/half", "content": "cut o`]] },
    (request) => ({
      calls: [
        ["ReadFile", { path: join(folderIn(request), "notes.md"), target: "local" }],
        [
          "RemoteToolHost_Transfer",
          {
            direction: "upload",
            localPath: join(folderIn(request), "tally.sh"),
            remotePath: `${kind}/tally.sh`,
          },
        ],
      ],
    }),
    { calls: [tally], cut: "break" },
    { calls: [tally] },
    { status: 503, headers: { "retry-after-ms": "1" } },
    { text: "Tallied: 好 😀" },
  ]);
  const model = await server.addTo(box.agent.home, { keyEnv: "MY_KEY" });
  const env = { MY_KEY: "the-secret-key" };
  const { status, stdout, stderr } = await box.agent.run(["run", "Tally.", "--model", model, "--json"], {
    env,
  });
  const { text, steps } = JSON.parse(stdout);

  expect([status, text], stderr).toEqual([0, "Tallied: 好 😀"]);
  expect(readTree(join(box.dir, kind))).toEqual({
    "a.txt": 'price: 11 "€" 😀\n',
    "tally.sh": expect.stringContaining("echo ran"),
    tally: "ran\n",
  });
  const calls = steps.flatMap((step) => step.calls);
  expect(calls.map(({ tool, target, error }) => `${tool} ${error?.code ?? target}`)).toEqual([
    "RemoteToolHost.List local",
    "SkillView local",
    `RemoteToolHost.Connect ${box.target}`,
    `EditFile ${box.target}`,
    "WriteFile InvalidInput",
    "ReadFile local",
    `RemoteToolHost.Transfer ${box.target}`,
    `Exec ${box.target}`,
  ]);
  expect(steps.map(({ retries }) => retries)).toEqual([1, 0, 0, 1, 1]);
  const positive = expect.toSatisfy((ms) => ms > 0);
  expect(steps[3]).toMatchObject({ modelMs: positive, networkMs: positive, toolMs: positive, approvalMs: 0 });
  expect([calls[5].networkMs, steps[3].usage]).toEqual([0, { inputTokens: 11, outputTokens: 7 }]);
  expect(stderr).toContain(`* [box/app] EditFile ${kind}/a.txt`);

  const [first, last] = [server.requests[0], server.requests.at(-1)];
  expect([first.key, first.system]).toEqual([env.MY_KEY, expect.stringContaining("Keeps a tally.")]);
  expect(last.system).toMatch(new RegExp(`system: ${process.platform}; shell: \\S+; workspace: ${box.dir}`));
  expect(last.body.tools).toEqual(first.body.tools);
  expect(last.results.join()).toMatch(new RegExp(`box .*online.*The tally goes.*tallied in ${box.dir}`, "s"));
  expect(stdout + stderr + JSON.stringify(readTree(box.agent.home))).not.toContain(env.MY_KEY);
});

test("a third-party MCP server's tool runs locally while the route is remote", async () => {
  await box.agent.ok("mcp-server", "add", "everything", "--env", "WHERE=agent-side", "--", ...EVERYTHING);
  afterTest(() => box.inviter.mcpServers.list.remove("everything"));
  const server = await modelServer("anthropic", [{ calls: [["mcp__everything__get-env"]] }, DONE]);
  const { steps } = await box.agent.json(
    "run",
    "Where?",
    "--on",
    "box",
    "--model",
    await server.addTo(box.agent.home),
  );
  expect(steps[0].calls).toMatchObject([{ ok: true, target: "local" }]);
  const { system, results } = server.requests[1];
  expect(system).toContain("Connected to box/app");
  expect(JSON.parse(results[0].replace("[on local]", ""))).toMatchObject({
    HOME: box.agent.env.HOME,
    WHERE: "agent-side",
  });
});

test("a resumed conversation starts disconnected, says so, and runs nothing locally by mistake", async () => {
  const write = ["WriteFile", { path: "resumed", content: "x" }];
  const script = [{ calls: [CONNECT] }, DONE, { calls: [write] }, { calls: [CONNECT, write] }, DONE];
  const { ask, loop, open, requests, dir } = await scriptedLoop("openai-chat", script, {
    home: box.agent.home,
  });
  await ask("First.");
  await loop.close();
  const { steps } = await (await open({ resume: loop.id })).ask("Second.");
  expect(requests[2].prompts).toEqual([
    "First.",
    expect.stringMatching(/disconnected.*box\/app.*Second\.$/s),
  ]);
  expect([steps[0].calls[0].error.code, readTree(dir)]).toEqual(["NotConnected", {}]);
  expect(readFileSync(join(box.dir, "resumed"), "utf8")).toBe("x");
});

test("the wait for an approval is reported apart, on either machine", async () => {
  const calls = ["remote", "local"].map((target) => ["ReadFile", { path: ".env", target }]);
  const options = { home: box.agent.home, on: "box", files: { ".env": "A=1" } };
  writeFiles(box.dir, options.files);
  const { ask, watcher } = await scriptedLoop("openai-chat", [{ calls }, DONE], options);
  watcher.onApproval = () => true;
  expect((await ask()).steps[0].calls.map(({ ok, approvalMs }) => ok && approvalMs > 0)).toEqual([
    true,
    true,
  ]);
});

test("a call is shown with the machine that will run it, also when that is not the route's", async () => {
  const [shown, results] = [[], []];
  const script = [
    { calls: [["Exec", { command: "cat", runInBackground: true, yieldTimeMs: 0, target: "local" }]] },
    () => ({
      calls: [["WriteStdin", { sessionId: results[0].data.sessionId, kill: true }], ["SkillView"], CONNECT],
    }),
    DONE,
  ];
  const { ask, watcher } = await scriptedLoop("openai-chat", script, { home: box.agent.home, on: "box" });
  watcher.onCall = ({ tool, place }) => shown.push([tool, place]);
  watcher.onResult = ({ result }) => results.push(result);
  await ask();
  expect(shown).toEqual([
    ["Exec", "local"],
    ["WriteStdin", "local"],
    ["SkillView", "local"],
    ["RemoteToolHost.Connect", undefined],
  ]);
});

test("chat's commands reach no model, and piped prompts stop at an /on that fails", async () => {
  const server = await modelServer("openai-chat", Array(5).fill(DONE));
  const input = "/plan Study it first\n/plan on\nMore\n/plan off\nDo it\n/on no such box\nMeant for there\n";
  const model = await server.addTo(box.agent.home);
  const { status, stderr } = await box.agent.run(["chat", "--model", model], { input });
  expect([status, stderr]).toEqual([1, expect.stringContaining("no such box")]);
  expect(server.requests.map(({ prompts, tools }) => [prompts.at(-1), tools.includes("WriteFile")])).toEqual([
    ["Study it first", false],
    ["More", false],
    ["Do it", true],
  ]);
});

test("chat streams, asks inline, and Ctrl-C ends the remote command but not the chat", async () => {
  const sleeper = ["Exec", { command: "echo $$ > pid; exec sleep 60" }];
  const server = await modelServer("openai-chat", [
    { text: "Thinking \x1b[2J aloud", cut: "hang" },
    { calls: [sleeper, ["WriteFile", { path: "never", content: "" }]] },
    { calls: [["Exec", { command: "touch unasked", target: "local" }]] },
    DONE,
  ]);
  const screen = atTerminal(
    box.agent,
    `tool-host chat --model ${await server.addTo(box.agent.home)}; echo "left $?"`,
  );
  await screen.after("local> ", "/on box\r");
  await screen.after("box/app> ", "one\rtwo\r");
  await screen.after("Thinking \\u001b[2J aloud", "\x03");
  await screen.after("box/app> ", "sleep\r");
  await screen.after("[box/app] Exec echo");
  await screen.after("Allow once?", "y\r");
  await expect.poll(() => readTree(box.dir).pid).toMatch(/\d\n/);
  screen.pty.write("\x03");
  await screen.after("box/app> ", "touch\r");
  expect(() => process.kill(Number(readTree(box.dir).pid), 0)).toThrow("ESRCH");
  await screen.after("Exec on this machine");
  await screen.after("Allow once?", "n\r");
  await screen.after("Done.");
  await screen.after("box/app> ", "\x04");
  await screen.after("--resume");
  await screen.after("left 0");
  expect([join(box.dir, "never"), join(box.agent.root, "unasked")].map(existsSync)).toEqual([false, false]);
  const { prompts, results } = server.requests.at(-1);
  expect(prompts[0]).toMatch(/^one\ntwo\n\n.*interrupted.*\n\nsleep$/);
  expect(results.map((text) => text.split(":")[0])).toEqual(["Cancelled", "Cancelled", "ApprovalDeclined"]);
});

test("a yes that comes too late for one question does not answer the next", async () => {
  const machine = new Machine();
  const limit = (seconds) =>
    writeFiles(machine.home, { "config.json": `{"version": 1, "approvalTimeoutSeconds": ${seconds}}` });
  const touch = { calls: [["Exec", { command: "touch made" }]] };
  const server = await modelServer("anthropic", [touch, () => (limit(60), touch), DONE]);
  limit(0.2);
  const screen = atTerminal(machine, `tool-host run Go --model ${await server.addTo(machine.home)}`);
  await screen.after("Press Enter to see it", "y\r");
  await screen.after("Allow once?", "n\r");
  await screen.after("Done.");
  expect(server.requests[2].results.join()).toMatch(/^ApprovalExpired.*ApprovalDeclined/s);
});

test.each([
  ["anthropic", "ANTHROPIC", ""],
  ["openai-chat", "OPENAI", "/v1/"],
])(
  "the usual variables reach %s with no set-up, and a key that comes back is struck out",
  async (kind, prefix, path) => {
    const refusal = ({ key }) => ({ status: 401, error: `Incorrect key ${key}` });
    const server = await modelServer(kind, [
      { text: "Hi.", calls: [["FindFiles", { pattern: "none" }]] },
      refusal,
    ]);
    const env = { [`${prefix}_BASE_URL`]: server.origin + path, [`${prefix}_API_KEY`]: "sk-usual\r\n" };
    const { status, stdout, stderr } = await new Machine().run(["run", "-"], {
      env,
      input: "\uFEFFHello\r\n",
    });
    expect(server.requests[0]).toMatchObject({
      key: "sk-usual",
      prompts: ["Hello"],
      body: { model: "scripted" },
    });
    expect([status, stdout]).toEqual([1, "Hi.\n"]);
    expect(stderr).toContain(`Incorrect key [key]. Check ${prefix}_API_KEY.`);
  },
);

test("a provider is added, checked and removed, and gets no key but its own", async () => {
  const [machine, server] = [new Machine(), await modelServer("anthropic", [DONE, DONE])];
  await machine.ok("provider", "add", "mine", "--kind", "anthropic", "--base-url", server.origin);
  const env = { ANTHROPIC_API_KEY: "not-for-it", ANTHROPIC_BASE_URL: server.origin };
  const { status, stdout } = await machine.run(["provider", "check", "mine"], { env });
  expect([status, server.requests[0].key]).toEqual([1, undefined]);
  expect(stdout).toMatch(/streaming +ok\ntool calling +missing/);
  await machine.ok("provider", "remove", "mine");
  const { providers } = await machine.json("provider", "list");
  expect(providers.map(({ name }) => name)).toEqual(["anthropic", "openai", "ollama"]);
});

test("the command to go on keeps the route and plan mode, and unread input is named", async () => {
  const server = await modelServer("openai-chat", [DONE]);
  const model = await server.addTo(box.agent.home);
  const input = "/plan\n/tmp is full\n";
  const { stderr } = await box.agent.run(["chat", "--model", model, "--on", "box"], { input });
  expect(server.requests.map(({ prompts }) => prompts)).toEqual([["/tmp is full"]]);
  expect(stderr).toMatch(/--resume \w+ --on box\/app --plan\n$/);
  await atTerminal(box.agent, "echo log | tool-host run ''").after("not sent standard input");
});
