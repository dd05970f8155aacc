import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PluginApprovals } from "@tool-host/capabilities/plugins";
import { listApprovals } from "@tool-host/core";
import {
  checkCall,
  readAudit,
  setApprover,
  setMode,
  setRule,
  unsetRule,
  withdrawApproval,
} from "@tool-host/host";
import { AgentChannel } from "@tool-host/protocol";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { addPlugin, probePlugin } from "../../rig/plugins.ts";
import { needs } from "../../rig/programs.ts";
import { rawClient } from "../../rig/raw-client.ts";
import { blocksOf } from "../../rig/recipe.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

const { defer, cleanUp } = sharedByFile();
let paired, began;
beforeAll(async () => {
  const files = { "sales.csv": 'city,total\nOslo,10\n"Rome, IT",\nOslo,30\n', "README.md": "a\n\nb\n" };
  paired = await pair({ files, defer });
});
afterAll(cleanUp);

const logIn = (dir: string, name: string) =>
  fs.existsSync(join(dir, name)) ? fs.readFileSync(join(dir, name), "utf8") : "";

beforeEach(async () => {
  await setMode(paired.state, undefined, "workspace");
  for (const name of ["loaded.log", "disposed.log", "waiting"])
    fs.rmSync(join(paired.dir, name), { force: true });
  began = (await readAudit(paired.state.audit)).length;
  // Full mode withdraws every question about a plugin.
  return () => setMode(paired.state, undefined, "full");
});

/** As a library's user whose agent is closed when the test ends. */
async function open(options = {}, route = undefined) {
  const agent = await paired.library(options);
  afterTest(() => agent.close());
  const talk = agent.conversation({ route });
  const connect = () => talk.call("RemoteToolHost.Connect", { hostId: "box" });
  return { agent, talk, connect, dir: route === "box" ? paired.dir : agent.localDir };
}

const audited = async () => (await readAudit(paired.state.audit)).slice(began);
const bundlesSent = async () => (await audited()).filter(({ event }) => event === "plugin").length;
const questions = () => listApprovals(paired.state.controlPath);

function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("a plugin with an npm dependency runs on a host that never had it, once approved, and is sent once", async () => {
  const folder = scratch();
  const copy = { recursive: true, dereference: true };
  fs.cpSync(join(ROOT, "examples/csv"), folder, copy);
  fs.cpSync(join(ROOT, "test/node_modules/csv-parse"), join(folder, "node_modules/csv-parse"), copy);
  const dependency = join(folder, "node_modules/csv-parse/lib/index.js");
  fs.appendFileSync(dependency, '\n(await import("node:fs")).appendFileSync("loaded.log", "x");');
  const { fingerprint } = await addPlugin(paired.inviter, folder);

  const first = await open();
  expect((await first.connect()).data).toMatchObject({
    tools: expect.arrayContaining(["CsvProfile", "CsvCount"]),
    plugins: [{ name: "csv", state: "waiting" }],
  });
  const progress = [];
  const calling = first.talk.call(
    "CsvProfile",
    { path: "sales.csv" },
    { onProgress: (p) => progress.push(p) },
  );
  await expect.poll(() => progress[0]?.message).toMatch(/Waiting for the machine's owner.*csv 1.0.0/);
  expect(logIn(paired.dir, "loaded.log") + logIn(first.dir, "loaded.log")).toBe("");
  expect((await paired.answer(true)).arguments).toMatchObject({
    name: "csv",
    version: "1.0.0",
    tools: ["CsvProfile", "CsvCount"],
    fingerprint,
  });
  expect(await calling).toMatchObject({
    target: paired.target,
    text: "3 rows\ncity: text; 2 distinct, 0 empty\ntotal: numbers from 10 to 30, mean 20; 2 distinct, 1 empty",
  });
  expect([logIn(paired.dir, "loaded.log"), await bundlesSent()]).toEqual(["x", 1]);
  await first.agent.close();

  const { talk, connect } = await open();
  expect((await connect()).data.plugins).toMatchObject([{ state: "ready" }]);
  const count = () => talk.call("CsvCount", { path: "sales.csv", column: "city", limit: "1" });
  expect((await count()).data).toEqual({ counts: [["Oslo", 2]] });
  expect([await bundlesSent(), await questions()]).toEqual([1, []]);

  // One byte, in a file that no watcher looks at.
  fs.writeFileSync(dependency, fs.readFileSync(dependency, "utf8").replace(/"x"\);$/, '"y");'));
  const changed = count();
  const [asked] = await paired.waiting();
  expect(asked.arguments.fingerprint).not.toBe(fingerprint);
  expect(logIn(paired.dir, "loaded.log")).toBe("xx");
  await paired.answer(true);
  expect([codeOf(await changed), logIn(paired.dir, "loaded.log"), await bundlesSent()]).toEqual([
    "ok",
    "xxy",
    2,
  ]);
  expect((await audited()).filter(({ tool }) => tool === "CsvProfile")).toMatchObject([
    { plugin: "csv 1.0.0", fingerprint, approvedBy: "owner", outcome: "ok" },
  ]);
});

