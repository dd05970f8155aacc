import { homedir } from "node:os";
import type { AgentContext, AgentTool, LeaseContext } from "@tool-host/core";
import { messageOf, throwIfAborted, ToolHostError, unlessAborted } from "@tool-host/protocol";
import {
  type Definition,
  filledIn,
  loadMcpClient,
  type McpClient,
  type McpTool,
  mcpToolName,
  objectSchemaOf,
} from "@tool-host/system";
import * as z from "zod";

export interface ServerContext {
  lease: LeaseContext;
  /** The local workspace, if there is one. */
  workspace: string | undefined;
  /** Aborts when the agent is closed. */
  closed: AbortSignal;
  register: (tool: AgentTool) => () => void;
  notify: (notice: string) => void;
}

/** One of the agent's own servers, and its tools. */
export class ThirdPartyServer {
  private client: Promise<McpClient> | undefined;
  private readonly registered = new Map<string, () => void>();

  constructor(
    readonly name: string,
    private readonly define: () => Promise<Definition>,
    private readonly around: ServerContext,
  ) {}

  get tools(): string[] {
    return [...this.registered.keys()];
  }

  /** Resolves when its tools are registered. An error is safe to show. */
  async connect() {
    const client = await (this.client ??= this.newClient());
    return { client, session: await client.connect() };
  }

  async close(): Promise<void> {
    await (await this.client)?.close();
  }

  private async newClient(): Promise<McpClient> {
    const { lease, workspace, closed } = this.around;
    const define = async () =>
      filledIn(await this.define(), { ...process.env, workspaceFolder: workspace, userHome: homedir() });
    const { McpClient } = await loadMcpClient();
    return new McpClient({ lease, closed, define, onTools: (tools, hide) => this.register(tools, hide) });
  }

  private register(tools: McpTool[], hide: (text: string) => string): void {
    for (const remove of this.registered.values()) remove();
    this.registered.clear();
    for (const tool of tools) {
      const name = mcpToolName(this.name, tool.name);
      try {
        const remove = this.around.register({
          name,
          description: hide(tool.description ?? tool.title ?? tool.name),
          group: "mcp",
          readOnly: tool.annotations?.readOnlyHint === true,
          // Models are shown the server's own schema, and the server does the checking.
          input: z.looseObject({}).meta(objectSchemaOf(tool.inputSchema)),
          run: (input: Record<string, unknown>, context) => this.call(tool, input, context),
        });
        this.registered.set(name, remove);
      } catch (error) {
        this.around.notify(`A tool of the MCP server ${this.name} is left out: ${messageOf(error)}`);
      }
    }
  }

  private async call({ name }: McpTool, input: Record<string, unknown>, context: AgentContext) {
    const failure = (problem: string, code: "McpServerFailed" | "Timeout" = "McpServerFailed") =>
      new ToolHostError(code, `The MCP server ${this.name}, on the agent's machine, ${problem}`);
    const { client, session } = await unlessAborted(this.connect(), context.signal).catch(
      (error: unknown) => {
        throwIfAborted(context.signal);
        throw failure(`could not be started again, so the call did not run: ${messageOf(error)}`);
      },
    );
    return client.call(session, { name, arguments: input }, context, failure);
  }
}
