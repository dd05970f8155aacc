import { existsSync } from "node:fs";
import { join } from "node:path";
import { AgentProcess } from "@tool-host/agent";
import { acceptInvite, examineInvite, HostState, setRule, toWorkspace } from "@tool-host/host";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { mcpClient, SDKS, YES } from "../../rig/mcp.ts";
import { scriptedLoop } from "../../rig/model-server.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

let rig;
const hosts = {};

// `@free` run anything. `@ask` put their questions to the agent's person, and `box` to its owner.
beforeAll(async () => {
  rig = await pair({ defer });
  const lab = [
    ["w1", "full", ["free", "all"]],
    ["w2", "full", ["free", "all", "hidden"]],
    ["a1", "workspace", ["ask"]],
    ["a2", "workspace", ["ask"]],
    ["a3", "workspace", ["ask"]],
    ["off", "full", ["all"]],
  ];
  const serving = [];
  for (const [name, mode, tags] of lab) {
    const [machine, dir] = [new Machine(defer), scratch({ name }, defer)];
    const state = new HostState(machine.home);
    const { url } = await rig.inviter.directory.invite({ name, hours: 1, tags });
    const terms = { workspace: toWorkspace(state, dir, "app"), mode, approver: "agent" };
    const { machineId } = await acceptInvite(state, await examineInvite(url), terms);
    hosts[name] = { dir, state, id: machineId };
    if (name !== "off") serving.push(machine.serve());
  }
  await Promise.all([...serving, rig.inviter.directory.all()]);
}, 60_000);

/** A conversation, and the questions that its person was asked. */
async function talking(answer = () => true, options = {}) {
  const asked = [];
  const onApproval = (request) => (asked.push(request), answer(request));
  const agent = await rig.library({ onApproval });
  afterTest(() => agent.close());
  const talk = agent.conversation(options);
  const exec = (target, command, more = {}) => talk.call("Exec", { target, command, ...more });
  return { agent, talk, exec, asked };
}

const statuses = ({ data }) => data.results.map(({ place, status }) => `${place} ${status}`);
const having = (file) => Object.keys(hosts).filter((name) => existsSync(join(hosts[name].dir, file)));

describe("results", () => {
  test("List gives tags", async () => {
    const { talk } = await talking();
    expect((await talk.call("RemoteToolHost.List")).text).toMatch(
      /^w1 .*; tags: (@free, @all|@all, @free)$/m,
    );
  });

  test.each([["@free"], ["w1,w2"], [["w1", "@free"]], ['["w1", "w2"]']])(
    "%j runs once on each",
    async (target) => {
      const { exec } = await talking();
      const { data, text } = await exec(target, "cat name");
      expect(data).toMatchObject({
        ok: true,
        results: ["w1", "w2"].map((place) => ({
          place,
          target: `${hosts[place].id}/app`,
          data: { output: place },
        })),
      });
      expect(text).toMatch(/^2 of 2 succeeded\.\n\[w1: ok\]\n\| w1\n\| .*\n\[w2: ok\]\n\| w2\n/);
    },
  );

  test("one machine's failure stops no other, and a command that timed out has not succeeded", async () => {
    const { exec } = await talking();
    const result = await exec("@all/app", "[ $(cat name) = w1 ]");
    expect(statuses(result)).toEqual(["off/app offline", "w1/app ok", "w2/app failed"]);
    expect(result.data.ok).toBe(false);
    expect(statuses(await exec(["w1"], "sleep 600", { timeoutMs: 1 }))).toEqual(["w1 timeout"]);
  });

  test("a slip runs nothing anywhere", async () => {
    const { exec } = await talking();
    await rig.inviter.directory.invite({ name: "of", hours: 1 });
    const slips = ["w1,nobody", "w1,@fre", "w1,of", "w1,,w2", [], ["w1", 2], ["w1", ""]];
    const results = await Promise.all(slips.map((target) => exec(target, "touch slip")));
    expect(results.map(codeOf)).toEqual([
      ...Array(3).fill("HostNotRegistered"),
      ...Array(4).fill("InvalidInput"),
    ]);
    expect(codeOf(await exec("@free", "touch slip", { timeout: 1 }))).toBe("InvalidInput");
    expect(having("slip")).toEqual([]);
  });

  test("other tools refuse a group", async () => {
    const { talk, agent } = await talking();
    const results = await Promise.all([
      talk.call("ReadFile", { path: "name", target: "@free" }),
      talk.call("ReadFile", { path: "name", target: ["w1"] }),
      talk.call("RemoteToolHost.Connect", { hostId: "w1,w2" }),
      agent.conversation({ route: "@free" }).call("ReadFile", { path: "name" }),
    ]);
    for (const { error } of results) expect(error.message).toContain("Only the target of Exec and Transfer");
  });

  test("a command that still runs is followed by its id alone", async () => {
    const { exec, talk } = await talking();
    const { text } = await exec("@free", "read word; echo $word $(cat name)", { runInBackground: true });
    const ids = [...text.matchAll(/^\[w\d: running, sessionId (.*)\]$/gm)].map(([, id]) => id);
    const typed = ids.map((sessionId) =>
      talk.call("WriteStdin", { sessionId, input: "hi\n", closeStdin: true, yieldTimeMs: 9000 }),
    );
    expect((await Promise.all(typed)).map(({ data }) => data.output)).toEqual(["hi w1\n", "hi w2\n"]);
  });

  test("a download goes into a folder for each machine", async () => {
    const { talk, agent } = await talking();
    await talk.call("RemoteToolHost.Transfer", {
      direction: "download",
      remotePath: "name",
      localPath: "got",
      target: ["@free"],
    });
    expect(readTree(agent.localDir)).toEqual({ "got/w1/name": "w1", "got/w2/name": "w2" });
  });

  test("cancelling ends the command on each machine", async () => {
    const [{ talk }, stop] = [await talking(), new AbortController()];
    const calling = talk.call(
      "Exec",
      { target: "@free", command: "touch began; sleep 600" },
      { signal: stop.signal },
    );
    await expect.poll(() => having("began"), { timeout: 10_000 }).toEqual(["w1", "w2"]);
    stop.abort();
    expect(statuses(await calling)).toEqual(["w1 cancelled", "w2 cancelled"]);
  });
});