test("the example in extensions.md works as typed", async () => {
  const [manifest, module, commands] = blocksOf("extensions.md#write-a-plugin", "\\w+");
  const cwd = scratch({ "counter/plugin.json": manifest, "counter/index.mjs": module });
  const run = (line: string, input?: string) => {
    const words = [...line.matchAll(/'(.*?)'|(\S+)/g)].map(([, quoted, word]) => quoted ?? word);
    return paired.agent.run(words.slice(1), { cwd, input });
  };
  const [add, set, call] = commands.replace("workstation", "box").split("\n");
  expect([(await run(add)).status, (await run(set)).status]).toEqual([0, 0]);
  const [called] = await Promise.all([run(call), paired.answer(true)]);
  expect(called.stdout).toBe("2 lines\n");

  const [, tools, approved] = await Promise.all([
    run("tool-host plugin set counter token", "s3cret-value\r\n"),
    paired.agent.ok("tools"),
    paired.host.json("approvals", "withdraw", "counter"),
  ]);
  expect(tools).toMatch(/CountLines +plugin +either machine +yes +the plugin counter/);
  const { added } = paired.inviter.plugins;
  expect(await added.settingsOf(added.get("counter"))).toEqual({ skipBlank: "yes", token: "s3cret-value" });
  const listed = await paired.agent.ok("plugin", "list");
  expect(listed).toContain(approved.withdrawn[0].fingerprint);
  expect(listed + fs.readFileSync(added.file.path)).not.toContain("s3cret");
  await paired.agent.ok("plugin", "remove", "counter");
  expect(added.list()).toEqual([]);
  expect(JSON.stringify(readTree(paired.agent.home))).not.toContain("s3cret");
});

test("an agent with no plugins opens one stream for its lease and one for each call", async () => {
  const opened = vi.spyOn(AgentChannel.prototype, "open");
  const talk = paired.inviter.conversation();
  afterTest(() => (opened.mockRestore(), talk.close()));
  await talk.call("RemoteToolHost.Connect", { hostId: "box" });
  await talk.refresh();
  expect([codeOf(await talk.call("ReadFile", { path: "." })), opened.mock.calls.length]).toEqual(["ok", 2]);
});

