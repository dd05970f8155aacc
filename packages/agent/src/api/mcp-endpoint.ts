import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import {
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { FastifyReply, FastifyRequest } from "fastify";
import { mcpServerFactory } from "../mcp/service.ts";
import type { Account } from "./accounts.ts";
import type { ApiConversation } from "./conversations.ts";
import { HttpError } from "./requests.ts";

type Serve = (request: Request, options: { parsedBody: unknown }) => Promise<Response>;

const MAX_SUBSCRIPTIONS = 64;

const serving = new WeakMap<ApiConversation, Serve>();

const serversFor = ({ agent, services, key }: Account, { router }: ApiConversation) =>
  mcpServerFactory(agent, router, services.queue, { forms: key.approver });

/** The 2026-07-28 revision has no sessions, so all its clients of one key share a conversation. */
function sessionless(account: Account): ApiConversation {
  const held = account.conversations.get("mcp");
  if (serving.has(held)) return held;
  const handler = createMcpHandler(serversFor(account, held), {
    legacy: "reject",
    maxSubscriptions: MAX_SUBSCRIPTIONS,
  });
  const stop = account.agent.onToolsChanged(() => handler.notify.toolsChanged());
  held.endings.push(() => handler.close().finally(stop));
  serving.set(held, handler.fetch);
  return held;
}

async function newSession(account: Account): Promise<ApiConversation> {
  const held = account.conversations.begin({ isSession: true });
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => held.id,
    onsessionclosed: () => account.conversations.end(held),
  });
  held.endings.push(() => transport.close());
  serving.set(held, (request, options) => transport.handleRequest(request, options));
  await held.during(async () => (await serversFor(account, held)({ era: "legacy" })).connect(transport));
  return held;
}

async function conversationFor(account: Account, request: Request, body: unknown): Promise<ApiConversation> {
  if (!(await isLegacyRequest(request, body))) return sessionless(account);
  const id = request.headers.get("mcp-session-id");
  if (id !== null) return account.conversations.get(id);
  if (isInitializeRequest(body)) return newSession(account);
  // A client that has no session asks for a stream in this way, and takes 405 to mean that there is none.
  const status = request.method === "POST" ? 400 : 405;
  throw new HttpError(status, "InvalidInput", "Begin with MCP's initialize, then send its Mcp-Session-Id.");
}

/** MCP's Streamable HTTP, in the newest revision and the earlier ones. */
export async function serveMcp(
  account: Account,
  from: FastifyRequest,
  reply: FastifyReply,
  gone: AbortSignal,
) {
  const headers = Object.entries(from.headers).filter(([name]) => name !== "authorization");
  const request = new Request("http://localhost/mcp", {
    method: from.method,
    headers: headers.map(([name, value]) => [name, String(value)]),
    signal: gone,
  });
  const held = await conversationFor(account, request, from.body);
  const serve = serving.get(held);
  if (!serve)
    throw new HttpError(404, "InvalidInput", "That conversation is no MCP session. Begin with initialize.");
  await held.during(async () => {
    const { status, headers: own, body } = await serve(request, { parsedBody: from.body });
    // A stream may be silent for long, and its client waits for the headers.
    reply.hijack().raw.writeHead(status, Object.fromEntries(own)).flushHeaders();
    await pipeline(body ? Readable.fromWeb(body) : Readable.from([]), reply.raw).catch(() => undefined);
  });
}