describe("checks", () => {
  test("plan mode and tool groups hold, and hooks judge each machine's call", async () => {
    const { agent, exec } = await talking();
    const call = (options) =>
      agent.conversation(options).call("Exec", { target: "@free", command: "touch hooked" });
    expect(codeOf(await call({ plan: true }))).toBe("PlanMode");
    expect(codeOf(await call({ groups: ["read"] }))).toBe("ToolNotFound");
    agent.registerHook({ before: ({ place }) => (place === "w2/app" ? { block: "Not there." } : {}) });
    expect(statuses(await exec("@free", "touch hooked"))).toEqual(["w1 ok", "w2 denied"]);
    expect(having("hooked")).toEqual(["w1"]);
  });

  test("a remote-only agent's tag stands for its one place", async () => {
    const agent = new AgentProcess({ home: rig.agent.home, workspace: scratch(), onlyOn: "w1" });
    afterTest(() => agent.close());
    const exec = (target) => agent.conversation().call("Exec", { target, command: "touch only" });
    for (const target of ["w1,w2", "w1,local"]) expect(codeOf(await exec(target))).toBe("PolicyDenied");
    expect(having("only")).toEqual([]);
    expect(statuses(await exec("@free"))).toEqual(["w1 ok"]);
    expect(having("only")).toEqual(["w1"]);
  });
});

describe("questions", () => {
  test.each([true, false])("one answer (%s) holds for all that ask, and for no later call", async (yes) => {
    const { exec, asked } = await talking(() => yes);
    const result = await exec("@ask,w1", `touch asked-${yes}`);
    expect(asked).toMatchObject([
      { target: "a1,a2,a3", summary: expect.stringMatching(/^For a1, a2, a3: /) },
    ]);
    expect(result.data.ok).toBe(yes);
    expect(having(`asked-${yes}`)).toEqual(yes ? ["w1", "a1", "a2", "a3"] : ["w1"]);
    await exec("@ask", `touch asked-${yes}`);
    expect(asked).toHaveLength(2);
  });

  test("a host with other grounds gets its own question, and an owner is still asked", async () => {
    await setRule(hosts.a3.state, { kind: "command", match: "touch grounds", decision: "needs-approval" });
    afterTest(() => hosts.a3.state.policy.update((policy) => void (policy.rules = [])));
    const { exec, asked } = await talking(({ target }) => target === "a1,a2");
    const calling = exec("@ask,box", "touch grounds");
    await expect.poll(() => asked.length, { timeout: 10_000 }).toBe(2);
    await expect.poll(() => having("grounds"), { timeout: 10_000 }).toEqual(["a1", "a2"]);
    expect(existsSync(join(rig.dir, "grounds"))).toBe(false);
    await rig.answer(true);
    expect(statuses(await calling)).toEqual(["a1 ok", "a2 ok", "a3 denied", "box ok"]);
    expect(asked.map(({ target }) => target).sort()).toEqual(["a1,a2", `${hosts.a3.id}/app`].sort());
  });

  test("an upload of a secret asks once about this machine, and once about the others", async () => {
    const { talk, agent, asked } = await talking();
    writeFiles(agent.localDir, { ".env": "A=1" });
    await talk.call("RemoteToolHost.Transfer", {
      direction: "upload",
      localPath: ".env",
      remotePath: ".envrc",
      target: "@ask",
    });
    expect(asked.map(({ target }) => target)).toEqual(["local", "a1,a2,a3"]);
    expect(asked[0].summary).toMatch(/^For a1, a2, a3: /);
    expect(having(".envrc")).toEqual(["a1", "a2", "a3"]);
  });

  test("a secret that one machine's folder holds is asked about by itself", async () => {
    writeFiles(hosts.a1.dir, { "out/log": "1" });
    writeFiles(hosts.a2.dir, { "out/log": "2", "out/.env": "A=1" });
    const { talk, agent, asked } = await talking(() => false);
    await talk.call("RemoteToolHost.Transfer", {
      direction: "download",
      localPath: ".",
      remotePath: "out",
      target: "a1,a2",
    });
    expect(asked).toMatchObject([{ target: `${hosts.a2.id}/app`, grounds: [{ code: "secret" }] }]);
    expect(readTree(agent.localDir)).toEqual({ "a1/out/log": "1" });
  });
});

