import { describe, expect, test } from "vitest";
import * as z from "zod";
import { createAgent } from "../../../dist/index.js";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

async function localAgent(options = {}, files = {}) {
  const workspace = scratch(files);
  const agent = await createAgent({ home: scratch(), workspace, ...options });
  afterTest(() => agent.close());
  return Object.assign(agent, { workspace });
}

describe("the library", () => {
  test("plan mode refuses whatever changes anything, on either machine", async () => {
    const { connect, dir } = await pair({ mode: "full" });
    const talk = await connect({}, { plan: true });
    for (const target of ["local", "remote"]) {
      expect(codeOf(await talk.call("WriteFile", { path: "a", content: "", target }))).toBe("PlanMode");
      expect(codeOf(await talk.call("Exec", { command: "touch a", target }))).toBe("PlanMode");
      expect(codeOf(await talk.call("ReadFile", { path: ".", target }))).toBe("ok");
    }
    expect([readTree(dir), readTree(talk.localDir)]).toEqual([{}, {}]);
  });

  test("conversations share a lease, which ends with the last of them", async () => {
    const { connect, host, dir } = await pair({ files: { "AGENTS.md": "" } });
    const first = await connect();
    const second = first.agent.conversation();
    const connected = await second.call("RemoteToolHost.Connect", { hostId: "box" });
    expect(connected.data).toMatchObject({
      path: dir,
      mode: "workspace",
      os: process.platform,
      tools: expect.arrayContaining(["Exec"]),
    });
    expect(connected.text).toContain("AGENTS.md");
    await first.call("RemoteToolHost.Disconnect");
    expect((await host.json("status")).leases).toHaveLength(1);
    await first.agent.close();
    expect((await host.json("status")).leases).toEqual([]);
    expect(codeOf(await second.call("ReadFile", { path: "." }))).toBe("Cancelled");
  });

  test("many calls at once each get their own result", async () => {
    const names = Array.from({ length: 300 }, (_, at) => `f${at}`);
    const talk = await (
      await pair({ files: Object.fromEntries(names.map((name) => [name, name])) })
    ).connect();
    const results = await Promise.all(names.map((path) => talk.call("ReadFile", { path })));
    expect(results.map((result) => result.data?.content ?? result.error)).toEqual(names);
  });

  test("tools come and go at run time, and groups limit them", async () => {
    const agent = await localAgent();
    let changes = 0;
    agent.onToolsChanged(() => changes++);
    const double = {
      name: "Double",
      description: "",
      group: "maths",
      input: z.object({ n: z.number() }),
      run: ({ n }) => String(2 * n),
    };
    const remove = agent.registerTool(double);
    const talk = agent.conversation({ groups: ["maths"] });
    expect(talk.tools().map(({ name }) => name)).toEqual(["Double"]);
    expect(await talk.call("Double", { n: "4" })).toEqual({ ok: true, target: "local", text: "8", data: {} });
    expect(codeOf(await talk.call("Double", { n: 4, target: "remote" }))).toBe("InvalidInput");
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("ToolNotFound");
    expect(codeOf(await agent.conversation({ plan: true }).call("Double", { n: 4 }))).toBe("PlanMode");
    expect(() => agent.registerTool({ ...double, name: "RemoteToolHost_List" })).toThrow(/already/);
    remove();
    expect([codeOf(await talk.call("Double", { n: 4 })), changes]).toEqual(["ToolNotFound", 2]);
  });

  test("a near miss of a group gets one notice, and a group that is yet to come gets none", async () => {
    const notices = [];
    const agent = await localAgent({ onNotice: (notice) => notices.push(notice) });
    const early = agent.conversation({
      groups: ["read", "maths", "excel", "plugin", "mcp", "custom", false],
    });
    agent.registerTool({ name: "One", description: "", group: "maths", run: () => "1" });
    expect([(await early.call("One")).text, notices]).toEqual(["1", []]);

    const meant = { raed: "read", Write: "write", skill: "skills", plugins: "plugin", math: "maths" };
    const mistyped = () => agent.conversation({ groups: Object.keys(meant) }).tools();
    expect([mistyped(), mistyped()]).toEqual([[], []]);
    expect(notices).toEqual(
      Object.entries(meant).map(([typed, group]) =>
        expect.stringMatching(`group ${typed},.* mean ${group}\\?`),
      ),
    );
  });

  test("a near miss of an option is refused, since it may have been a limit", async () => {
    const made = localAgent({ allowLocalCommand: false }).then(() => "made");
    await expect(made).rejects.toThrow(/createAgent.* allowLocalCommand\. Did you mean allowLocalCommands\?/);
    const agent = await localAgent();
    expect(() => agent.conversation({ group: ["read"] })).toThrow(/group\. Did you mean groups\?/);
    expect(agent.conversation({ plan: true, label: "of the caller's own" }).route).toBe("local");
  });

  test("a tool may give JSON Schema, and its failure is a result", async () => {
    const agent = await localAgent();
    const inputSchema = { type: "object", properties: { why: { type: "string" } }, required: ["why"] };
    agent.registerTool({
      name: "Fail",
      description: "",
      inputSchema,
      run: ({ why }) => Promise.reject(new Error(why)),
    });
    expect(codeOf(await agent.conversation().call("Fail", {}))).toBe("InvalidInput");
    expect((await agent.conversation().call("Fail", { why: "no" })).error).toEqual({
      code: "Internal",
      message: "no",
      retryable: false,
    });
  });

  test.each([
    ["no handler", undefined, "ApprovalDeclined"],
    ["a handler that throws", () => JSON.parse(""), "ApprovalDeclined"],
    ["a handler that answers something other than true", () => "no", "ApprovalDeclined"],
    ["a handler that agrees", async () => true, "ok"],
  ])("a local secret is asked about, with %s", async (_name, onApproval, code) => {
    const agent = await localAgent({ onApproval }, { ".env": "A=1" });
    expect(codeOf(await agent.conversation().call("ReadFile", { path: ".env" }))).toBe(code);
  });

  test("bad arguments name the cause", async () => {
    const talk = (await localAgent()).conversation();
    const messageOf = async (tool, input) => (await talk.call(tool, input)).error.message;
    expect(await messageOf("ReadFiel", {})).toContain("Did you mean ReadFile?");
    expect(await messageOf("ReadFile", {})).toContain("path: it is required");
    expect(await messageOf("ReadFile", { path: "a", ofset: 2 })).toContain("Did you mean offset?");
    expect(await messageOf("ReadFile", [])).toContain("JSON object");
  });

  test("the home folder never becomes the workspace by default", async () => {
    const machine = new Machine();
    const { stdout } = await machine.run(["call", "ReadFile", '{"path":"."}', "--json"], {
      cwd: machine.env.HOME,
    });
    expect(codeOf(JSON.parse(stdout))).toBe("WorkspaceNotFound");
  });
});
