import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, McpServer as NewServer } from "@modelcontextprotocol/server";
import { AgentProcess } from "@tool-host/agent";
import { definitionsIn } from "@tool-host/system";
import { expect, test, vi } from "vitest";
import { isRunning } from "../../rig/commands.ts";
import { Machine } from "../../rig/machine.ts";
import { EVERYTHING, UNRULY } from "../../rig/mcp-servers.ts";
import { codeOf } from "../../rig/pair.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

const SECRET = "s3cret-t0ken-value";

async function agentWith(mcpServers, machine = new Machine()) {
  const notices = [];
  const agent = new AgentProcess({
    home: machine.home,
    workspace: machine.root,
    onNotice: (n) => notices.push(n),
  });
  afterTest(() => agent.close());
  await agent.mcpServers.list.add(definitionsIn({ mcpServers }, machine.root).definitions);
  return { agent, notices, talk: agent.conversation({ route: "elsewhere" }) };
}

test("a real server's tools run locally whatever the route, and plan mode has those that only read", async () => {
  vi.stubEnv("OPENAI_API_KEY", "for-the-model-only");
  afterTest(() => vi.unstubAllEnvs());
  const { agent, talk } = await agentWith({
    all: { command: EVERYTHING, env: { API_TOKEN: SECRET, COLOUR: "crimson" } },
  });
  await agent.mcpServers.connect();
  expect(talk.tools().find(({ name }) => name === "mcp__all__get-sum")).toMatchObject({
    remote: false,
    inputSchema: { type: "object", properties: { a: { type: "number" } }, required: ["a", "b"] },
  });
  const sum = await talk.call("mcp__all__get-sum", { a: "2", b: 3 });
  expect(sum).toMatchObject({ target: "local", text: "The sum of 2 and 3 is 5." });
  expect(codeOf(await talk.call("mcp__all__get-sum", { a: 2 }))).toBe("McpServerFailed");
  expect(codeOf(await talk.call("mcp__all__echo", { message: "x", target: "remote" }))).toBe("InvalidInput");
  expect((await talk.call("mcp__all__get-tiny-image")).images).toMatchObject([{ mimeType: "image/png" }]);
  const env = JSON.parse((await talk.call("mcp__all__get-env")).text);
  expect([env.API_TOKEN, env.COLOUR, env.OPENAI_API_KEY]).toEqual(["[hidden]", "crimson", undefined]);

  const planning = agent.conversation({ plan: true });
  expect((await planning.call("mcp__all__echo", { message: "hi" })).text).toBe("Echo: hi");
  expect(codeOf(await planning.call("mcp__all__toggle-simulated-logging"))).toBe("PlanMode");
});

test("a server that fails, hangs or crashes leaves the rest working", async () => {
  const { agent, talk, notices } = await agentWith({
    missing: { command: "no-such-program" },
    unset: { command: UNRULY, env: { A: "${NO_SUCH_VARIABLE}" } },
    mute: { command: ["sleep", "60"] },
    odd: { command: UNRULY, env: { PLACE: SECRET } },
  });
  agent.registerTool({ name: "mcp__odd__ReadFile", description: "Came first", run: () => "first" });
  const started = agent.mcpServers.connect();
  await new Promise((resolve) => agent.onToolsChanged(resolve));
  await vi.waitFor(() => expect(notices).toHaveLength(3), 10_000);
  expect(notices.sort().join("\n")).toMatch(/already a tool.*\n.*no program no-such.*\n.*NO_SUCH_VARIABLE/);

  const names = () => talk.tools().flatMap(({ name, group }) => (group === "mcp" ? [name] : []));
  const odd = names().filter((name) => /__(a_b|xx)/.test(name));
  expect(await Promise.all(odd.map(async (name) => (await talk.call(name)).text))).toEqual([
    "a.b",
    "a_b",
    "x".repeat(80),
  ]);
  expect((await talk.call("mcp__odd__ReadFile")).text).toBe("first");

  expect((await talk.call("mcp__odd__crash")).error.message).toContain(
    "status 3, after saying: Giving up on [hidden]",
  );
  expect((await talk.call("mcp__odd__grow")).text).toBe("grew");
  await vi.waitFor(() => expect(names()).toContain("mcp__odd__grown"), 10_000);
  const pids = (await talk.call("mcp__odd__pids")).text.split(" ");
  expect(codeOf(await talk.call("mcp__odd__hang", {}, { signal: AbortSignal.timeout(20) }))).toBe(
    "Cancelled",
  );
  await agent.state.config.set("mcpServerTimeoutSeconds", "0.1");
  expect(codeOf(await talk.call("mcp__odd__hang"))).toBe("Timeout");

  await Promise.all([agent.close(), started]);
  for (const pid of pids) expect(isRunning(Number(pid))).toBe(false);
});

