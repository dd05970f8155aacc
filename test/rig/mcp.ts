import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { AgentProcess, loadMcp, openPersonQueue } from "@tool-host/agent";
import { CLI, type Machine } from "./machine.ts";
import { afterTest, scratch } from "./scratch.ts";

/** The 2.x SDK's client speaks the 2026-07-28 revision here, and the 1.x SDK's the one before. */
export const SDKS = ["2.x", "1.x"] as const;

export const YES = { action: "accept", content: { approve: true } };

const INFO = { name: "test", version: "1" };

export interface McpOptions {
  sdk?: (typeof SDKS)[number];
  flags?: string[];
  /** What the client calls itself. */
  name?: string;
  /** Stands for the person. Without it, the client cannot elicit. */
  onForm?: (form, signal: AbortSignal) => unknown;
  /** Starts the server in place of `tool-host mcp` with a local workspace of its own. */
  launch?: { command: string; args: string[]; env: object };
}

/** A result's text, beside what it holds for programs. */
export function unpack(answer) {
  const result = answer._meta["tool-host/result"];
  return { ...result, code: result.error?.code ?? "ok", text: answer.content[0].text, answer };
}

/** An SDK's own client, which starts the server on `machine`. */
export async function mcpClient(
  machine: Machine,
  { sdk = "1.x", flags = [], name = INFO.name, onForm, launch }: McpOptions = {},
) {
  const localDir = scratch();
  const server = {
    ...(launch ?? { command: process.execPath, args: [CLI, "mcp", ...flags], env: machine.env }),
    cwd: localDir,
  };
  const capabilities = onForm ? { elicitation: {} } : {};
  const isOld = sdk === "1.x";
  const client = isOld
    ? new OldClient({ ...INFO, name }, { capabilities })
    : new Client({ ...INFO, name }, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } });
  if (onForm)
    client.setRequestHandler(isOld ? ElicitRequestSchema : "elicitation/create", ({ params }, context) =>
      onForm(params, (context.mcpReq ?? context).signal),
    );
  afterTest(() => client.close());
  await client.connect(isOld ? new OldTransport(server) : new StdioClientTransport(server));

  async function call(tool: string, input = {}, options = {}) {
    const params = { name: tool, arguments: input };
    return unpack(
      await (isOld ? client.callTool(params, undefined, options) : client.callTool(params, options)),
    );
  }

  /** Waits as a model would, for as long as the answer is Pending. */
  async function settle(first) {
    let result = await first;
    while (result.code === "Pending")
      result = await call("RemoteToolHost_Wait", { callId: result.error.detail.callId });
    return result;
  }

  return { client, call, settle, localDir };
}

/** A client of a server in this process, whose agent can be given tools. */
export async function mcpInMemory() {
  const agent = new AgentProcess({ home: scratch(), workspace: scratch() });
  const queue = await openPersonQueue(agent.state);
  const server = await (
    await loadMcp()
  ).mcpServerFactory(
    agent,
    agent.conversation(),
    queue,
  )({ era: "legacy" });
  const [client, [near, far]] = [
    new Client({ name: "test", version: "1" }),
    InMemoryTransport.createLinkedPair(),
  ];
  afterTest(() => Promise.all([client.close(), queue.close(), agent.close()]));
  await Promise.all([server.connect(far), client.connect(near)]);
  const call = async (name: string, input = {}) => unpack(await client.callTool({ name, arguments: input }));
  return { agent, client, call };
}

/** A client's first messages and one call, as lines for the server's stdin. */
export function openingLines(name: string, input: object) {
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: INFO };
  return [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name, arguments: input } },
  ]
    .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
    .join("");
}
