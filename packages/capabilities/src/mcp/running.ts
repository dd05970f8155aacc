import { isDeepStrictEqual } from "node:util";
import {
  type CallContext,
  decide,
  isAmong,
  type LeaseContext,
  type LivePolicy,
  type ProgramFilter,
  type Resource,
  type RunningProgram,
  type Witness,
} from "@tool-host/core";
import { orUndefined, type Output, throwIfAborted, ToolHostError, unlessAborted } from "@tool-host/protocol";
import { loadMcpClient, type McpClient, type McpFailure } from "@tool-host/system";
import { effectOf, subjectFor } from "./effect.ts";
import { definitionOf } from "./launch.ts";
import { pinsOf } from "./pins.ts";
import { offeredBy, type Pin, type ServerStore, type StoredServer, withheldError } from "./store.ts";

/** Of pictures as base64 and of structured content, each. Text has its own limit. */
const MAX_PART_CHARACTERS = 16 * 1024 * 1024;

/** A result that fits one message to the agent. */
function bounded({ text, data, images }: Output): Output {
  const fits = (part: unknown) => JSON.stringify(part ?? null).length <= MAX_PART_CHARACTERS;
  const [hasData, hasImages] = [fits(data), fits(images)];
  const note = hasData && hasImages ? "" : "\n[Part of the result is too large to send, and is left out]";
  return { text: text + note, data: hasData ? data : {}, ...(hasImages && images && { images }) };
}

/** One shared server under one lease. */
class RunningServer {
  private readonly ending = new AbortController();
  private readonly loading: Promise<McpClient>;
  /** A server behind a URL may change files at any time, as a process of the lease may. */
  private readonly watched: ReturnType<Witness["enter"]> | undefined;
  private client: McpClient | undefined;
  /** What this very process lists. Another lease's may list something else. */
  private listed: Pin[] = [];

  constructor(
    private readonly store: ServerStore,
    readonly stored: StoredServer,
    lease: LeaseContext,
  ) {
    this.watched = stored.type === "stdio" ? undefined : lease.witness?.enter("unsure");
    this.loading = loadMcpClient().then(
      ({ McpClient }) =>
        (this.client = new McpClient({
          lease,
          closed: this.ending.signal,
          define: () => definitionOf(store.host, stored, lease.root),
          onTools: (tools, hide) => store.noteSeen(stored.id, (this.listed = pinsOf(tools, hide).pins)),
        })),
    );
  }

  get isRunning(): boolean {
    return this.client?.isRunning ?? false;
  }

  async call(pin: Pin, input: Record<string, unknown>, context: CallContext): Promise<Output> {
    const { name, id } = this.stored;
    const { signal: ended } = this.ending;
    const failure: McpFailure = (problem, code) =>
      ended.reason instanceof ToolHostError
        ? ended.reason
        : new ToolHostError(code ?? "McpServerFailed", `The shared MCP server ${name} ${problem}`).explained({
            en: `The shared program ${name} gave an error or no answer. To try it: tool-host mcp-server list --check`,
            zh: `共享的程序 ${name} 报错或没有响应。可以这样检查：tool-host mcp-server list --check`,
          });
    const [client] = await Promise.all([this.loading, this.watched]);
    const ready = () =>
      unlessAborted(client.upToDate(), context.signal).catch(() => {
        throwIfAborted(context.signal);
        // The cause may name the owner's programs, folders and addresses.
        throw failure(
          "could not be started or reached, so the call did not run. Its owner can see why with tool-host mcp-server list --check.",
        );
      });
    const isAmongTools = (tools: Pin[]) =>
      isDeepStrictEqual(
        tools.find((each) => each.name === pin.name),
        pin,
      );
    const isOffered = () => {
      const server = this.store.find(id);
      return server !== undefined && isAmongTools(offeredBy(server));
    };
    let session = await ready();
    // The owner has accepted what a later process lists, as after an update.
    if (!isAmongTools(this.listed) && isOffered()) {
      await session.close();
      session = await ready();
    }
    // A start takes a while, in which the owner may have changed their mind.
    context.recheck([effectOf(this.stored, pin, this.store.host)]);
    if (!isAmongTools(this.listed) || !isOffered()) throw withheldError(name, pin.name);
    return bounded(await client.call(session, { name: pin.name, arguments: input }, context, failure));
  }

  /** Whether it is still shared, and some tool of it could still be used. */
  isWanted(now: LivePolicy): boolean {
    const mayBeUsed = () => {
      const [server, policy] = [this.store.find(this.stored.id), now.policy()];
      return server?.pins.some(
        (pin) =>
          decide(subjectFor(server, pin), [effectOf(server, pin, this.store.host)], policy).decision !==
          "deny",
      );
    };
    return orUndefined(mayBeUsed) ?? false;
  }

  async end(why: string): Promise<void> {
    const problem = `The shared MCP server ${this.stored.name} was ended: ${why}. A call that was under way may have run.`;
    this.ending.abort(new ToolHostError("PolicyDenied", problem));
    await (await this.loading).close();
    await (
      await this.watched
    )?.();
  }
}

/** The shared servers that one lease has started, by their ids. Each starts with its first call. */
export class RunningServers implements Resource {
  private readonly servers = new Map<string, RunningServer>();

  constructor(private readonly lease: LeaseContext) {}

  call(
    store: ServerStore,
    stored: StoredServer,
    pin: Pin,
    input: Record<string, unknown>,
    context: CallContext,
  ) {
    // The owner may have removed it while its question waited.
    if (!store.find(stored.id))
      throw new ToolHostError("ToolNotFound", `The owner no longer shares the MCP server ${stored.name}.`);
    const server = this.servers.get(stored.id) ?? new RunningServer(store, stored, this.lease);
    this.servers.set(stored.id, server);
    return server.call(pin, input, context);
  }

  policyChanged(now: LivePolicy): Promise<void> {
    return this.end("the owner no longer lets it be used", (server) => !server.isWanted(now));
  }

  programs(): RunningProgram[] {
    const what = { en: "A shared program", zh: "共享的程序" };
    return [...this.servers.values()].flatMap(({ isRunning, stored }) =>
      isRunning ? { what, name: stored.name, confined: false } : [],
    );
  }

  endPrograms(which: ProgramFilter, why: string): Promise<void> {
    return this.end(why, () => isAmong(which, false));
  }

  close(): Promise<void> {
    return this.end("the lease is over", () => true);
  }

  private async end(why: string, isMeant: (server: RunningServer) => boolean): Promise<void> {
    const meant = [...this.servers.values()].filter(isMeant);
    for (const { stored } of meant) this.servers.delete(stored.id);
    await Promise.all(meant.map((server) => server.end(why)));
  }
}
