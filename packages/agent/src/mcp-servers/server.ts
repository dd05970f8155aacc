import { createHash } from "node:crypto";
import { homedir } from "node:os";
import {
  type CallToolResult,
  type ContentBlock,
  type ImageContent,
  ProtocolError,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import { type AgentContext, type AgentTool, type LeaseContext, propertiesOf } from "@tool-host/core";
import { messageOf, type Output, throwIfAborted, ToolHostError, unlessAborted } from "@tool-host/protocol";
import * as z from "zod";
import { type Definition, filledIn } from "./definition.ts";
import { dial, isTimeout, type McpSession } from "./dial.ts";

const MAX_NAME_CHARACTERS = 64;
const MAX_TEXT_CHARACTERS = 256 * 1024;
/** What every model API accepts. */
const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;

/** `mcp__SERVER__TOOL`. A name that had to be changed ends in a hash of the true one, so that no two become one. */
function nameFor(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (name.length <= MAX_NAME_CHARACTERS && /^[\w-]+$/.test(name)) return name;
  const hash = createHash("sha256").update(tool).digest("hex").slice(0, 6);
  return `${name.replace(/[^\w-]/g, "_").slice(0, MAX_NAME_CHARACTERS - 7)}_${hash}`;
}

/** Shows models the server's own schema, and leaves checking to the server. Model APIs refuse a union at the root. */
function inputFor({ inputSchema }: Tool): z.ZodType<Record<string, unknown>> {
  const { anyOf, oneOf, allOf, $schema: _, $id: __, id: ___, ...schema } = inputSchema;
  const parts: unknown[] = [anyOf, oneOf, allOf, schema].flat();
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(propertiesOf(part))));
  return z.looseObject({}).meta({ ...schema, properties });
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[${block.name}: ${block.uri}]`;
    case "resource":
      return "text" in block.resource
        ? block.resource.text
        : `[${block.resource.uri} is binary, and left out]`;
    default:
      return `[${block.mimeType} content is left out]`;
  }
}

function hiddenIn(data: unknown, hide: (text: string) => string): unknown {
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === "string" ? hide(value) : value,
  );
}

const isImage = (block: ContentBlock): block is ImageContent =>
  block.type === "image" && IMAGE_TYPE.test(block.mimeType);

/** A server's result, in the shape of a built-in tool's. */
function toOutput({ content, structuredContent }: CallToolResult, hide: (text: string) => string): Output {
  const images = content.filter(isImage).map(({ mimeType, data }) => ({ mimeType, data }));
  const data =
    structuredContent === undefined ? {} : { structuredContent: hiddenIn(structuredContent, hide) };
  const texts = content.filter((block) => !isImage(block)).map(textOf);
  const otherwise = images.length > 0 ? "An image." : "The tool gave no output.";
  const text =
    hide(texts.join("\n")) || (structuredContent ? JSON.stringify(data.structuredContent) : otherwise);
  const over = text.length - MAX_TEXT_CHARACTERS;
  const kept = text.slice(0, MAX_TEXT_CHARACTERS).replace(/\p{Cs}$/u, "");
  return {
    text: over > 0 ? `${kept}\n[${over} more characters are left out]` : text,
    data,
    ...(images.length > 0 && { images }),
  };
}

export interface ServerContext {
  lease: LeaseContext;
  /** The local workspace, if there is one. */
  workspace: string | undefined;
  /** Aborts when the agent is closed. */
  closed: AbortSignal;
  register: (tool: AgentTool) => () => void;
  notify: (notice: string) => void;
}

/** One third-party server and its tools. After a crash, the next call starts it again; no call is ever repeated. */
export class ThirdPartyServer {
  private session: Promise<McpSession> | undefined;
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
  connect(): Promise<McpSession> {
    if (this.session) return this.session;
    const forget = () => {
      if (this.session === session) this.session = undefined;
    };
    const session = this.open(forget);
    session.catch(forget);
    return (this.session = session);
  }

  async close(): Promise<void> {
    await (await this.session?.catch(() => undefined))?.close();
  }

  private get timeout(): number {
    return this.around.lease.config.get("mcpServerTimeoutSeconds") * 1000;
  }

  private async open(onClose: () => void): Promise<McpSession> {
    const { lease, workspace, closed: signal } = this.around;
    const variables = { ...process.env, workspaceFolder: workspace, userHome: homedir() };
    // If the new list cannot be had, the old one stays.
    const onToolsChanged = () => void this.session?.then((open) => this.list(open)).catch(() => undefined);
    const definition = filledIn(await this.define(), variables);
    const session = await dial(definition, { lease, signal, timeout: this.timeout, onToolsChanged });
    session.client.onclose = onClose;
    try {
      await this.list(session);
      return session;
    } catch (error) {
      const problem = session.explain(error);
      await session.close();
      throw new Error(problem, { cause: error });
    }
  }

  private async list({ client, hide, definition }: McpSession): Promise<void> {
    const options = { timeout: this.timeout, signal: this.around.closed, cacheMode: "bypass" as const };
    const tools = client.getServerCapabilities()?.tools
      ? (await client.listTools(undefined, options)).tools
      : [];
    for (const remove of this.registered.values()) remove();
    this.registered.clear();
    const { only, except = [] } = definition.filter ?? {};
    const wanted = tools.filter(({ name }) => (only?.includes(name) ?? true) && !except.includes(name));
    // Such a tool can only be run as one of MCP's tasks.
    for (const tool of wanted.filter(({ execution }) => execution?.taskSupport !== "required")) {
      const name = nameFor(this.name, tool.name);
      try {
        const remove = this.around.register({
          name,
          description: hide.inResult(tool.description ?? tool.title ?? tool.name),
          group: "mcp",
          readOnly: tool.annotations?.readOnlyHint === true,
          input: inputFor(tool),
          run: (input: Record<string, unknown>, context) => this.call(tool, input, context),
        });
        this.registered.set(name, remove);
      } catch (error) {
        this.around.notify(`A tool of the MCP server ${this.name} is left out: ${messageOf(error)}`);
      }
    }
  }

  private async call(tool: Tool, input: Record<string, unknown>, { signal, progress }: AgentContext) {
    const failure = (problem: string, code: "McpServerFailed" | "Timeout" = "McpServerFailed") =>
      new ToolHostError(code, `The MCP server ${this.name}, on the agent's machine, ${problem}`);
    const session = await unlessAborted(this.connect(), signal).catch((error: unknown) => {
      throwIfAborted(signal);
      throw failure(`could not be started again, so the call did not run: ${messageOf(error)}`);
    });
    const { client, hide } = session;
    const result = await client
      .callTool(
        { name: tool.name, arguments: input },
        {
          signal,
          timeout: this.timeout,
          resetTimeoutOnProgress: true,
          onprogress: ({ progress: done, total, message = `${tool.name} is running` }) =>
            progress({ kind: "running", message: hide.inResult(message), done, total }),
        },
      )
      .catch(async (error: unknown) => {
        throwIfAborted(signal);
        const problem = session.explain(error);
        if (error instanceof ProtocolError) throw failure(`refused the call: ${problem}`);
        // A server that has restarted no longer knows the session.
        if (error instanceof SdkHttpError && error.status < 500) await session.close();
        const code = isTimeout(error) ? "Timeout" : undefined;
        throw failure(`failed: ${problem}. The call may have run, so look before making it again.`, code);
      });
    const output = toOutput(result, hide.inResult);
    if (result.isError) throw failure(`answered with an error: ${output.text}`);
    return output;
  }
}
