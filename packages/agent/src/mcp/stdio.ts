import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { openLog } from "@tool-host/platform";
import { deferred, onAbort } from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import { openPersonQueue } from "../person-approvals.ts";
import { mcpServerFactory } from "./service.ts";

/** WriteFile takes 32 MiB, and JSON may spend six bytes on one. A longer line ends the connection. */
const MAX_MESSAGE_BYTES = 200 * 1024 * 1024;

class Wire extends StdioServerTransport {
  readonly closed = deferred();

  /** Also called when stdin ends or stdout breaks. */
  override async close(): Promise<void> {
    await super.close();
    this.closed.resolve();
  }
}

/** Serves one client on this process's stdin and stdout, until it goes away or `signal` aborts. */
export async function serveMcpOnStdio(
  agent: AgentProcess,
  route: string | null,
  signal: AbortSignal,
  options: { briefed?: boolean } = {},
): Promise<void> {
  // The queue is open from the start, so that a person who watches has found it before the first question.
  const [log, queue] = await Promise.all([openLog("mcp"), openPersonQueue(agent.state)]);
  const transport = new Wire(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const served = serveStdio(mcpServerFactory(agent, agent.conversation({ route }), queue, options), {
    transport,
    // An error's message may quote what the client sent.
    onerror: ({ name }) => log.warn({ error: name }, "a message could not be read or sent"),
  });
  log.debug({}, "serving on stdio");
  const forget = onAbort(signal, transport.closed.resolve);
  await transport.closed.promise;
  forget();
  log.debug({}, "closing");
  await Promise.all([served.close(), queue.close()]);
}
