import { LeaseContext } from "@tool-host/core";
import { messageOf, orUndefined, within } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import { type Listed, ServerList } from "./server-list.ts";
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

  /** The listed servers, running or not, in lower case. Undefined while the list is damaged. */
  names(): string[] | undefined {
    return orUndefined(() => this.list.all().map(({ name }) => name.toLowerCase()));
  }

  /** Starts every server, once, and resolves when each is ready or has failed. With `tells`, failures become notices. */
  start({ tells = false } = {}): Promise<ServerStatus[]> {
    return (this.starting ??= this.startAll(tells));
  }

  /** As `start`, but a slow server's tools are left to join later. */
  async connect(): Promise<void> {
    if (!(await within(USUAL_WAIT_MS, this.start({ tells: true }))))
      this.state.notify("An MCP server is still starting. Its tools join when it is ready.");
  }

  async close(): Promise<void> {
    await this.starting?.catch(() => undefined);
    await Promise.all(this.servers.map((server) => server.close()));
    await this.lease?.close();
  }

  private async startAll(tells: boolean): Promise<ServerStatus[]> {
    const all = this.list.all();
    if (all.length === 0) return [];
    const { ThirdPartyServer } = await import("./server.ts");
    const { folder, leasesFolder, config, notify } = this.state;
    this.lease = new LeaseContext({ workspace: folder, leasesFolder, config });
    const around = { ...this.around, lease: this.lease, notify };
    const startOne = async (listed: Listed): Promise<ServerStatus> => {
      const { name } = listed;
      const server = new ThirdPartyServer(name, () => this.list.definitionOf(listed), around);
      this.servers.push(server);
      try {
        await server.connect();
        return { name, tools: server.tools };
      } catch (error) {
        if (tells && !around.closed.aborted)
          notify(`The MCP server ${name} is left out: ${messageOf(error)}`);
        return { name, tools: [], problem: messageOf(error) };
      }
    };
    return Promise.all(all.map(startOne));
  }
}
