import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { HostEnvironment, SharedServer } from "@tool-host/core";
import { StateFile } from "@tool-host/platform";
import { suggest, ToolHostError } from "@tool-host/protocol";
import { MCP_SERVER_NAME } from "@tool-host/system";
import * as z from "zod";
import * as events from "./events.ts";

/** All of a tool that reaches an agent or bears on policy. */
const Pin = z.strictObject({
  name: z.string(),
  description: z.string(),
  readOnly: z.boolean(),
  inputSchema: z.record(z.string(), z.unknown()),
});
export type Pin = z.infer<typeof Pin>;

const Names = z.record(z.string(), z.string());

const StoredServer = z.strictObject({
  name: z.string().regex(MCP_SERVER_NAME),
  /** Also the name of its command or URL in the credential store, since either may hold a key. */
  id: z.string(),
  type: z.enum(["stdio", "http", "sse"]),
  shown: z.string(),
  /** For each of its variables or headers, and each `${NAME}` that it refers to, the value's name in the credential store. */
  values: Names,
  variables: Names,
  filter: z.strictObject({ only: z.array(z.string()).optional(), except: z.array(z.string()) }).optional(),
  /** The files and folders that it may take code from. */
  sources: z.array(z.string()),
  /** What the owner has accepted. */
  pins: z.array(Pin),
  /** What the server listed last, if that differs. */
  seen: z.array(Pin).optional(),
});
export type StoredServer = z.infer<typeof StoredServer>;

const FORMAT = { version: 1, schema: z.strictObject({ servers: z.array(StoredServer) }) };

/** The names of a server's entries in the credential store, that of its endpoint first. */
export const secretsOf = ({ id, values, variables }: Pick<StoredServer, "id" | "values" | "variables">) => [
  id,
  ...Object.values(values),
  ...Object.values(variables),
];

export interface Change {
  name: string;
  before?: Pin;
  after?: Pin;
}

export function changesOf({ pins, seen }: Pick<StoredServer, "pins" | "seen">): Change[] {
  if (!seen) return [];
  const byName = (tools: Pin[]) => new Map(tools.map((tool) => [tool.name, tool]));
  const [old, now] = [byName(pins), byName(seen)];
  return [...new Set([...now.keys(), ...old.keys()])]
    .map((name) => ({ name, before: old.get(name), after: now.get(name) }))
    .filter(({ before, after }) => !isDeepStrictEqual(before, after));
}

export const inBrief = ({ name, before, after }: Change): SharedServer["withheld"][number] => ({
  name,
  change: before && after ? "changed" : after ? "new" : "removed",
});

/** The tools that are as the owner accepted them. */
export function offeredBy(server: StoredServer): Pin[] {
  const changed = new Set(changesOf(server).map(({ name }) => name));
  return server.pins.filter(({ name }) => !changed.has(name));
}

export function named(servers: StoredServer[], name: string): StoredServer {
  const server = servers.find((each) => each.name === name);
  if (server) return server;
  const next =
    servers.length > 0
      ? suggest(
          name,
          servers.map((each) => each.name),
        )
      : "None is shared.";
  throw new ToolHostError("InvalidInput", `There is no shared MCP server ${name}. ${next}`).explained({
    en: "That program is no longer shared.",
    zh: "这个程序已经不再共享了。",
  });
}

export const withheldError = (server: string, tool: string) =>
  new ToolHostError(
    "ToolNotFound",
    `${tool} of the shared MCP server ${server} is not as its owner accepted it, so it is withheld and the call did not run. The owner can look at the change with tool-host mcp-server accept ${server}.`,
  );

/** The servers that the owner shares, with their pinned tools. It holds none of their secrets. */
export class ServerStore {
  readonly file: StateFile<{ servers: StoredServer[] }>;

  constructor(readonly host: HostEnvironment) {
    this.file = new StateFile(join(host.folder, "mcp-servers.json"), FORMAT, () => ({ servers: [] }));
  }

  all(): StoredServer[] {
    return this.file.read().servers;
  }

  find(id: string): StoredServer | undefined {
    return this.all().find((server) => server.id === id);
  }

  list(): SharedServer[] {
    return this.all().map((server) => ({
      name: server.name,
      type: server.type,
      server: server.shown,
      values: Object.keys(server.values),
      tools: offeredBy(server).map(({ name, description, readOnly }) => ({ name, description, readOnly })),
      withheld: changesOf(server).map(inBrief),
    }));
  }

  /** Takes note of what a server lists now. Whatever differs from its pins is withheld from then on. */
  async noteSeen(id: string, seen: Pin[]): Promise<void> {
    const known = this.find(id);
    if (!known || changesOf({ pins: known.seen ?? known.pins, seen }).length === 0) return;
    const tools = await this.file.update(({ servers }) => {
      const server = servers.find((each) => each.id === id);
      if (!server) return [];
      const earlier = new Set(changesOf(server).map(({ name }) => name));
      const changed = changesOf({ pins: server.pins, seen }).map(({ name }) => name);
      server.seen = changed.length > 0 ? seen : undefined;
      return changed.filter((name) => !earlier.has(name));
    });
    if (tools.length > 0) await this.host.audit.tryAppend(events.withheld.of({ server: known.name, tools }));
  }
}
