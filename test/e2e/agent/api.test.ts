import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { ApiKeys, personQueuePaths } from "@tool-host/agent";
import { answerApproval, listApprovals } from "@tool-host/core";
import { JobStore } from "@tool-host/system";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import * as z from "zod";
import { isRunning } from "../../rig/commands.ts";
import { CLI } from "../../rig/machine.ts";
import { openingLines, SDKS, unpack, YES } from "../../rig/mcp.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { blocksOf, textOf } from "../../rig/recipe.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

const WAIT = { timeout: 20_000 };
let rig, server, url, local, keys, openApi;
let made = 0;
const schemas = {};

beforeAll(async () => {
  rig = await pair({ defer, mode: "full" });
  [local, keys] = [scratch({}, defer), new ApiKeys(rig.inviter.state)];
  const flags = ["--port", "0", "--workspace", local, "--allow-host", "Proxy.test"];
  server = rig.agent.start(["api", ...flags], { env: { TOOL_HOST_LOG: "debug" } });
  url = (await server.says(/listens on (http:\/\/127\.0\.0\.1:\d+)/))[1];
  openApi = await (await fetch(`${url}/openapi.json`)).json();
});

/** Sends one request, and checks its answer against the OpenAPI document. */
async function send(line: string, body?, headers = {}) {
  const [method, path] = line.split(" ");
  const response = await new Promise((resolve, reject) =>
    request(url + path, { method, headers }, resolve)
      .on("error", reject)
      .end(typeof body === "string" ? body : JSON.stringify(body)),
  );
  const [status, answer] = [response.statusCode, await json(response)];
  const template = path.replace(/\?.*/, "").replace(/^(\/v1\/\w+)\/\w+/, "$1/{id}");
  const { responses } = openApi.paths[template][method.toLowerCase()];
  const name = responses[status < 400 ? status : "default"].content["application/json"].schema.$ref
    .split("/")
    .pop();
  (schemas[name] ??= z.fromJSONSchema(openApi.components.schemas[name])).parse(answer);
  return { ...answer, status, headers: response.headers };
}

async function holder(terms = {}) {
  const name = `key-${++made}`;
  const groups = ["read", "write", "exec", "remote"];
  const key = await keys.create({ name, groups, rate: 10_000, approver: false, ...terms });
  const headers = { authorization: `Bearer ${key}` };
  const api = (line, body?, more = {}) => send(line, body, { ...headers, ...more });
  const call = (tool, input = {}, rest = {}, more = {}) =>
    api("POST /v1/calls", { tool, input, ...rest }, more);
  const settle = (first) => api(`GET ${first.headers.location}?waitSeconds=30`);
  return { name, key, headers, api, call, settle };
}

async function setting(key, value) {
  await rig.inviter.state.config.set(key, value);
  afterTest(() => rig.inviter.state.config.unset(key));
}

const atDesk = () => listApprovals(personQueuePaths(rig.inviter.state)[0]);
const answerAtDesk = (id, approved) =>
  answerApproval(personQueuePaths(rig.inviter.state)[0], id, { approved });

