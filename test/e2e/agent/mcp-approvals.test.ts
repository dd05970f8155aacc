import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { deferred } from "@tool-host/protocol";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { mcpClient, SDKS, unpack, YES } from "../../rig/mcp.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

const flags = ["--on", "box"];
const WAIT = "RemoteToolHost_Wait";
const SOON = { mcpPendingSeconds: "0.2" };

describe("the agent's person approves", () => {
  let paired;
  beforeAll(async () => void (paired = await pair({ approver: "agent", defer })));
  const has = (name: string) => existsSync(join(paired.dir, name));

  test.for(SDKS)("%s: a form shows every argument, and only a yes runs the call, once", async (sdk) => {
    const forms = [];
    const refusals = [
      { action: "decline" },
      { action: "cancel" },
      { action: "accept", content: { approve: false } },
    ];
    const answers = [...refusals, YES];
    const { call } = await mcpClient(paired.agent, {
      sdk,
      flags,
      onForm: (form) => answers[forms.push(form) - 1],
    });
    const input = { command: `echo ran >> once-${sdk} # \x1b[2K\u202e`, timeoutMs: 54321 };
    for (const refusal of refusals)
      expect((await call("Exec", input)).code, refusal.action).toBe("ApprovalDeclined");
    expect(has(`once-${sdk}`)).toBe(false);

    expect(await call("Exec", input)).toMatchObject({ target: paired.target, data: { exitCode: 0 } });
    expect(readFileSync(join(paired.dir, `once-${sdk}`), "utf8")).toBe("ran\n");
    expect(forms).toHaveLength(4);
    for (const part of ["Allow Exec on box/app?", "\\u001b[2K\\u202e", "timeoutMs: 54321"])
      expect(forms[3].message).toContain(part);
    expect(forms[3].message.split("\n")[1]).toContain("Run: echo ran");
    expect(forms[3].message).not.toContain("\u202e");
  });

  test("a form's state answers one question of one request, once", async () => {
    const { client } = await mcpClient(paired.agent, { sdk: "2.x", flags, onForm: () => YES });
    const send = (params) => client.callTool(params, { allowInputRequired: true });
    const exec = (file: string) => ({ name: "Exec", arguments: { command: `echo ran >> ${file}` } });
    const [a, b] = [await send(exec("a")), await send(exec("b"))];
    const inputResponses = { approval: YES };
    const codeOf = async (params, requestState) =>
      unpack(await send({ ...params, inputResponses, requestState })).code;

    expect(await codeOf(exec("b"), a.requestState)).toBe("ApprovalExpired");
    expect(await codeOf(exec("b"), "made up")).toBe("ApprovalExpired");
    expect(await codeOf(exec("a"), a.requestState)).toBe("ok");
    expect(await codeOf(exec("a"), a.requestState)).toBe("ApprovalExpired");
    expect(unpack(await send({ ...exec("b"), requestState: b.requestState })).code).toBe("ApprovalDeclined");
    // An answer that was sent along unasked is no answer.
    expect(await send({ ...exec("b"), inputResponses })).toHaveProperty("inputRequests.approval");
    expect([readFileSync(join(paired.dir, "a"), "utf8"), has("b")]).toEqual(["ran\n", false]);
  });

  test.for(SDKS)("%s: without forms, the caller is told how a person can answer", async (sdk) => {
    const { call } = await mcpClient(paired.agent, { sdk, flags });
    const told = deferred<string>();
    const onprogress = ({ message }) => message.includes("approvals allow") && told.resolve(message);
    const result = call("Exec", { command: "echo allowed" }, { onprogress });
    const [, id] = /Nobody is watching.* tool-host approvals allow (\w+)/.exec(await told.promise);
    await paired.agent.ok("approvals", "allow", id);
    expect((await result).text).toContain("allowed\n");
  });

  test.for(SDKS)("%s: a question that comes after Pending is asked during Wait", async (sdk) => {
    const { config } = paired.inviter.state;
    afterTest(() => config.unset("mcpPendingSeconds"));
    await config.set("mcpPendingSeconds", SOON.mcpPendingSeconds);
    const { call, settle } = await mcpClient(paired.agent, { sdk, flags, onForm: () => YES });
    paired.serving.child.kill("SIGSTOP");
    const first = await call("Exec", { command: "echo asked" }).finally(() =>
      paired.serving.child.kill("SIGCONT"),
    );
    expect(first.code).toBe("Pending");
    expect((await settle(first)).data.output).toBe("asked\n");
  });

  test("a form that fails, or would be too long, leaves the question to tool-host approvals", async () => {
    let shown = 0;
    const onForm = () => Promise.reject(new Error(`no screen for form ${++shown}`));
    const { call } = await mcpClient(paired.agent, { flags, onForm });
    const watcher = paired.agent.start(["approvals", "watch", "--json"]);
    for (const [at, command] of ["true", `true # ${"x".repeat(70_000)}`].entries()) {
      const result = call("Exec", { command });
      const [, id] = await watcher.says(/"id":"(\w+)"/, at + 1);
      await paired.agent.ok("approvals", "deny", id);
      expect((await result).code).toBe("ApprovalDeclined");
    }
    expect(shown).toBe(1);
  });

  test.for([
    { name: "claude-code", rows: 3 },
    { name: "codex-mcp-client", rows: 12 },
  ])("$name gets a form only if its $rows rows show every argument", async ({ name, rows }) => {
    const shown = [];
    const onForm = ({ message }) => (shown.push(message.split("\n").slice(0, rows)), YES);
    const { call } = await mcpClient(paired.agent, { flags, name, onForm });
    const command = `true${" ".repeat(80)}# the end`;
    expect((await call("Exec", { command, timeoutMs: 54321 })).code).toBe("ok");
    const watcher = paired.agent.start(["approvals", "watch", "--json"]);
    for (const [at, padding] of [" ".repeat(74 * (rows - 1)), "字".repeat(37 * (rows - 1))].entries()) {
      const result = call("Exec", { command: `echo ${padding}; touch unseen` });
      await paired.agent.ok("approvals", "deny", (await watcher.says(/"id":"(\w+)"/, at + 1))[1]);
      expect((await result).code).toBe("ApprovalDeclined");
    }
    expect(shown).toHaveLength(1);
    expect(shown[0].join("")).toContain(`command: "${command}", timeoutMs: 54321`);
    expect(shown[0].filter((row) => row.length > 74)).toEqual([]);
  });
});

