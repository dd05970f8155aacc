import { McpServer, type McpServerFactory, type Tool } from "@modelcontextprotocol/server";
import { modelName } from "@tool-host/core";
import { VERSION } from "@tool-host/platform";
import { visible } from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import type { ToolInfo } from "../interface.ts";
import type { PersonQueue } from "../person-approvals.ts";
import type { Router } from "../router.ts";
import { foundBy } from "../tools/tool-search.ts";
import { Calls, waitInfo } from "./calls.ts";
import { Exchange } from "./exchange.ts";

function toMcpTool({ name, description, group, inputSchema, readOnly }: ToolInfo): Tool {
  return {
    name: modelName(name),
    description,
    inputSchema: { ...inputSchema, type: "object" },
    annotations: {
      title: name,
      readOnlyHint: readOnly,
      destructiveHint: !readOnly,
      idempotentHint: readOnly,
      // File and routing tools reach only paired machines. A command, or a tool of unknown make, may reach anything.
      openWorldHint: !["read", "write", "remote", "skills"].includes(group),
    },
  };
}

function instructionsFor(route: string | null): string {
  return [
    "These tools read, edit and search files and run commands on other machines that are paired with this one.",
    "Your own built-in file and shell tools stay on the local machine, whatever is connected here: for anything on a paired machine, use this server's tools.",
    route === null
      ? "Begin with RemoteToolHost_List and RemoteToolHost_Connect. Until then a call without `target` answers NotConnected."
      : `Calls go to ${visible(route)} from the start. RemoteToolHost_Connect tells you a machine's system, shell and path, or moves to another.`,
    'A call with `target` ("local" or "MACHINE/WORKSPACE") runs there, that once. Paths are relative to that side\'s workspace. Each result ends with its target.',
    "A call that takes long answers Pending and goes on: get its result with RemoteToolHost_Wait, and do not make it again.",
    "Some calls need a person's approval. Tell the user who must answer and how. Never answer an approval yourself, by any tool, and do not work around a refusal.",
  ].join("\n");
}

/**
 * Offers one conversation over MCP, on any transport. The SDK may ask for several servers, even one a request; they
 * share the route and the open calls. Questions that the client cannot show go to `queue`, and without `forms` all do.
 */
export function mcpServerFactory(
  agent: AgentProcess,
  router: Router,
  queue: PersonQueue,
  { forms = true } = {},
): McpServerFactory {
  router.serveModel();
  /** A deferred tool is listed once ToolSearch has found it. */
  const found = new Set<string>();
  const announcers = new Set<() => void>();
  const calls = new Calls(router, agent.state, queue, (tool, result) => {
    const fresh = foundBy(tool, result).filter((name) => !found.has(name));
    for (const name of fresh) found.add(name);
    if (fresh.length > 0) for (const announce of announcers) announce();
  });
  const listed = () => router.tools().filter(({ name, deferred }) => !deferred || found.has(name));
  const instructions = instructionsFor(router.route);
  return async ({ era }) => {
    // Damaged settings are for a call to report. They must not keep the server from starting.
    const hasSkills = router.tools().some(({ group }) => group === "skills");
    const skills = hasSkills ? await agent.skills.prompt().catch(() => "") : "";
    // The SDK's own tool table is passed over: it would refuse "10" for a number, and a name's other spelling.
    const { server } = new McpServer(
      { name: "tool-host", version: VERSION },
      { instructions: `${instructions}\n\n${skills}`.trimEnd(), capabilities: { logging: {} } },
    );
    server.registerCapabilities({ tools: { listChanged: true } });
    server.setRequestHandler("tools/list", () => ({ tools: [...listed(), waitInfo].map(toMcpTool) }));
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) =>
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- An older client declares them only once.
      calls.answer(params, new Exchange(mcpReq, era, server.getClientCapabilities(), forms)),
    );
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
