import { McpServer, type McpServerFactory, type Tool } from "@modelcontextprotocol/server";
import { modelName } from "@tool-host/core";
import { VERSION } from "@tool-host/platform";
import type { AgentProcess } from "../agent.ts";
import type { ToolInfo } from "../interface.ts";
import type { PersonQueue } from "../person-approvals.ts";
import type { Router } from "../router.ts";
import { foundBy } from "../tools/tool-search.ts";
import { Briefings } from "./briefing.ts";
import { Calls, waitInfo } from "./calls.ts";
import { Exchange } from "./exchange.ts";
import { instructionsFor } from "./instructions.ts";

function toMcpTool({ name, description, group, inputSchema, readOnly }: ToolInfo): Tool {
  return {
    name: modelName(name),
    description,
    inputSchema: { ...inputSchema, type: "object" },
    annotations: {
      ...(name !== modelName(name) && { title: name }),
      readOnlyHint: readOnly,
      destructiveHint: !readOnly,
      // File and routing tools reach only paired machines. A command, or a tool of unknown make, may reach anything.
      openWorldHint: !["read", "write", "remote", "skills"].includes(group),
    },
  };
}

/**
 * Offers one conversation over MCP, on any transport. The SDK may ask for several servers, even one a request; they
 * share the route and the open calls. Questions that the client cannot show go to `queue`, and without `forms` all do.
 * `briefed` says that the client's own prompt has the instructions of the place where the route begins.
 */
export function mcpServerFactory(
  agent: AgentProcess,
  router: Router,
  queue: PersonQueue,
  { forms = true, briefed = false } = {},
): McpServerFactory {
  router.serveModel();
  /** A deferred tool is listed once ToolSearch has found it. */
  const found = new Set<string>();
  const announcers = new Set<() => void>();
  const calls = new Calls(router, agent.state, queue, new Briefings(router, briefed), (tool, result) => {
    const fresh = foundBy(tool, result).filter((name) => !found.has(name));
    for (const name of fresh) found.add(name);
    if (fresh.length > 0) for (const announce of announcers) announce();
  });
  const listed = () =>
    router.tools({ once: true }).filter(({ name, deferred }) => !deferred || found.has(name));
  return async ({ era }) => {
    const instructions = await instructionsFor(agent, router);
    // The SDK's own tool table is passed over: it would refuse "10" for a number, and a name's other spelling.
    const { server } = new McpServer(
      { name: "tool-host", version: VERSION },
      { instructions, capabilities: { logging: {} } },
    );
    server.registerCapabilities({ tools: { listChanged: true } });
    server.setRequestHandler("tools/list", () => ({ tools: [...listed(), waitInfo].map(toMcpTool) }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => {
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- An older client declares them only once.
      const declared = { capabilities: server.getClientCapabilities(), info: server.getClientVersion() };
      return calls.answer(params, new Exchange(mcpReq, era, declared, forms));
    });
    const announce = () => void server.sendToolListChanged().catch(() => undefined);
    const stop = agent.onToolsChanged(announce);
    announcers.add(announce);
    server.onclose = () => {
      stop();
      announcers.delete(announce);
    };
    return server;
  };
}