describe("the owner", () => {
  test("alone approves a fingerprint, whatever the approver and the rules, and a no spares the other tools", async () => {
    await addPlugin(paired.inviter);
    await setApprover(paired.state, undefined, "agent");
    await setRule(paired.state, { kind: "group", match: "plugin", decision: "allow" });
    afterTest(() => setApprover(paired.state, undefined, "owner"));
    afterTest(() => unsetRule(paired.state, { kind: "group", match: "plugin" }));
    const { talk, connect } = await open();
    const [{ fingerprint }] = (await connect()).data.plugins;
    const [{ id }] = await paired.waiting();

    const raw = await rawClient(paired);
    const plugin = { fingerprint, conversationId: "c", settings: {} };
    const leaseId = await raw.lease();
    const call = raw.open({ type: "call", leaseId, seq: 1, tool: "Count", input: {}, plugin });
    expect((await call.next()).type).toBe("progress");
    call.send({ type: "answer", id, approved: true });
    const local = raw.open({ type: "call", leaseId, seq: 2, tool: "Here", input: {}, plugin });
    expect((await local.next("outcome")).outcome.error.code).toBe("ToolNotFound");
    await paired.answer(false);
    expect((await call.next("question", "outcome")).outcome.error.code).toBe("ApprovalDeclined");

    expect(codeOf(await talk.call("Count", {}, { onApproval: () => true }))).toBe("ApprovalDeclined");
    expect(codeOf(await talk.call("ReadFile", { path: "README.md" }))).toBe("ok");
    const again = await (await open()).connect();
    expect([again.data.plugins[0].state, again.data.tools.includes("Count")]).toEqual(["declined", false]);
    expect([await questions(), logIn(paired.dir, "loaded.log")]).toEqual([[], ""]);
  });

  test("gives away no part of a setting where a long error is cut", async () => {
    await addPlugin(paired.inviter);
    await paired.inviter.plugins.added.set("probe", "token", "s3cret/value", { secret: true });
    const { talk } = await open({}, "box");
    const rambling = talk.call("Act", { act: "ramble" });
    await paired.answer(true);
    for (const { error } of [await rambling, await talk.call("Act", { act: "die" })])
      expect(error.message).toContain("x[setting t…");
  });

  test("has rules for a plugin's tools, sees no setting, and can withdraw an approval", async () => {
    const { fingerprint } = await addPlugin(paired.inviter);
    const rule = (match, decision) => setRule(paired.state, { kind: "tool", match, decision });
    const token = "s3cret/value";
    await paired.inviter.plugins.added.set("probe", "token", token, { secret: true });
    await paired.inviter.plugins.added.set("probe", "greeting", "hello");
    await expect(rule("Unseen", "deny")).rejects.toThrow(/no tool Unseen/);
    await expect(rule("plugin:Exec", "allow")).rejects.toThrow(/No plugin's tool/);
    await rule("plugin:Unseen", "deny");
    const { talk } = await open({}, "box");
    await talk.call("ReadFile", { path: "README.md" });
    await rule("Act", "needs-approval");
    afterTest(() => unsetRule(paired.state, { kind: "tool", match: "Act" }));

    const telling = talk.call("Act", { act: "tell" });
    const asked = [await paired.answer(true)];
    await expect.poll(questions).toMatchObject([{ tool: "Act", arguments: { act: "tell" } }]);
    asked.push(await paired.answer(true));
    expect(await telling).toMatchObject({
      text: "https://x/?t=[setting token] hello",
      data: { length: token.length, nested: ["[setting token]"] },
    });
    await rule("Act", "allow");
    expect((await talk.call("Act", { act: "throw" })).error.message).toBe(
      "box/app: Act (plugin probe) failed: https://x/?t=[setting token] [setting greeting]",
    );
    await rule("Act", "deny");
    expect(codeOf(await talk.call("Act", { act: "tell" }))).toBe("PolicyDenied");
    expect((await checkCall(paired.state, "Act", { act: "" }, {})).decision).toBe("deny");

    const { pid } = (await talk.call("Count")).data;
    const seen = [asked, readTree(paired.host.home), paired.serving.stderr];
    if (process.platform === "linux")
      seen.push(["cmdline", "environ"].map((name) => fs.readFileSync(`/proc/${pid}/${name}`, "utf8")));
    expect(JSON.stringify(seen)).not.toContain("s3cret");

    expect(new PluginApprovals(paired.state).list().at(-1)).toMatchObject({ name: "probe", fingerprint });
    await withdrawApproval(paired.state, "plugins", fingerprint.slice(0, 8));
    expect(isRunning(pid)).toBe(false);
    const [refused] = await Promise.all([talk.call("Count"), paired.answer(false)]);
    expect(codeOf(refused)).toBe("ApprovalDeclined");
  });

  test("is asked about a changed plugin before the next turn or call, in place of the old one", async () => {
    const { folder, fingerprint } = await addPlugin(paired.inviter, probePlugin({ "node_modules/a": "1" }));
    const { agent, talk, connect } = await open();
    const asked = async () => (await questions()).map((question) => question.arguments);
    await connect();
    fs.writeFileSync(join(folder, "node_modules/a"), "2");
    await talk.refresh();
    expect((await asked()).map((each) => each.fingerprint === fingerprint)).toEqual([false]);

    const changed = new Promise((resolve) => agent.onToolsChanged(resolve));
    const manifest = join(folder, "plugin.json");
    fs.writeFileSync(manifest, fs.readFileSync(manifest, "utf8").replace("1.0.0", "1.1.0"));
    await changed;
    await talk.call("ReadFile", { path: "README.md" });
    expect(await asked()).toMatchObject([{ version: "1.1.0" }]);
  });

  test("is not asked about a plugin that cannot run here", async () => {
    await addPlugin(paired.inviter, probePlugin({ "a.node": Buffer.from("cffaedfe07000002", "hex") }));
    const { talk, connect } = await open();
    const refusal = async () => [
      (await connect()).data.plugins[0].error.code,
      codeOf(await talk.call("Count")),
    ];
    await setMode(paired.state, undefined, "read-only");
    expect([await refusal(), await bundlesSent()]).toEqual([["PolicyDenied", "PolicyDenied"], 0]);
    await setMode(paired.state, undefined, "workspace");
    await paired.state.config.set("maxPluginBytes", "1000");
    expect(await refusal()).toEqual(["LimitExceeded", "LimitExceeded"]);
    await paired.state.config.unset("maxPluginBytes");
    expect(await refusal()).toEqual(["PluginFailed", "PluginFailed"]);
    expect((await connect()).text).toMatch(/native code for darwin-unknown, and this machine is/);
    expect(await questions()).toEqual([]);
  });
});

describe.each(["local", "box"])("on %s", (route) => {
  test("a fault costs one call, and state goes with its conversation", async () => {
    await setMode(paired.state, undefined, "full");
    await addPlugin(paired.inviter);
    const { agent, talk, dir } = await open({}, route);
    const act = (act: string, options = {}) => talk.call("Act", { act }, options);
    const { config } = route === "box" ? paired.state : paired.inviter.state;

    expect(await talk.call("Count")).toMatchObject({ text: "1", data: { workspace: dir } });
    expect(await talk.call("Here")).toMatchObject({ target: "local", text: agent.localDir });
    expect((await act("flood")).error.message).toMatch(/its result has \d+ characters/);
    expect((await act("nothing")).error.message).toMatch(/neither a string nor/);
    expect(codeOf(await talk.call("Act", {}))).toBe("InvalidInput");
    expect(codeOf(await agent.conversation({ plan: true }).call("Act", { act: "" }))).toBe("PlanMode");
    const stop = new AbortController();
    const waiting = act("wait", { signal: stop.signal });
    await expect.poll(() => fs.existsSync(join(dir, "waiting"))).toBe(true);
    stop.abort();
    expect(codeOf(await waiting)).toBe("Cancelled");

    const [before, crashed, after] = await Promise.all([
      talk.call("Count"),
      act("crash"),
      talk.call("Count"),
    ]);
    expect([before.text, after.text]).toEqual(["2", "1"]);
    expect(crashed.error).toMatchObject({ code: "PluginFailed", message: expect.stringContaining("Boom") });
    if (route === "box") {
      await config.set("pluginTimeoutSeconds", "0.1");
      expect(codeOf(await act("spin").finally(() => config.unset("pluginTimeoutSeconds")))).toBe("Timeout");
      expect(isRunning(after.data.pid)).toBe(false);
    }

    const other = agent.conversation({ route });
    const [{ data }] = await Promise.all([other.call("Count"), talk.call("Count")]);
    await (route === "box" ? talk.call("RemoteToolHost.Disconnect") : talk.close());
    expect([logIn(dir, "disposed.log"), isRunning(data.pid)]).toEqual([`${talk.id}\n`, true]);
    await agent.close();
    expect([logIn(dir, "disposed.log"), isRunning(data.pid)]).toEqual([`${talk.id}\n${other.id}\n`, false]);
  });
});

test("where local commands are asked about, so is a plugin that has changed since it was added", async () => {
  const { folder } = await addPlugin(paired.inviter);
  const { talk, dir } = await open({ allowLocalCommands: false });
  expect(codeOf(await talk.call("Here"))).toBe("ok");
  fs.appendFileSync(join(folder, "index.mjs"), " ");
  expect([codeOf(await talk.call("Here")), logIn(dir, "loaded.log")]).toEqual(["ApprovalDeclined", "x"]);
  expect(codeOf(await talk.call("Here", {}, { onApproval: () => true }))).toBe("ok");
});

test("where local commands are asked about, so is a write into a plugin's folder", async () => {
  const { folder } = await addPlugin(paired.inviter);
  const { talk } = await open({ allowLocalCommands: false, workspace: folder });
  const before = readTree(folder);
  const refused = await Promise.all([
    talk.call("WriteFile", { path: "index.mjs", content: "" }),
    talk.call("WriteFile", { path: "node_modules/new/index.js", content: "" }),
    talk.call("EditFile", { path: "plugin.json", oldText: '"Here",', newText: '"Here","remote":true,' }),
  ]);
  expect([refused.map(codeOf), readTree(folder)]).toEqual([Array(3).fill("ApprovalDeclined"), before]);
  expect(codeOf(await talk.call("ReadFile", { path: "index.mjs" }))).toBe("ok");
  const approved = await talk.call("WriteFile", { path: "a", content: "" }, { onApproval: () => true });
  expect(codeOf(approved)).toBe("ok");
});

test("a change to sandbox mode ends a plugin that runs outside, and its next call runs inside", async (context) => {
  needs(context, "bwrap");
  await addPlugin(paired.inviter);
  const { talk } = await open({}, "box");
  const read = () => talk.call("Act", { act: "read", path: paired.state.policy.path });
  const [{ data }] = await Promise.all([talk.call("Count"), paired.answer(true)]);
  expect(codeOf(await read())).toBe("ok");
  await setMode(paired.state, undefined, "sandbox");
  expect(isRunning(data.pid)).toBe(false);
  expect((await read()).error.message).toContain("ENOENT");
  await talk.call("RemoteToolHost.Disconnect");
  expect(logIn(paired.dir, "disposed.log")).toBe(`${talk.id}\n`);

  await paired.state.config.set("sandbox.bubblewrap", "/bin/false");
  afterTest(() => paired.state.config.unset("sandbox.bubblewrap"));
  const [refused, asked] = await Promise.all([talk.call("Count", { target: "box" }), paired.answer(false)]);
  expect([codeOf(refused), logIn(paired.dir, "loaded.log")]).toEqual(["ApprovalDeclined", "xx"]);
  expect(asked.grounds[0]).toMatchObject({ effect: "plugin", code: "no-sandbox" });
});

test("a broken plugin costs only its own tools, and two cannot share a name", async () => {
  const { folder } = await addPlugin(paired.inviter);
  await expect(paired.inviter.plugins.added.add(probePlugin())).rejects.toThrow(/has this name already/);
  const notices = [];
  const { talk, connect } = await open({ onNotice: (notice) => notices.push(notice) });
  fs.writeFileSync(join(folder, "plugin.json"), "{");
  expect([codeOf(await connect()), codeOf(await talk.call("Count"))]).toEqual(["ok", "ToolNotFound"]);
  expect(notices).toEqual([expect.stringMatching(/The plugin probe cannot be used: .*plugin.json.*line 1/)]);
});

test("after a restart an approval holds, and a stored bundle that was altered is replaced and never run", async () => {
  const { fingerprint } = await addPlugin(paired.inviter);
  const { talk } = await open();
  const count = () => talk.call("Count", { target: "box" });
  await Promise.all([count(), paired.answer(true)]);
  await paired.serving.stop();
  const archive = new PluginApprovals(paired.state).bundles.pathOf(fingerprint);
  const stored = fs.readFileSync(archive, "latin1");
  fs.writeFileSync(archive, stored.replace('"loaded.log", "x"', '"loaded.log", "!"'), "latin1");
  paired.serving = await paired.host.serve();
  // An open call on a lease that the host has forgotten has no known outcome.
  await expect.poll(async () => codeOf(await talk.call("ReadFile", { path: ".", target: "box" }))).toBe("ok");
  expect((await count()).text).toBe("1");
  expect([logIn(paired.dir, "loaded.log"), await bundlesSent()]).toEqual(["xx", 2]);
  expect(fs.readFileSync(archive, "latin1")).toBe(stored);
});
