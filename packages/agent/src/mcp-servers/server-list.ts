import { join } from "node:path";
import { StateFile } from "@tool-host/platform";
import { randomId, suggest, ToolHostError } from "@tool-host/protocol";
import { type Definition, McpEndpoint, ServerName, ToolFilter } from "@tool-host/system";
import * as z from "zod";
import type { AgentState } from "../machines/agent-state.ts";

const Listed = z.object({
  name: ServerName,
  endpoint: McpEndpoint,
  /** For each variable or header, the name of its value in the credential store. */
  credentials: z.record(z.string(), z.string()),
  filter: ToolFilter.optional(),
});
export type Listed = z.infer<typeof Listed>;

const Stored = z.object({ servers: z.array(Listed) });

/** The third-party MCP servers that the agent's person has added. */
export class ServerList {
  readonly file: StateFile<z.infer<typeof Stored>>;

  constructor(private readonly state: AgentState) {
    const path = join(state.folder, "mcp-servers.json");
    this.file = new StateFile(path, { version: 1, schema: Stored }, () => ({ servers: [] }));
  }

  all(): Listed[] {
    return this.file.read().servers;
  }

  /** Adds all of them or none. */
  async add(definitions: Definition[]): Promise<Listed[]> {
    const added: Listed[] = [];
    try {
      for (const { name, endpoint, values, filter } of definitions) {
        const credentials: Listed["credentials"] = {};
        added.push({ name, endpoint, credentials, filter });
        for (const [key, value] of Object.entries(values))
          await this.state.credentials.add((credentials[key] = `mcp-server-${randomId(8)}`), value);
      }
      await this.file.update(({ servers }) => {
        for (const server of added) {
          if (servers.some(({ name }) => name === server.name)) {
            throw new ToolHostError(
              "InvalidInput",
              `There is already an MCP server ${server.name}, so nothing was added. To replace it, first run tool-host mcp-server remove ${server.name}.`,
            );
          }
          servers.push(server);
        }
      });
      return added;
    } catch (error) {
      await this.forget(added);
      throw error;
    }
  }

  async remove(name: string): Promise<void> {
    const removed = await this.file.update(({ servers }) => {
      const names = servers.map((server) => server.name);
      if (names.includes(name)) return servers.splice(names.indexOf(name), 1);
      throw new ToolHostError("InvalidInput", `There is no MCP server ${name}. ${suggest(name, names)}`);
    });
    await this.forget(removed);
  }

  async definitionOf({ name, endpoint, credentials, filter }: Listed): Promise<Definition> {
    const values: Definition["values"] = {};
    for (const [key, stored] of Object.entries(credentials)) {
      const value = await this.state.credentials.get(stored);
      if (value === undefined)
        throw new Error(`the value of ${key} is gone; remove the server and add it again`);
      values[key] = value;
    }
    return { name, endpoint, values, filter };
  }

  private async forget(servers: Listed[]): Promise<void> {
    for (const stored of servers.flatMap(({ credentials }) => Object.values(credentials)))
      await this.state.credentials.delete(stored);
  }
}