describe("surfaces", () => {
  test.each(SDKS)("MCP (%s) shows one form, and gives long output in one answer", async (sdk) => {
    const forms = [];
    const onForm = ({ message }) => (forms.push(message), YES);
    const { call } = await mcpClient(rig.agent, { sdk, onForm });
    const command = "yes $(cat name) | head -c 30000";
    const { text, more } = await call("Exec", { target: "@ask", command, maxOutputChars: 30_000 });
    expect(forms).toEqual([expect.stringMatching(/^Allow Exec on a1,a2,a3\?/)]);
    expect(more).toBeUndefined();
    expect(text.match(/^\[a\d: ok\]$/gm)).toHaveLength(3);
  });

  test("a model reaches a group through CallTool", async () => {
    const call = ["CallTool", { name: "Exec", arguments: { command: "cat name" }, target: ["w1", "w2"] }];
    const script = [{ calls: [call] }, { text: "Done." }];
    const { ask, requests } = await scriptedLoop("anthropic", script, { home: rig.agent.home });
    await ask();
    expect(requests[1].results.join()).toMatch(/\[w1: ok\]\n\| w1\n.*\[w2: ok\]\n\| w2\n/s);
  });

  test("an API key's tags neither reach nor name other machines, and its task has one question", async () => {
    const server = rig.agent.start(["api", "--port", "0"]);
    const flags = ["--group", "exec", "--approver", ...["w1", "a1", "a2"].flatMap((name) => ["--on", name])];
    const { key } = await rig.agent.json("api", "key", "create", "lab", ...flags);
    const [, url] = await server.says(/listens on (http:\S+)/);
    const headers = { authorization: `Bearer ${key}` };
    const send = async (path, body?) =>
      (
        await fetch(`${url}/v1/${path}`, {
          headers,
          ...(body && { method: "POST", body: JSON.stringify(body) }),
        })
      ).json();
    const exec = (target) => send("calls", { tool: "Exec", input: { target, command: "touch keyed" } });

    const refusals = await Promise.all(
      ["@hidden", "@hiden", "w1,w2", "w1,nobody", "w1,w", "w1,w2,w2/x"].map(exec),
    );
    const said = refusals.map(({ error }) => `${error.code} ${error.message}`);
    expect(said).toEqual(said.map(() => said[0]));
    expect(refusals[0].error.message).not.toMatch(/w2|hidden/);
    expect(having("keyed")).toEqual([]);

    const { taskId, approvals } = (await exec(["@all", "@ask"])).error.detail;
    expect(approvals).toMatchObject([{ target: "a1,a2" }]);
    await send(`tasks/${taskId}/answer`, { approvalId: approvals[0].id, approved: true });
    expect(statuses(await send(`tasks/${taskId}?waitSeconds=15`))).toEqual(["w1 ok", "a1 ok", "a2 ok"]);
    expect(having("keyed")).toEqual(["w1", "a1", "a2"]);
  });

  test("call --on takes a group, and fails if a machine does", async () => {
    const call = (place) => rig.agent.run(["call", "Exec", '{"command": "cat name"}', "--on", place]);
    expect(await call("@free")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("[w2: ok]\n| w2\n"),
    });
    expect(await call("@all")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("[off: offline]"),
    });
  });

  test("exec asks once too, also for the machines that wait for their turn", async () => {
    const terminal = atTerminal(rig.agent, "tool-host exec @ask --parallel 1 -- touch typed");
    await terminal.after("For a1, a2, a3");
    await terminal.after("[y/N]", "y\r");
    await terminal.after("3 of 3 succeeded");
    expect(having("typed")).toEqual(["a1", "a2", "a3"]);
  });
});