test("the guide's examples print what it says, and the reference lists every route", async (context) => {
  for (const program of ["curl", "jq"]) needs(context, program);
  const script = blocksOf("programming.md#use-the-http-api", "sh").join("");
  const ours = script.replaceAll("http://127.0.0.1:47610", url).replaceAll("workstation", "box");
  const shell = ["-c", `tool-host() { "$0" "$CLI" "$@"; }\n${ours}`, process.execPath];
  const { stdout } = await promisify(execFile)("bash", shell, { env: { ...rig.agent.env, CLI } });
  expect(stdout.split("\n").filter(Boolean)).toEqual(script.match(/(?<=^# ).*/gm));

  const routes = Object.entries(openApi.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const listed = textOf("reference/http-api.md").match(/(?<=^\| `)[A-Z]+ [^`]+/gm);
  expect(listed.sort()).toEqual(routes.sort());
});

test("a missing key, a wrong group and a flood get 401, 403 and 429", async () => {
  const [reader, other] = [await holder({ groups: ["read"], rate: 5 }), await holder()];
  const expired = await holder({ expiresAt: new Date(0).toISOString() });
  expect(await send("GET /v1/tools")).toMatchObject({
    status: 401,
    headers: { "www-authenticate": "Bearer" },
  });
  expect((await expired.api("GET /v1/tools")).status).toBe(401);

  expect((await reader.call("WriteFile", { path: "no", content: "", target: "box" })).status).toBe(403);
  expect(existsSync(join(rig.dir, "no"))).toBe(false);
  expect(new Set((await reader.api("GET /v1/tools")).tools.map(({ group }) => group))).toEqual(
    new Set(["read"]),
  );

  const flood = (count, each) => Promise.all(Array.from({ length: count }, each));
  const answers = await flood(10, () => reader.api("GET /v1/tasks"));
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(3).fill(200), ...Array(7).fill(429)]);
  expect(Number(answers.find(({ status }) => status === 429).headers["retry-after"])).toBeGreaterThan(0);
  expect((await flood(61, () => send("GET /v1/tools"))).map(({ status }) => status)).toContain(429);
  expect((await other.api("GET /v1/tasks")).status).toBe(200);
  await setting("apiRequestsPerMinute", "1");
  expect((await other.api("GET /v1/tasks")).error.message).toContain("all keys together");
});

test("a web page's request and a malformed one are refused with the reason", async () => {
  const { api, call } = await holder();
  const statusWith = async (headers) => (await api("GET /v1/tasks", undefined, headers)).status;
  for (const host of ["localhost:1", "[::1]:1", "proxy.test"])
    expect(await statusWith({ host }), host).toBe(200);
  for (const headers of [
    { host: "other.test" },
    { host: "127.0.0.1.other.test" },
    { origin: url },
    { origin: "null" },
  ])
    expect(await statusWith(headers)).toBe(403);
  expect(await api("POST /v1/calls", "{tool")).toMatchObject({
    status: 400,
    error: { code: "InvalidInput" },
  });
  expect((await call("ReadFile", {}, { conversationID: "a" })).error.message).toContain(
    "Did you mean conversationId?",
  );
  expect((await api("GET /v1/tasks/a?waitSeconds=soon")).status).toBe(400);
  expect(await (await fetch(`${url}/v1/tasks/%zz`)).json()).toMatchObject({
    error: { code: "InvalidInput" },
  });
  expect(await call("ReadFil")).toMatchObject({ status: 200, error: { code: "ToolNotFound" } });
});

test("calls go nowhere until a machine is chosen, and an idle conversation's route outlives its lease", async () => {
  const { api, call } = await holder();
  expect(codeOf(await call("WriteFile", { path: "where", content: "x" }))).toBe("NotConnected");
  await call("RemoteToolHost_Connect", { hostId: "box" });
  const pid = Number((await call("Exec", { command: "sleep 60 >/dev/null & echo $!" })).data.output);
  const { id: conversationId } = await api("POST /v1/conversations", { plan: true, route: "local" });
  expect(codeOf(await call("WriteFile", { path: "where", content: "x" }, { conversationId }))).toBe(
    "PlanMode",
  );

  await setting("apiIdleSeconds", "0.1");
  await expect.poll(async () => (await api("GET /v1/conversations")).conversations, WAIT).toEqual([]);
  await expect.poll(() => isRunning(pid), WAIT).toBe(false);
  expect((await call("ReadFile", { path: "." }, { conversationId })).status).toBe(404);
  expect((await call("WriteFile", { path: "where", content: "x" })).target).toBe(rig.target);
  expect(existsSync(join(local, "where"))).toBe(false);
});

test("the owner's disconnect holds for an idle conversation, until it connects again", async () => {
  const { api, call } = await holder();
  const write = async () => codeOf(await call("WriteFile", { path: "dismissed", content: "x" }));
  await call("RemoteToolHost_Connect", { hostId: "box" });
  await rig.host.ok("disconnect");
  expect(await write()).toBe("LeaseLost");

  const { id } = await api("POST /v1/conversations", {});
  await setting("apiIdleSeconds", "0.1");
  await expect.poll(async () => JSON.stringify(await api("GET /v1/conversations")), WAIT).not.toContain(id);
  expect(await write()).toBe("LeaseLost");
  await call("RemoteToolHost_Connect", { hostId: "box" });
  expect(await write()).toBe("ok");
});

test("a key reaches nothing of another's, and revoking it ends its commands", async () => {
  const [first, second] = [await holder(), await holder({ approver: true })];
  const { id: conversationId } = await first.api("POST /v1/conversations", { route: "box" });
  const pid = Number(
    (await first.call("Exec", { command: "sleep 60 >/dev/null & echo $!" }, { conversationId })).data.output,
  );
  const { sessionId } = (
    await first.call("Exec", { command: "sleep 60", yieldTimeMs: 0 }, { conversationId })
  ).data;
  const open = await first.call("Exec", { command: "true", target: "local" });
  const [task, [{ id: approvalId }]] = [open.headers.location, await atDesk()];

  expect(await second.api("GET /v1/tasks")).toMatchObject({ tasks: [] });
  expect(await second.api("GET /v1/conversations")).toMatchObject({ conversations: [] });
  const tries = await Promise.all([
    second.api(`GET ${task}`),
    second.api(`DELETE ${task}`),
    second.api(`POST ${task}/answer`, { approvalId, approved: true }),
    second.api(`DELETE /v1/conversations/${conversationId}`),
    second.call("ReadFile", { path: "." }, { conversationId }),
  ]);
  expect(tries.map(({ status }) => status)).toEqual(Array(5).fill(404));
  expect(codeOf(await second.call("WriteStdin", { sessionId, target: "box" }))).toBe("TerminalNotFound");

  expect(isRunning(pid)).toBe(true);
  await keys.revoke(first.key);
  await expect.poll(() => isRunning(pid), WAIT).toBe(false);
  expect(await atDesk()).toEqual([]);
});

test("a key reaches only the jobs that it started, and a person reaches them all", async () => {
  const [first, second, person] = [await holder(), await holder(), await rig.connect()];
  const started = await first.call("Exec", { command: "sleep 30", detach: true, target: "box" });
  const { jobId } = started.data;
  const input = (action) => ({ action, jobId, target: "box" });
  for (const action of ["list", "logs", "kill"])
    expect(codeOf(await second.call("RemoteToolHost.Jobs", input(action)))).toBe("JobNotFound");
  const news = async ({ call }) => (await call("RemoteToolHost.Connect", { hostId: "box" })).data.jobs;
  expect([await news(first), await news(second)]).toMatchObject([[{ jobId }], undefined]);
  expect(codeOf(await first.call("RemoteToolHost.Jobs", input("logs")))).toBe("ok");
  expect((await person.call("RemoteToolHost.Jobs", input("kill"))).data.status).toBe("killed");
  await Promise.all([person.agent.close(), keys.revoke(first.key), keys.revoke(second.key)]);
});

test("a key's jobs end with it, here and on a host, also one that could not be reached at the time", async () => {
  const [revoked, unlisted, other] = [await holder({ approver: true }), await holder(), await holder()];
  const start = async ({ call, api, settle }, target) => {
    const first = await call("Exec", { command: "sleep 60", detach: true, yieldTimeMs: 0, target });
    if (first.ok) return first.data.jobId;
    const [{ id: approvalId }] = first.error.detail.approvals;
    await api(`POST ${first.headers.location}/answer`, { approvalId, approved: true });
    return (await settle(first)).data.jobId;
  };
  const [here, ...there] = await Promise.all([
    start(revoked, "local"),
    ...[revoked, unlisted, other].map((each) => start(each, "box")),
  ]);
  const localJobs = new JobStore(rig.agent.home, rig.inviter.state.folder, () => {});
  const ended = () => Promise.all(there.map(async (id) => !!(await rig.state.jobs.find(id)).ending));

  await rig.host.ok("pause");
  const first = await rig.agent
    .run(["api", "key", "revoke", revoked.name])
    .finally(() => rig.host.ok("resume"));
  expect(first).toMatchObject({ status: 0, stderr: expect.stringMatching(/may still run.*box.*paused/) });
  expect((await localJobs.find(here)).ending).toMatchObject({ status: "killed" });
  // Any later revocation makes up for it.
  await rig.agent.ok("api", "key", "revoke", (await holder()).name);
  expect(await ended()).toEqual([true, false, false]);

  // With no command to do it, as when a key expires, the server does.
  await keys.revoke(unlisted.key);
  await expect.poll(ended, WAIT).toEqual([true, true, false]);
  await keys.revoke(other.key);
  await expect.poll(() => keys.orphanedSites(), WAIT).toEqual([]);
  expect(await ended()).toEqual([true, true, true]);
});

test("a local command waits for the agent's person, and only an approver's key answers for them", async () => {
  const [plain, approver] = [await holder(), await holder({ approver: true })];
  const command = { command: "echo ran", target: "local" };
  const waiting = await plain.call("Exec", command);
  const [{ id }] = await atDesk();
  expect(waiting.error.detail).toEqual({
    taskId: expect.any(String),
    progress: { kind: "approval", message: expect.stringContaining(`tool-host approvals allow ${id}`) },
  });
  const own = await plain.api(`POST ${waiting.headers.location}/answer`, { approvalId: id, approved: true });
  expect(own.status).toBe(403);
  await answerAtDesk(id, true);
  expect((await plain.settle(waiting)).data.output).toBe("ran\n");

  for (const approved of [true, false]) {
    const asked = await approver.call("Exec", command);
    const [question] = asked.error.detail.approvals;
    expect(question.arguments).toEqual({ command: "echo ran" });
    const answer = () =>
      approver.api(`POST ${asked.headers.location}/answer`, { approvalId: question.id, approved });
    expect([(await answer()).status, (await answer()).status, await atDesk()]).toEqual([200, 409, []]);
    expect(codeOf(await approver.settle(asked))).toBe(approved ? "ok" : "ApprovalDeclined");
  }
});

test("repeats with one idempotency key run once, also side by side or when the result is gone", async () => {
  const [{ call }, other] = [await holder(), await holder()];
  const [input, once] = [{ command: "echo x >> count", target: "box" }, { "idempotency-key": "a" }];
  const results = await Promise.all([1, 2, 3].map(() => call("Exec", input, {}, once)));
  expect(new Set(results.map(({ data }) => data.sessionId)).size).toBe(1);
  expect((await call("Exec", { ...input, command: "true" }, {}, once)).status).toBe(422);
  for (let batch = 0; batch < 8; batch++)
    await Promise.all(Array.from({ length: 32 }, () => call("ReadFile")));
  expect((await call("Exec", input, {}, once)).status).toBe(410);
  expect(readFileSync(join(rig.dir, "count"), "utf8")).toBe("x\n");
  await other.call("Exec", input, {}, once);
  expect(readFileSync(join(rig.dir, "count"), "utf8")).toBe("x\nx\n");
});

test("conversations and open calls are bounded, and ending a conversation cancels its calls", async () => {
  const { api, call, settle } = await holder();
  const many = (each) => Promise.all(Array.from({ length: 65 }, each));
  const begun = await many(() => api("POST /v1/conversations", { route: "local" }));
  const { id: conversationId } = begun.find(({ status }) => status === 201);
  const calls = await many(() => call("Exec", { command: "true" }, { conversationId }));
  for (const answers of [begun, calls])
    expect(answers.filter(({ status }) => status === 429)).toHaveLength(1);
  await api(`DELETE /v1/conversations/${conversationId}`);
  expect(codeOf(await settle(calls.find(({ status }) => status === 202)))).toBe("Cancelled");
  expect(codeOf(await call("ReadFile", { path: ".", target: "local" }))).toBe("ok");
});

test("MCP sessions that nobody ends make way for new ones, the stalest first", async () => {
  const { api, headers } = await holder();
  const [ids, [body]] = [[], openingLines("", {}).split("\n")];
  const json = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  while (ids.length < 65) {
    const response = await fetch(`${url}/mcp`, { method: "POST", headers: { ...headers, ...json }, body });
    expect(await response.text()).toContain("serverInfo");
    ids.push(response.headers.get("mcp-session-id"));
  }
  await fetch(`${url}/mcp`, { method: "DELETE", headers: { ...headers, "mcp-session-id": ids.pop() } });
  expect((await api("GET /v1/conversations")).conversations.map(({ id }) => id)).toEqual(ids.slice(1));
});

describe.each(SDKS)("over MCP, the %s client", (sdk) => {
  async function connect({ headers }, onForm) {
    const [info, capabilities, isOld] = [{ name: "test", version: "1" }, { elicitation: {} }, sdk === "1.x"];
    const client = isOld
      ? new OldClient(info, { capabilities })
      : new Client(info, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } });
    client.setRequestHandler(isOld ? ElicitRequestSchema : "elicitation/create", onForm);
    afterTest(() => client.close());
    const Transport = isOld ? OldTransport : StreamableHTTPClientTransport;
    await client.connect(new Transport(new URL("/mcp", url), { requestInit: { headers } }));
    const call = async (name, input = {}, options = {}) =>
      unpack(
        await client.callTool({ name, arguments: input }, ...(isOld ? [undefined, options] : [options])),
      );
    return { client, call };
  }

  test("has its key's tools and a lasting route, and is asked only with an approver's key", async () => {
    let forms = 0;
    const onForm = () => (forms++, YES);
    const { client, call } = await connect(await holder({ groups: ["exec", "remote"] }), onForm);
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain("ReadFile");
    expect((await call("ReadFile", { path: ".", target: "box" })).code).toBe("ToolNotFound");
    expect((await call("Exec", { command: "pwd" })).code).toBe("NotConnected");
    await call("RemoteToolHost_Connect", { hostId: "box" });
    expect((await call("Exec", { command: "pwd" })).data.output).toBe(`${rig.dir}\n`);

    const [command, stop] = [{ command: "pwd", target: "local" }, new AbortController()];
    const waiting = call("Exec", command, { signal: stop.signal }).catch(() => "gave up");
    await expect.poll(atDesk, WAIT).toHaveLength(1);
    stop.abort();
    await expect.poll(atDesk, WAIT).toHaveLength(0);
    expect([await waiting, forms]).toEqual(["gave up", 0]);

    const approver = await connect(await holder({ approver: true }), onForm);
    expect((await approver.call("Exec", { command: "pwd" })).code).toBe("NotConnected");
    expect([(await approver.call("Exec", command)).data.output, forms]).toEqual([`${local}\n`, 1]);
  });
});

test("no key is stored or logged, arguments are logged only at debug, and it stops cleanly", async () => {
  const { name, key, call } = await holder();
  await call("WriteFile", { path: "logged.txt", content: "private words", target: "local" });
  await call("Exec", { command: `TOKEN=private true ${key}`, target: "box" });
  const listed = await rig.agent.ok("api", "key", "list");
  expect(listed).toMatch(new RegExp(`${name} +read,write,exec,remote +10000 +no +never`));
  expect(await server.stop()).toBe(0);

  const lines = server.stderr.split("\n").filter((line) => line.includes(`"${name}"`));
  const [debug, info] = lines.map((line) => JSON.parse(line));
  expect(debug).toMatchObject({ level: 20, arguments: { path: "logged.txt", content: "[13 characters]" } });
  expect(info).toMatchObject({ level: 30, tool: "WriteFile", target: "local", outcome: "ok" });
  expect(lines[1]).not.toContain("logged.txt");
  expect(server.stderr + listed + JSON.stringify(readTree(rig.agent.home))).not.toMatch(/thk_|private/);
});
