import {
  type AddedTools,
  type HostEnvironment,
  type HostService,
  inputAsGiven,
  type Rule,
  type Tool,
} from "@tool-host/core";
import { orUndefined, suggest, ToolHostError } from "@tool-host/protocol";
import { MAX_SHARED_TOOLS, mcpToolName, splitMcpToolName } from "@tool-host/system";
import { effectOf, mcpCallCard, mcpEffect, splitMatch, subjectFor } from "./effect.ts";
import { offerOf } from "./offer.ts";
import { changesOf, offeredBy, type Pin, ServerStore, type StoredServer, withheldError } from "./store.ts";

let running: Promise<typeof import("./running.ts")> | undefined;

function sharedTool(store: ServerStore, server: StoredServer, pin: Pin): Tool<Record<string, unknown>> {
  const { description, inputSchema, argumentsOf } = offerOf(pin);
  return {
    ...subjectFor(server, pin),
    description,
    input: inputAsGiven(inputSchema),
    plan: (input, lease) => ({
      summary: `Call ${pin.name} of the shared MCP server ${server.name}`,
      card: mcpCallCard.of({ server: server.name, tool: pin.name, description: pin.description, input }),
      effects: [effectOf(server, pin, store.host)],
      awaitsProcess: true,
      async run(context) {
        const { RunningServers } = await (running ??= import("./running.ts"));
        return lease.use(RunningServers).call(store, server, pin, argumentsOf(input), context);
      },
    }),
  };
}

const toolsOf = (store: ServerStore, servers: StoredServer[]) =>
  servers
    .flatMap((server) => offeredBy(server).map((pin) => sharedTool(store, server, pin)))
    .slice(0, MAX_SHARED_TOOLS);

function notOffered(servers: StoredServer[], name: string): ToolHostError {
  for (const server of servers) {
    const changed = changesOf(server).find((change) => mcpToolName(server.name, change.name) === name);
    if (changed?.before) return withheldError(server.name, changed.name);
  }
  return new ToolHostError(
    "ToolNotFound",
    `The owner shares no tool ${name}. Connect again to see which they do.`,
  );
}

const NONE: StoredServer[] = [];

/** Offers the tools of the owner's servers from their pins, so that a server starts only for a call that is allowed. */
export function hostService(host: HostEnvironment): HostService {
  const store = new ServerStore(host);
  let last = { servers: NONE, tools: [] as Tool[] };
  function offers(): Tool[] {
    // A damaged list costs only its own tools.
    const stored = orUndefined(() => store.all());
    const servers = stored?.length ? stored : NONE;
    if (servers !== last.servers) last = { servers, tools: toolsOf(store, servers) };
    return last.tools;
  }
  function toolNamed(name: string): Tool {
    const tool = offers().find((each) => each.name === name);
    if (!tool) throw notOffered(last.servers, name);
    return tool;
  }
  return {
    files: [store.file],
    offers,
    toolFor: ({ tool, plugin }) => (!plugin && splitMcpToolName(tool) ? () => toolNamed(tool) : undefined),
    servers: {
      list: () => store.list(),
      load: async () => new (await import("./sharing.ts")).Sharing(store),
    },
  };
}

/** Also those that are withheld, so that a rule can be in place before they are accepted. */
const toolNamesOf = ({ pins, seen = [] }: StoredServer) => [
  ...new Set([...pins, ...seen].map(({ name }) => name)),
];

const serversOf = (host: HostEnvironment) => orUndefined(() => new ServerStore(host).all()) ?? [];

const isToolRule = ({ kind, match, plugin }: Rule) =>
  kind === "tool" && !plugin && splitMcpToolName(match) !== undefined;

export const addedTools: AddedTools = {
  names: (host) =>
    serversOf(host).flatMap((server) => toolNamesOf(server).map((tool) => mcpToolName(server.name, tool))),
  find: (name, host) => toolsOf(new ServerStore(host), serversOf(host)).find((tool) => tool.name === name),
  normalizeRule: (rule) => rule,
  isAbout: isToolRule,
  // A stored rule outlasts its server.
  nameProblem: () => undefined,
  missProblem(rule, host) {
    const missing = (what: string, name: string, known: string[]) =>
      known.includes(name)
        ? undefined
        : `There is no ${what} ${name}. ${known.length > 0 ? suggest(name, known) : "Share its server first."}`;
    if (isToolRule(rule)) return missing("shared tool", rule.match, addedTools.names(host));
    if (rule.kind !== mcpEffect.kind) return undefined;
    const [{ server: name, tool }, servers] = [splitMatch(rule.match), serversOf(host)];
    const server = servers.find((each) => each.name === name);
    if (!server)
      return missing(
        "shared MCP server",
        name,
        servers.map((each) => each.name),
      );
    return tool === undefined ? undefined : missing("tool", tool, toolNamesOf(server));
  },
};
