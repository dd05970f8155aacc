import { McpServer, type McpServerFactory } from "@modelcontextprotocol/server";
import { VERSION } from "@tool-host/platform";
import type { AgentProcess } from "../agent.ts";
import type { PersonQueue } from "../person-approvals.ts";
import type { Router } from "../router.ts";
import { Calls } from "./calls.ts";
import { Exchange } from "./exchange.ts";
import { instructionsFor, toMcpTool } from "./listing.ts";
import { Offer } from "./offer.ts";
import { waitInfo } from "./wait.ts";

/**
 * Offers one conversation over MCP, on any transport. The SDK may ask for several servers, even one a request; they
 * share the route and the open calls. Questions that the client cannot show go to `queue`, and without `forms` all do.
 */
export function mcpServerFactory(
  agent: AgentProcess,
  talk: Router,
  queue: PersonQueue,
  { forms = true } = {},
): McpServerFactory {
  const offer = new Offer(talk);
  const calls = new Calls(offer, agent.state, queue);
  const instructions = instructionsFor(talk.route);
  return async ({ era }) => {
    // Damaged settings are for a call to report. They must not keep the server from starting.
    const hasSkills = talk.tools().some(({ group }) => group === "skills");
    const skills = hasSkills ? await agent.skills.prompt().catch(() => "") : "";
    // The SDK's own tool table is passed over: it would refuse "10" for a number, and a name's other spelling.
    const { server } = new McpServer(
      { name: "tool-host", version: VERSION },
      { instructions: `${instructions}\n\n${skills}`.trimEnd(), capabilities: { logging: {} } },
    );
    server.registerCapabilities({ tools: { listChanged: true } });
    server.setRequestHandler("tools/list", () => ({ tools: [...offer.tools(), waitInfo].map(toMcpTool) }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- An older client declares them only once.
      calls.answer(params, new Exchange(mcpReq, era, server.getClientCapabilities(), forms)),
    );
    const announce = () => void server.sendToolListChanged().catch(() => undefined);
    const stops = [agent.onToolsChanged(announce), offer.onFound(announce)];
    server.onclose = () => stops.forEach((stop) => stop());
    return server;
  };
}
