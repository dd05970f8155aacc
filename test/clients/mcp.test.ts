import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "@tool-host/protocol";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CLI, Machine } from "../rig/machine.ts";
import { mcpClient, mcpInMemory, openingLines, SDKS } from "../rig/mcp.ts";
import { pair, sharedByFile } from "../rig/pair.ts";
import { afterTest, scratch } from "../rig/scratch.ts";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const LINES = Array.from({ length: 1000 }, (_, at) => `line ${at + 1}.\n`).join("");
const flags = ["--on", "box"];

const { defer, cleanUp } = sharedByFile();
let paired;
beforeAll(async () => {
  const files = { "lines.txt": LINES, "dot.png": Buffer.from(PIXEL, "base64") };
  paired = await pair({ mode: "full", files, defer });
});
afterAll(cleanUp);

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Waits for a command on the host to write its process id to `file`. */
async function pidIn(file: string) {
  const read = () => readFileSync(join(paired.dir, file), "utf8");
  await expect.poll(read).toMatch(/^\d+\n$/);
  return Number(read());
}

describe.for(SDKS)("the %s SDK's client", (sdk) => {
  test("gets plain names and schemas, annotations and instructions", async () => {
    const { client } = await mcpClient(paired.agent, { sdk });
    const { tools } = await client.listTools();
    for (const { name, inputSchema } of tools) {
      expect(name).toMatch(/^[A-Za-z0-9_-]{1,64}$/);
      expect(inputSchema.type).toBe("object");
      expect(Object.keys(inputSchema).join()).not.toMatch(/anyOf|oneOf|allOf/);
      expect(JSON.stringify(inputSchema)).not.toMatch(/"\$ref"|"exclusiveM(in|ax)imum"/);
    }
    expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]))).toMatchObject({
      ReadFile: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
      EditFile: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
      Exec: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
      RemoteToolHost_Connect: { readOnlyHint: true },
      RemoteToolHost_Wait: { readOnlyHint: true },
    });
    expect(client.getInstructions()).toContain("stay on the local machine");
  });

  test("has no route until Connect or Disconnect, and sees each result's target", async () => {
    const { call } = await mcpClient(paired.agent, { sdk });
    const read = () => call("ReadFile", { path: "lines.txt" });
    expect(await read()).toMatchObject({
      text: expect.stringMatching(/^NotConnected: /),
      answer: { isError: true },
    });
    expect((await call("RemoteToolHost.Connect", { hostId: "box" })).code).toBe("ok");
    const page = await read();
    expect(page).toMatchObject({ target: paired.target, data: { totalLines: 1000 }, omitted: ["content"] });
    expect(page.text).toMatch(/\n\[on box\/app]$/);
    expect(JSON.stringify(page.answer).split("line 500.")).toHaveLength(2);
    expect(page.answer.structuredContent).toBeUndefined();
    await call("RemoteToolHost_Disconnect");
    expect((await read()).text).toMatch(/^FileNotFound: .*\n\[on local]$/s);
  });

  test("may quote a number and send null, and gets images and errors as such", async () => {
    const { call } = await mcpClient(paired.agent, { sdk, flags });
    const page = await call("ReadFile", {
      path: "lines.txt",
      offset: "10",
      limit: "1",
      encoding: null,
      target: null,
    });
    expect(page.data.content).toBe("line 10.\n");
    const { answer } = await call("ReadFile", { path: "dot.png" });
    expect(answer.content[1]).toEqual({ type: "image", mimeType: "image/png", data: PIXEL });
    expect((await call("ReadFile", { path: "lines.txt", limit: "ten" })).code).toBe("InvalidInput");
    expect((await call("RedFile")).text).toMatch(/^ToolNotFound: .*ReadFile/);
  });

  test("hears growing progress, and ends a command by cancelling", async () => {
    const { call } = await mcpClient(paired.agent, { sdk, flags });
    const [stop, heard] = [new AbortController(), []];
    const options = { signal: stop.signal, onprogress: ({ progress }) => heard.push(progress) };
    const result = call(
      "Exec",
      { command: `echo $$ > ${sdk}.pid; exec sleep 600`, yieldTimeMs: 60_000 },
      options,
    );
    const pid = await pidIn(`${sdk}.pid`);
    await expect.poll(() => heard.slice(0, 2)).toEqual([1, 2]);
    stop.abort();
    await expect(result).rejects.toThrow();
    await expect.poll(() => isAlive(pid)).toBe(false);
  });
});