describe("local commands", () => {
  test("ask first, and a form outlives the Pending answer", async () => {
    const machine = new Machine();
    await machine.ok("config", "set", "mcpPendingSeconds", "0.2");
    const [shown, answer] = [deferred(), deferred<object>()];
    const { call, settle } = await mcpClient(machine, { onForm: () => (shown.resolve(), answer.promise) });
    let result = await call("Exec", { command: "echo here", target: "local" });
    while (!result.error.detail.progress) result = await call(WAIT, { callId: result.error.detail.callId });
    await shown.promise;
    answer.resolve(YES);
    expect((await settle(result)).text).toBe("here\n[Exit code 0.]\n[on local]");
  });

  const headless = SDKS.flatMap((sdk) => [
    { sdk, name: "claude-code", action: "cancel" },
    { sdk, name: "codex-mcp-client", action: "decline" },
  ]);

  test.for(headless)("$sdk: wait for approvals when $name answers $action by itself", async (client) => {
    const machine = new Machine();
    await machine.ok("config", "set", "mcpPendingSeconds", "0.2");
    const { call, settle } = await mcpClient(machine, {
      ...client,
      onForm: () => ({ action: client.action }),
    });
    let result = await call("Exec", { command: "echo here", target: "local" });
    while (!result.text.includes("approvals allow"))
      result = await call(WAIT, { callId: result.error.detail.callId });
    await machine.ok("approvals", "allow", /approvals allow (\w+)/.exec(result.text)[1]);
    expect((await settle(result)).data.output).toBe("here\n");
  });

  test("are declined by a person who dismisses the form after reading it", async () => {
    const onForm = () => sleep(1_600, { action: "decline" });
    const { call } = await mcpClient(new Machine(), { name: "codex-mcp-client", onForm });
    expect((await call("Exec", { command: "true", target: "local" })).code).toBe("ApprovalDeclined");
  });

  test("do not ask with --allow-local-commands", async () => {
    const onForm = () => ({ action: "decline" });
    const { call } = await mcpClient(new Machine(), { flags: ["--allow-local-commands"], onForm });
    expect((await call("Exec", { command: "true", target: "local" })).code).toBe("ok");
  });

  test.for(SDKS)("%s: a yes that comes too late runs nothing", async (sdk) => {
    const machine = new Machine();
    await machine.ok("config", "set", "approvalTimeoutSeconds", "0.2");
    const input = { command: "touch late", target: "local" };
    const shown = deferred();
    const answer = deferred<object>();
    const onForm = (form) => (form.message.includes("late") && shown.resolve(), answer.promise);
    const { call, localDir } = await mcpClient(machine, { sdk, onForm });
    const result = call("Exec", input);
    await shown.promise;
    const expired = Date.now() + 200;
    await expect.poll(() => Date.now()).toBeGreaterThan(expired);
    answer.resolve(YES);
    expect((await result).code).toBe("ApprovalExpired");
    expect(existsSync(join(localDir, "late"))).toBe(false);
  });
});

