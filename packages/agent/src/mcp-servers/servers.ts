import { LeaseContext } from "@tool-host/core";
import { messageOf, orUndefined, within } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import { ServerList } from "./server-list.ts";
import type { ServerContext, ThirdPartyServer } from "./server.ts";

/** A first `npx` can take minutes, which the rest of the work need not wait for. */
const USUAL_WAIT_MS = 10_000;

interface ServerStatus {
  name: string;
  tools: string[];
  problem?: string;
}

/** The third-party MCP servers of one agent process. Each fails by itself. */
export class McpServers {
  readonly list: ServerList;
  private readonly servers: ThirdPartyServer[] = [];
  private lease: LeaseContext | undefined;
  private starting: Promise<ServerStatus[]> | undefined;

  constructor(
    private readonly state: AgentState,
    private readonly around: Pick<ServerContext, "workspace" | "closed" | "register">,
  ) {
    this.list = new ServerList(state);
  }

  /** Whether a tool's name is a listed server's, running or not. While the list is damaged, any such name may be. */
  owns(tool: string): boolean {
    const server = /^mcp__(.+?)__/.exec(tool.toLowerCase())?.[1];
    if (server === undefined) return false;
    return orUndefined(() => this.list.all().some(({ name }) => name.toLowerCase() === server)) ?? true;
  }

  /** Starts every server, once, and resolves when each is ready or has failed. */
  start(onFailure?: (status: Required<ServerStatus>) => void): Promise<ServerStatus[]> {
    return (this.starting ??= this.startAll(onFailure));
  }

  /** As `start`, but failures become notices, and a slow server's tools are left to join later. */
  async connect(): Promise<void> {
    const { notify } = this.state;
    const started = this.start(({ name, problem }) => {
      if (!this.around.closed.aborted) notify(`The MCP server ${name} is left out: ${problem}`);
    });
    if (!(await within(USUAL_WAIT_MS, started)))
      notify("An MCP server is still starting. Its tools join when it is ready.");
  }

  async close(): Promise<void> {
    await this.starting?.catch(() => undefined);
    await Promise.all(this.servers.map((server) => server.close()));
    await this.lease?.close();
  }

  private async startAll(onFailure: Parameters<McpServers["start"]>[0]): Promise<ServerStatus[]> {
    const all = this.list.all();
    if (all.length === 0) return [];
    const { ThirdPartyServer } = await import("./server.ts");
    const { folder, leasesFolder, config, notify } = this.state;
    const lease = (this.lease = new LeaseContext({
      workspace: folder,
      leasesFolder,
      config,
    }));
    const around = { ...this.around, lease, notify };
    this.servers.push(
      ...all.map((each) => new ThirdPartyServer(each.name, () => this.list.definitionOf(each), around)),
    );
    return Promise.all(
      this.servers.map(async (server) => {
        try {
          await server.connect();
          return { name: server.name, tools: server.tools };
        } catch (error) {
          const status = { name: server.name, tools: [], problem: messageOf(error) };
          onFailure?.(status);
          return status;
        }
      }),
    );
  }
}