describe("the process", () => {
  const sleeper = (file: string) =>
    openingLines("Exec", { command: `echo $$ > ${file}; exec sleep 600`, runInBackground: true });

  async function expectLeaseToEnd(pid: number) {
    await expect.poll(() => isAlive(pid)).toBe(false);
    await expect.poll(async () => (await paired.inviter.directory.list())[0].workspaces[0].busy).toBe(false);
  }

  test("prints only JSON-RPC with debug logging on, and ends with its lease when stdin closes", async () => {
    const server = paired.agent.start(["mcp", ...flags], { env: { TOOL_HOST_LOG: "debug" } });
    server.child.stdin.write(`not JSON\n${sleeper("closed.pid")}`);
    await server.says(/"id":2/);
    const pid = await pidIn("closed.pid");
    server.child.stdin.end();
    expect(await server.exited).toBe(0);
    expect(server.stderr).toContain("serving on stdio");
    for (const line of server.stdout.trimEnd().split("\n")) expect(JSON.parse(line).jsonrpc).toBe("2.0");
    await expectLeaseToEnd(pid);
  });

  test("ends with its lease when the client is killed", async () => {
    const script = `
      const [, lines, ...args] = process.argv;
      require("node:child_process").spawn(process.execPath, args, { stdio: ["pipe", "pipe", 2] }).stdin.write(lines);`;
    const client = spawn(process.execPath, ["-e", script, sleeper("killed.pid"), CLI, "mcp", ...flags], {
      env: paired.agent.env,
      cwd: paired.agent.root,
    });
    afterTest(() => client.kill());
    // The server holds the client's stderr, which so closes only when both have gone.
    const bothGone = new Promise((resolve) => client.stderr.resume().on("close", resolve));
    const pid = await pidIn("killed.pid");
    client.kill("SIGKILL");
    await bothGone;
    await expectLeaseToEnd(pid);
  });

  test("takes a file of 32 MiB", async () => {
    const { call } = await mcpClient(paired.agent);
    const content = "x".repeat(32 * 1024 * 1024);
    expect((await call("WriteFile", { path: "big", content, target: "local" })).data.bytes).toBe(
      content.length,
    );
  });

  test("starts routed to a machine that is offline, and runs nothing locally", async () => {
    const { agent, serving, inviter } = await pair();
    await serving.stop();
    await expect.poll(async () => (await inviter.directory.list())[0].online).toBe(false);
    const { call, localDir } = await mcpClient(agent, { flags });
    expect((await call("WriteFile", { path: "a", content: "" })).code).toBe("HostOffline");
    expect(readdirSync(localDir)).toEqual([]);
  });
});

