import { ProtocolError, SdkHttpError, type Tool } from "@modelcontextprotocol/client";
import type { CallContext, LeaseContext } from "@tool-host/core";
import { type Output, throwIfAborted, type ToolHostError } from "@tool-host/protocol";
import type { Definition } from "./definition.ts";
import { dial, isTimeout, type McpSession } from "./dial.ts";
import { toOutput } from "./results.ts";

export type McpTool = Tool;

/** How long a server that let a call time out has to show that it lives. */
const PING_MS = 2_000;
/** A shared server behind a URL may be replaced without a word, so an older list of its tools is not relied on. */
const LIST_HOLDS_MS = 1_000;
/** Between listings that only announcements cause, the pause doubles up to this. A call starts it afresh. */
const LONGEST_PAUSE_MS = 300_000;

/** A server that has restarted no longer knows the session. */
const isForgotten = (error: unknown) => error instanceof SdkHttpError && error.status < 500;

export interface McpClientOptions {
  lease: LeaseContext;
  /** Aborts when the server is no longer wanted. */
  closed: AbortSignal;
  /** Called for each start. Its variables are filled in. */
  define: () => Promise<Definition>;
  /** Given the tools that can be called, at each start and whenever the server says that they have changed. */
  onTools: (tools: McpTool[], hide: (text: string) => string) => void | Promise<void>;
}

/** Words a problem such as "refused the call" for whoever made the call. */
export type McpFailure = (problem: string, code?: "Timeout") => ToolHostError;

/** One third-party server, the agent's or a host's. After a crash, `connect` starts it again; no call is ever repeated. */
export class McpClient {
  private session: Promise<McpSession> | undefined;
  private listing: Promise<void> | undefined;
  private isStale = false;
  private listedAt = 0;
  private pauseMs = 0;
  private nextListing: NodeJS.Timeout | undefined;

  constructor(private readonly options: McpClientOptions) {}

  get isRunning(): boolean {
    return this.session !== undefined;
  }

  /** Resolves when `onTools` has had its tools. An error holds none of the server's secrets. */
  connect(): Promise<McpSession> {
    if (this.session) return this.session;
    const forget = () => {
      if (this.session === session) this.session = undefined;
    };
    const session = this.open(forget);
    session.catch(forget);
    return (this.session = session);
  }

  /** As `connect`, and `onTools` has also had every change that the server has announced so far. */
  async upToDate(): Promise<McpSession> {
    const session = await this.connect();
    await this.listing;
    const { isShared, endpoint } = session.definition;
    if (isShared && endpoint.type !== "stdio" && performance.now() - this.listedAt > LIST_HOLDS_MS)
      this.isStale = true;
    if (this.isStale) this.listing ??= this.list(session).finally(() => (this.listing = undefined));
    await this.listing;
    return session;
  }

  async call(
    session: McpSession,
    request: { name: string; arguments: Record<string, unknown> },
    { signal, progress }: Pick<CallContext, "signal" | "progress">,
    failure: McpFailure,
  ): Promise<Output> {
    const { client, hide, definition } = session;
    this.pauseMs = 0;
    if (this.nextListing) this.listSoon();
    const result = await client
      .callTool(request, {
        signal,
        timeout: this.timeout,
        resetTimeoutOnProgress: true,
        onprogress: ({ progress: done, total, message = `${request.name} is running` }) =>
          progress({ kind: "running", message: hide.inResult(message), done, total }),
      })
      .catch(async (error: unknown) => {
        throwIfAborted(signal);
        // What a server logs may hold secrets that were never given to it here.
        const problem = session.explain(error, { withLog: !definition.isShared });
        if (error instanceof ProtocolError) throw failure(`refused the call: ${problem}`);
        if (isForgotten(error)) await session.close();
        const code = isTimeout(error) ? "Timeout" : undefined;
        if (code && definition.isShared) await this.closeIfDeaf(session);
        throw failure(`failed: ${problem}. The call may have run, so look before making it again.`, code);
      });
    const output = toOutput(result, hide.inResult);
    if (result.isError) throw failure(`answered with an error: ${output.text}`);
    return output;
  }

  async close(): Promise<void> {
    await (await this.session?.catch(() => undefined))?.close();
  }

  private get timeout(): number {
    return this.options.lease.config.get("mcpServerTimeoutSeconds") * 1000;
  }

  /** An agent has no other way to restart a server on another machine. Any answer counts, a refusal too. */
  private async closeIfDeaf(session: McpSession): Promise<void> {
    const pinging = session.client.ping({ timeout: Math.min(PING_MS, this.timeout) });
    if (await pinging.then(() => false, isTimeout)) await session.close();
  }

  private listSoon(): void {
    clearTimeout(this.nextListing);
    this.nextListing = setTimeout(() => {
      this.nextListing = undefined;
      this.pauseMs = Math.min(Math.max(2 * this.pauseMs, 50), LONGEST_PAUSE_MS);
      if (this.session) this.upToDate().catch(() => undefined);
    }, this.pauseMs).unref();
  }

  private async open(onClose: () => void): Promise<McpSession> {
    const { lease, closed: signal, define } = this.options;
    const onToolsChanged = () => {
      this.isStale = true;
      if (!this.nextListing) this.listSoon();
    };
    const session = await dial(await define(), { lease, signal, timeout: this.timeout, onToolsChanged });
    session.client.onclose = onClose;
    await this.list(session).catch(async (error: unknown) => {
      await session.close();
      throw error;
    });
    return session;
  }

  private async list(session: McpSession): Promise<void> {
    const { client, hide, definition } = session;
    const options = { timeout: this.timeout, signal: this.options.closed, cacheMode: "bypass" as const };
    const { only, except = [] } = definition.filter ?? {};
    [this.isStale, this.listedAt] = [false, performance.now()];
    try {
      const tools = client.getServerCapabilities()?.tools
        ? (await client.listTools(undefined, options)).tools
        : [];
      const wanted = tools.filter(({ name }) => (only?.includes(name) ?? true) && !except.includes(name));
      // Such a tool can only be run as one of MCP's tasks.
      const callable = wanted.filter(({ execution }) => execution?.taskSupport !== "required");
      await this.options.onTools(callable, hide.inResult);
    } catch (error) {
      this.isStale = true;
      if (isForgotten(error)) await session.close();
      throw new Error(session.explain(error), { cause: error });
    }
  }
}