describe("a call that outlasts the client's patience", () => {
  let paired;
  beforeAll(async () => void (paired = await pair({ config: SOON, defer })));

  test.for(SDKS)("%s: answers Pending, and its result survives a cancelled Wait", async (sdk) => {
    // The owner answers here, so a client that would say yes is never asked.
    const { call, settle } = await mcpClient(paired.agent, { sdk, flags, onForm: () => YES });
    const first = await call("Exec", { command: `until [ -e go-${sdk} ]; do sleep 0.05; done; echo done` });
    expect(first.text).toMatch(/^Pending: Exec is (still running|waiting for approval)\./);
    expect([first.answer.isError, first.answer.structuredContent]).toEqual([undefined, undefined]);
    const { callId } = first.error.detail;
    expect(first.text).toContain(`${WAIT} with callId ${callId}`);
    const [{ id }] = await paired.waiting();
    await expect.poll(async () => (await call(WAIT, { callId })).text).toContain(`approvals allow ${id}`);

    const [stop, { config }] = [new AbortController(), paired.inviter.state];
    await config.set("mcpPendingSeconds", "600");
    const givenUp = call(WAIT, { callId }, { signal: stop.signal, onprogress: () => stop.abort() });
    await expect(givenUp).rejects.toThrow();
    await config.set("mcpPendingSeconds", SOON.mcpPendingSeconds);
    await paired.answer(true);
    writeFileSync(join(paired.dir, `go-${sdk}`), "");
    const result = await settle(first);
    expect(result.text).toBe("done\n[Exit code 0.]\n[on box/app]");
    expect((await call("RemoteToolHost.Wait", { callId })).text).toBe(result.text);
  });

  test("is withdrawn by Wait with cancel", async () => {
    const { call, settle } = await mcpClient(paired.agent, { flags });
    const { callId } = (await call("Exec", { command: "touch never" })).error.detail;
    await paired.waiting();
    expect((await settle(call(WAIT, { callId, cancel: "true" }))).code).toBe("Cancelled");
    expect(await paired.waiting(0)).toEqual([]);
    expect((await call(WAIT, { callId: "unknown" })).code).toBe("InvalidInput");
  });
});