describe("on another transport", () => {
  test("says when a tool comes or goes", async () => {
    const { agent, client, call } = await mcpInMemory();
    let changes = 0;
    client.setNotificationHandler("notifications/tools/list_changed", () => void changes++);
    const remove = agent.registerTool({ name: "Say.Hi", description: "Greets", run: () => "hi" });
    await expect.poll(() => changes).toBe(1);
    expect((await call("Say_Hi")).text).toBe("hi\n[on local]");
    remove();
    await expect.poll(() => changes).toBe(2);
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain("Say_Hi");
  });

  test("lists a deferred tool once ToolSearch has found it", async () => {
    const { agent, client, call } = await mcpInMemory();
    const listed = async () =>
      (await client.listTools()).tools.filter(({ name }) => /ToolSearch|Say/.test(name));
    expect(await listed()).toMatchObject([{ description: expect.not.stringContaining("Say") }]);
    let changes = 0;
    client.setNotificationHandler("notifications/tools/list_changed", () => void changes++);
    agent.registerTool({ name: "Say.Hi", description: "Greets", deferred: true, run: () => "hi" });
    agent.registerTool({ name: "Say.Bye", description: "Parts", deferred: true, run: () => "bye" });
    expect(await listed()).toMatchObject([
      { name: "ToolSearch", description: expect.stringContaining("Say_Hi, Say_Bye") },
    ]);
    expect(await call("ToolSearch", { query: "greet" })).toMatchObject({
      data: { tools: [{ name: "Say.Hi", deferred: true }] },
    });
    await expect.poll(() => changes).toBe(3);
    expect((await listed()).map(({ name }) => name)).toEqual(["Say_Hi", "ToolSearch"]);
    const limited = await agent.conversation({ groups: ["read"] }).call("ToolSearch", { query: "Say_Hi" });
    expect(limited.data).toEqual({ tools: [] });
  });

  test("keeps 64 results, and drops first those that were sent", async () => {
    const { agent, call } = await mcpInMemory();
    await agent.state.config.set("mcpPendingSeconds", "0.1");
    const gates = Array.from({ length: 65 }, () => deferred<string>());
    agent.registerTool({ name: "Slow", description: "Waits", run: ({ at }) => gates[at].promise });
    const ids = (await Promise.all(gates.map((_, at) => call("Slow", { at })))).map(
      ({ error }) => error.detail.callId,
    );
    const codeOf = async (at: number) => (await call("RemoteToolHost_Wait", { callId: ids[at] })).code;
    for (const gate of gates.slice(0, 64)) gate.resolve("done");
    await expect.poll(() => codeOf(30)).toBe("ok");
    gates[64].resolve("done");
    await expect.poll(() => codeOf(64)).toBe("ok");
    expect([await codeOf(0), await codeOf(30)]).toEqual(["ok", "InvalidInput"]);
  });
});

describe("mcp config", () => {
  const fromJson = (text: string) => JSON.parse(text).mcpServers["tool-host"];
  const readers = {
    "claude-code": fromJson,
    cursor: fromJson,
    gemini: fromJson,
    opencode(text: string) {
      const { command, environment } = JSON.parse(text).mcp["tool-host"];
      return { command: command[0], args: command.slice(1), env: environment };
    },
    codex(text: string) {
      const [, server, env] = text.split(/^\[mcp_servers\.tool-host(?:\.env)?]$/m);
      const values = (table: string) =>
        Object.fromEntries(
          [...table.matchAll(/^(\w+) = (.*)$/gm)].map(([, key, value]) => [key, JSON.parse(value)]),
        );
      return { ...values(server), env: values(env) };
    },
  };

  test.for(Object.keys(readers))("for %s starts a server with the same flags and state", async (name) => {
    const folder = `it's "my" app`;
    const cwd = scratch({ [`${folder}/here.txt`]: "local" });
    const { stdout } = await paired.agent.run(["mcp", "config", name, ...flags, "--workspace", folder], {
      cwd,
    });
    const { call } = await mcpClient(paired.agent, { launch: readers[name](stdout) });
    expect(await call("ReadFile", { path: "lines.txt" })).toMatchObject({ ok: true, target: paired.target });
    expect((await call("ReadFile", { path: "here.txt", target: "local" })).data.content).toBe("local");
  });

  test("prints JSON, and refuses an unknown client or folder", async () => {
    const machine = new Machine();
    expect(await machine.json("mcp", "config", "codex", "--allow-local-commands")).toMatchObject({
      file: "~/.codex/config.toml",
      args: [CLI, "mcp", "--allow-local-commands"],
      env: { TOOL_HOST_HOME: machine.home },
    });
    const unknown = await machine.run(["mcp", "config", "emacs"]);
    expect(unknown).toMatchObject({ status: 2, stderr: expect.stringContaining("claude-code, codex") });
    expect((await machine.json("mcp", "config", "cursor", "--workspace", "nowhere")).error.code).toBe(
      "WorkspaceNotFound",
    );
  });
});
