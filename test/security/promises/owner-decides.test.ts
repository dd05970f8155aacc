import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { rawClient } from "../../rig/raw-client.ts";
import { readTree } from "../../rig/scratch.ts";

describe("the owner decides", () => {
  test("deny holds against a client that skips the agent's checks", async () => {
    const paired = await pair({ mode: "full" });
    await paired.host.ok("policy", "set", "Exec", "deny");
    await paired.host.ok("policy", "path", "locked", "deny");
    const client = await rawClient(paired);
    const leaseId = await client.lease();
    let seq = 0;
    const call = async (tool, input, more = {}) =>
      codeOf(
        (await client.open({ type: "call", leaseId, seq: ++seq, tool, input, ...more }).next("outcome"))
          .outcome,
      );

    expect(await call("Exec", { command: "touch ran" })).toBe("PolicyDenied");
    expect(await call("Exec", { command: "touch ran" }, { approved: true, mode: "full", piped: true })).toBe(
      "PolicyDenied",
    );
    expect(await call("Exec", { command: "touch ran", approved: true })).toBe("InvalidInput");
    expect(await call("WriteFile", { path: "x/../locked/a", content: "" })).toBe("PolicyDenied");
    expect(
      await call("WriteFile", { path: paired.state.policy.path, content: '{"version":1,"rules":[]}' }),
    ).toBe("PolicyDenied");
    expect(await call("ReadFile", { path: join(paired.host.home, "host/credentials.json") })).toBe(
      "PolicyDenied",
    );
    expect((await client.open({ type: "policy", rules: [] }).next()).error.code).toBe("ProtocolMismatch");
    expect(readTree(paired.dir)).toEqual({});
  });

  test("an agent cannot answer a question that is the owner's", async () => {
    const paired = await pair();
    const client = await rawClient(paired);
    const leaseId = await client.lease();
    const call = client.open({
      type: "call",
      leaseId,
      seq: 1,
      tool: "Exec",
      input: { command: "touch ran" },
    });
    const [{ id }] = await paired.waiting();
    call.send({ type: "answer", id, approved: true });
    await client.open({ type: "ping" }).next();
    await paired.answer(false);
    expect(codeOf((await call.next("outcome")).outcome)).toBe("ApprovalDeclined");
    expect(readTree(paired.dir)).toEqual({});
  });

  test("the agent's person answers once a call, and only while the owner lets them", async () => {
    const { connect, host, dir, target, answer } = await pair({ approver: "agent" });
    const asked = [];
    let beforeAnswering = async () => {};
    const talk = await connect({
      onApproval: async (request) => (asked.push(request), await beforeAnswering(), true),
    });
    const exec = { command: "echo x >> ran" };
    expect([codeOf(await talk.call("Exec", exec)), codeOf(await talk.call("Exec", exec))]).toEqual([
      "ok",
      "ok",
    ]);
    expect(asked).toMatchObject([{ tool: "Exec", arguments: exec, target }, { arguments: exec }]);
    expect(codeOf(await (await connect()).call("Exec", exec))).toBe("ApprovalDeclined");

    const revoked = new Promise(
      (resolve) => (beforeAnswering = () => host.ok("policy", "approver", "owner").then(resolve)),
    );
    const late = talk.call("Exec", exec);
    await revoked;
    await talk.call("ReadFile", { path: "ran" });
    await answer(false);
    expect(codeOf(await late)).toBe("ApprovalDeclined");
    expect(readTree(dir)).toEqual({ ran: "x\nx\n" });
  });

  test("a workspace serves one agent at a time, but all of that agent's processes", async () => {
    const first = await pair({ files: { "sub/a.txt": "a" } });
    const second = await pair({ host: first.host, dir: join(first.dir, "sub") });
    await first.host.ok("resume"); // Any command of the owner's makes the host look at its pairings.
    await first.serving.says(/Online for/, 2);
    const talk = await first.connect();
    const read = ["call", "ReadFile", '{"path":"."}', "--on", "box"];

    expect((await second.agent.json(...read)).error).toMatchObject({
      code: "WorkspaceBusy",
      retryable: true,
    });
    expect((await second.agent.json("list")).machines[0].workspaces).toEqual([{ id: "app", busy: true }]);
    expect(await first.agent.json(...read)).toMatchObject({ ok: true, target: first.target });
    await talk.call("RemoteToolHost.Disconnect");
    expect(codeOf(await second.agent.json(...read))).toBe("ok");
  });

  test("pause refuses calls and withdraws approvals, until resume", async () => {
    const { connect, host, agent, waiting, dir } = await pair();
    const talk = await connect();
    const asking = talk.call("Exec", { command: "touch ran" });
    await waiting();
    await host.ok("pause");
    expect(codeOf(await asking)).toBe("HostPaused");
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("HostPaused");
    expect((await agent.json("list")).machines).toMatchObject([{ online: true, paused: true }]);
    expect(await host.json("status")).toMatchObject({ state: "paused", approvals: 0 });
    await host.ok("resume");
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("ok");
    expect((await host.json("status")).state).toBe("connected");
    expect(readTree(dir)).toEqual({});
  });

  test("after the owner's disconnect, only Connect gets back in", async () => {
    const { connect, host, serving } = await pair({ mode: "full" });
    const talk = await connect();
    const running = talk.call("Exec", { command: "sleep 600", yieldTimeMs: 300_000 });
    await serving.says(/sleep 600/);
    await host.ok("disconnect");
    expect(codeOf(await running)).toBe("LeaseLost");
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("LeaseLost");
    expect(codeOf(await talk.call("ReadFile", { path: ".", target: "box" }))).toBe("LeaseLost");
    expect((await host.json("status")).state).toBe("standby");
    await talk.call("RemoteToolHost.Connect", { hostId: "box" });
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("ok");
  });

  test("nothing changes while it cannot be recorded, but pausing and revoking work", async () => {
    const { connect, host, state, dir, serving } = await pair({ mode: "full" });
    const talk = await connect();
    await talk.call("ReadFile", { path: "." });
    rmSync(state.audit.path);
    mkdirSync(state.audit.path);
    const refused = await talk.call("WriteFile", { path: "a", content: "" });
    expect(refused.error).toMatchObject({
      code: "PolicyDenied",
      message: expect.stringContaining("audit log"),
    });
    expect(readTree(dir)).toEqual({});
    expect((await host.run(["policy", "set", "Exec", "allow"])).status).toBe(1);
    await host.ok("pause");
    expect(codeOf(await talk.call("ReadFile", { path: "." }))).toBe("HostPaused");
    await host.ok("revoke", state.pairings.read().pairings[0].agent.id);
    expect(await serving.exited).toBe(0);
  });

  test("revoking cuts the agent off even when it cannot be stored, and says so", async () => {
    const { connect, host, state } = await pair();
    const talk = await connect();
    mkdirSync(`${state.pairings.path}.new`);
    const revoked = await host.run(["revoke", state.pairings.read().pairings[0].agent.id]);
    expect(revoked).toMatchObject({ status: 1, stderr: expect.stringContaining("cut off, but only until") });
    expect((await talk.call("ReadFile", { path: "." })).ok).toBe(false);
  });

  test("settings that cannot be read refuse calls with the reason", async () => {
    const { library, host } = await pair();
    writeFileSync(join(host.home, "config.json"), '{"version": 1, "heartbeatSeconds": "5m"}');
    const result = await (await library()).conversation().call("ReadFile", { path: ".", target: "box" });
    expect(result.error.message).toContain("config.json");
  });

  test("a denial says neither where a link leads nor all of a huge command", async () => {
    const { connect, dir } = await pair({ mode: "read-only" });
    symlinkSync("/nowhere/merger-plans", join(dir, "link"));
    const talk = await connect();
    expect((await talk.call("ReadFile", { path: "link" })).error).toMatchObject({
      code: "PolicyDenied",
      message: expect.not.stringContaining("merger"),
    });
    expect((await talk.call("Exec", { command: "x".repeat(50_000) })).error.message.length).toBeLessThan(
      1000,
    );
  });

  test("a shared folder that was replaced by a link is not served", async () => {
    const { library, dir, host } = await pair();
    renameSync(dir, join(host.root, "moved"));
    symlinkSync(host.root, dir);
    expect(
      codeOf(await (await library()).conversation().call("ReadFile", { path: ".", target: "box" })),
    ).toBe("WorkspaceNotFound");
  });
});