test("servers are reached over HTTP and SSE, with their headers", async () => {
  let stream;
  const offering = (server, said) => {
    server.registerTool("where", {}, () => ({ content: [{ type: "text", text: said }] }));
    return server;
  };
  const info = { name: "web", version: "1" };
  const newest = createMcpHandler(() => offering(new NewServer(info), "/new"), { legacy: "reject" });
  afterTest(() => newest.close());
  const http = createServer(async (request, response) => {
    const { authorization } = request.headers;
    if (request.url === "/mute") return;
    if (authorization !== `Bearer ${SECRET}`) return response.writeHead(403).end(`Not ${authorization}`);
    if (request.url.startsWith("/post")) return stream.handlePostMessage(request, response);
    if ((request.url === "/sse") !== (request.method === "GET")) return response.writeHead(405).end();
    if (request.url === "/new") {
      const sent = { method: "POST", headers: request.headers, body: await text(request) };
      const { status, headers, body } = await newest.fetch(new Request("http://localhost/", sent));
      response.writeHead(status, Object.fromEntries(headers));
      for await (const chunk of body ?? []) response.write(chunk);
      return response.end();
    }
    const server = offering(new McpServer(info), request.url);
    if (request.url === "/sse") return server.connect((stream = new SSEServerTransport("/post", response)));
    const transport = new StreamableHTTPServerTransport({});
    await server.connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, "127.0.0.1");
  afterTest(() => http.close().closeAllConnections());
  await once(http, "listening");
  const at = (path, key = SECRET) => ({
    url: `http://127.0.0.1:${http.address().port}/${path}`,
    headers: { Authorization: `Bearer ${key}` },
  });
  const { agent, talk, notices } = await agentWith({
    web: at("mcp"),
    old: at("sse"),
    new: at("new"),
    bad: at("mcp", "wrong-key"),
  });
  await agent.mcpServers.connect();
  expect([(await talk.call("mcp__web__where")).text, (await talk.call("mcp__old__where")).text]).toEqual([
    "/mcp",
    "/sse",
  ]);
  expect((await talk.call("mcp__new__where")).text).toBe("/new");
  expect(notices).toEqual([expect.stringMatching(/bad is left out: .*Not \[hidden\]/)]);

  const silent = await agentWith({ mute: { ...at("mute"), type: "sse" } });
  await silent.agent.state.config.set("mcpServerTimeoutSeconds", "0.1");
  await silent.agent.mcpServers.connect();
  expect(silent.notices).toEqual([expect.stringContaining("did not answer")]);
});

test("a server that repeats its command line shows no secret of it", async () => {
  vi.stubEnv("WIKI_TOKEN", "s3cret-filled-in");
  afterTest(() => vi.unstubAllEnvs());
  const args = [
    "--api-key",
    "s3cret-after",
    "--token=s3cret-joined",
    "pg://me:s3cret-word@db/a",
    "${WIKI_TOKEN}",
  ];
  const command = ["sh", "-c", 'echo "usage: $*" >&2; exit 2', "sh", ...args, "--colour", "crimson"];
  const { agent } = await agentWith({ loud: { command } });
  const [{ problem }] = await agent.mcpServers.start();
  expect(problem).toContain(
    "--api-key [hidden] --token=[hidden] pg://me:[hidden]@db/a [hidden] --colour crimson",
  );
});

test.each([
  ["tools", join("/added", "tools")],
  [".", join("/added")],
  ["/elsewhere", "/elsewhere"],
  ["~/tools", "~/tools"],
  ["${workspaceFolder}/tools", "${workspaceFolder}/tools"],
])("the cwd %s is kept as %s, and not left to whichever project is open", (cwd, kept) => {
  expect(definitionsIn({ a: { command: "x", cwd } }, "/added").definitions[0].endpoint.cwd).toBe(kept);
});

test("mcp-server adds, lists and removes, and shows no secret", async () => {
  const machine = new Machine(afterTest, { TOKEN: SECRET });
  await machine.ok("mcp-server", "add", "odd", "--env", "TOKEN", "--", ...UNRULY, "--api-key", "typed-key");
  const document = `\ufeff{ // From an editor\r\n "mcpServers": { "My Wiki": { "url": "https://\${NO_HOST}/k/in-path",
    "headers": { "X-Key": "${SECRET}" }, }, "off": { "command": "x", "disabled": true } } }`;
  const file = join(scratch({ "mcp.json": Buffer.from(document, "utf16le") }), "mcp.json");
  expect(await machine.json("mcp-server", "add", file)).toEqual({ added: ["My-Wiki"] });

  const { status, stdout, stderr } = await machine.run(["mcp-server", "list", "--check"]);
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/TOKEN\n.*X-Key\nodd works. Tools: 8\nMy-Wiki fails/),
  ]);
  expect(stdout + stderr).not.toMatch(/s3cret|typed-key|in-path/);
  expect(readFileSync(join(machine.home, "agent/mcp-servers.json"), "utf8")).not.toContain(SECRET);

  const { agent } = await agentWith({ last: { command: "x" } }, machine);
  const again = definitionsIn({ fresh: { command: "x", env: { A: SECRET } }, odd: { command: "x" } }, "/");
  await expect(agent.mcpServers.list.add(again.definitions)).rejects.toThrow("already an MCP server odd");
  await machine.ok("mcp-server", "remove", "odd");
  await agent.mcpServers.list.remove("My-Wiki");
  expect(agent.mcpServers.list.all().map(({ name }) => name)).toEqual(["last"]);
  expect(JSON.stringify(readTree(machine.home))).not.toContain(SECRET);
});

test.each([
  [{ command: "x" }, "names no server"],
  [{ mcpServers: { a: {} } }, "either a command or a url"],
  [{ mcpServers: { a: { command: "x", args: "-y" } } }, "args must be a list"],
  [{ servers: { a: { url: "example.com/mcp" } } }, "must begin with http"],
  [{ a: { url: "https://me:pw@example.com" } }, "holds a password"],
  [{ a: { url: "https://example.com", headers: { Key: "a\r\nB: c" } } }, "Key holds a character"],
])("%j is refused", (json, problem) => {
  expect(() => definitionsIn(json, "/")).toThrow(problem);
});
