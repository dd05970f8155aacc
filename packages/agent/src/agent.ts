import { setMaxListeners } from "node:events";
import { builtinTools, capabilities, toolGroups } from "@tool-host/capabilities";
import {
  type AgentEnvironment,
  type AgentService,
  type AgentTool,
  declaredInput,
  type Place,
  Registry,
  type Tool,
} from "@tool-host/core";
import { misspeltKey, resolveHome, typoFor } from "@tool-host/platform";
import { ToolHostError, visible } from "@tool-host/protocol";
import { Hooks } from "./hooks.ts";
import type { Agent, AgentOptions, ConversationOptions, Hook, LocalTool, ToolReturn } from "./interface.ts";
import { type LocalOptions, LocalPlace } from "./local-place.ts";
import { AgentState } from "./machines/agent-state.ts";
import { Directory } from "./machines/directory.ts";
import { HubAccess } from "./machines/hub-access.ts";
import { Reach, type ReachTerms } from "./machines/reach.ts";
import { McpServers } from "./mcp-servers/servers.ts";
import type { KeptChannels } from "./remote/kept-channels.ts";
import { parsePlace, Remotes } from "./remote/remotes.ts";
import { Router, type RouterEnvironment } from "./router.ts";
import { skillView } from "./skills/skill-view.ts";
import { Skills } from "./skills/skills.ts";
import { toolsToDefer } from "./tool-info.ts";
import { type RouterTool, routingTools } from "./tools/routing.ts";
import { isSearchName } from "./tools/tool-search.ts";

const AGENT_OPTIONS: (keyof AgentOptions)[] = [
  "home",
  "workspace",
  "onApproval",
  "allowLocalCommands",
  "onNotice",
];
const CONVERSATION_OPTIONS: (keyof ConversationOptions)[] = ["plan", "groups", "route", "forModel"];

/** The product's own groups, also those that may have no tool yet. */
const GROUPS = [...toolGroups.map(({ name }) => name), "mcp", "custom"];

/** An option that was probably mistyped is refused, since it may have been a limit. */
function refuseTypos(method: string, options: object, keys: readonly string[]): void {
  const typo = misspeltKey(Object.keys(options), keys);
  if (typo) throw new ToolHostError("InvalidInput", `In the options of ${method}(), ${typo.problem}`);
}

interface ReachOptions {
  /** An API key's places. */
  reach?: ReachTerms;
  /** The one place, on another machine, where calls may run. */
  onlyOn?: string;
  /** Where channels come from, and go when the agent is closed. */
  keptChannels?: KeptChannels;
}

const toStderr = (notice: string) => process.stderr.write(`tool-host: ${visible(notice)}\n`);

/** The agent, with the parts that the product's own commands use beside the library's. It only wires them together. */
export class AgentProcess implements Agent, RouterEnvironment {
  readonly state: AgentState;
  readonly directory: Directory;
  readonly remotes: Remotes;
  readonly skills: Skills;
  readonly mcpServers: McpServers;
  readonly local: LocalPlace;
  readonly hooks: Hooks;
  readonly onApproval: AgentOptions["onApproval"];
  readonly oneCall: boolean;
  readonly allowLocalCommands: boolean;
  readonly builtinTools = builtinTools;
  readonly tools = new Registry<Tool | RouterTool>([
    ...builtinTools,
    ...routingTools,
    ...capabilities.flatMap(({ agentTools = [] }) => agentTools),
  ]);
  readonly crowdedOut: () => readonly (Tool | RouterTool)[];
  readonly services: AgentService[] = [];
  readonly homes = new Map<string, Place>();
  readonly closed: AbortSignal;

  private readonly instances = new Map<unknown, unknown>();
  private readonly warnedGroups = new Set<string>();
  private readonly closer = new AbortController();
  private closing: Promise<unknown> | undefined;

  constructor(options: AgentOptions & LocalOptions & ReachOptions) {
    const { home, allowLocalCommands = true, onNotice = toStderr, oneCall = false, keyId, onlyOn } = options;
    refuseTypos("createAgent", options, AGENT_OPTIONS);
    this.oneCall = oneCall;
    this.allowLocalCommands = allowLocalCommands;
    this.onApproval = options.onApproval;
    this.closed = this.closer.signal;
    setMaxListeners(0, this.closed);
    this.state = new AgentState(resolveHome(home), onNotice);
    const hub = new HubAccess(this.state);
    const reach =
      onlyOn === undefined ? new Reach(options.reach) : Reach.remoteOnly(onlyOn, parsePlace(onlyOn));
    this.directory = new Directory(this.state, hub, reach);
    this.remotes = new Remotes(this.state, hub, this.directory, { oneCall, keyId }, options.keptChannels);
    this.local = new LocalPlace(this.state, this.services, { ...options, allowLocalCommands });
    const { root } = this.local;
    this.skills = new Skills(this.state, reach.hasLocal ? root : undefined);
    this.tools.add(skillView(this.skills));
    const ownTools = this.tools.list();
    let crowdedOut: (Tool | RouterTool)[] | undefined;
    this.crowdedOut = () => (crowdedOut ??= toolsToDefer(ownTools));
    this.services.push(...capabilities.flatMap(({ agentService }) => agentService?.(this) ?? []));
    this.hooks = new Hooks(this.state, root);
    this.mcpServers = new McpServers(this.state, {
      workspace: root,
      closed: this.closed,
      register: (tool) => this.tools.add(tool),
    });
  }

  use<T>(Kind: new (agent: AgentEnvironment) => T): T {
    if (!this.instances.has(Kind)) this.instances.set(Kind, new Kind(this));
    return this.instances.get(Kind) as T;
  }

  conversation(given?: ConversationOptions): Router {
    const options = { ...given };
    refuseTypos("conversation", options, CONVERSATION_OPTIONS);
    // A caller without types may leave a group out with `false`.
    for (const group of Array.from(options.groups ?? [], String)) this.warnOfTypo(group);
    return new Router(this, options);
  }

  /** Also a tool that a capability has yet to add. */
  findTool(name: string): Tool | RouterTool | undefined {
    if (!this.tools.find(name)) for (const service of this.services) service.updateTools?.(name);
    return this.tools.find(name);
  }

  registerTool<Input>(tool: LocalTool<Input>): () => void {
    return this.tools.add(fromLocalTool(tool));
  }

  registerHook(hook: Hook): () => void {
    return this.hooks.add(hook);
  }

  onToolsChanged(listener: () => void): () => void {
    for (const service of this.services) service.watchTools?.();
    return this.tools.onChange(listener);
  }

  async close(): Promise<void> {
    this.closer.abort(new ToolHostError("Cancelled", "The agent has been closed."));
    await (this.closing ??= Promise.all([
      this.remotes.close(),
      this.local.close(),
      this.mcpServers.close(),
      ...this.services.flatMap((service) => service.close?.() ?? []),
      this.hooks.close(),
    ]));
  }

  /** The person is only told, and once, since a group may rightly get its first tool later. */
  private warnOfTypo(group: string): void {
    const meant = typoFor(group, [...this.tools.all().map((tool) => tool.group), ...GROUPS]);
    if (meant === undefined || this.warnedGroups.has(group)) return;
    this.warnedGroups.add(group);
    this.state.notify(
      `Warning: a conversation names the group ${group}, which has no tool. Did you mean ${meant}?`,
    );
  }
}

/** A library user's tool, in the shape of the built-in ones. */
function fromLocalTool<Input>(tool: LocalTool<Input>): AgentTool {
  const { name, description, group = "custom", readOnly = false, deferred } = tool;
  if (isSearchName(name))
    throw new ToolHostError("InvalidInput", `There is already a tool ${name}. Choose another name.`);
  return {
    name,
    description,
    group,
    readOnly,
    deferred,
    input: declaredInput(tool),
    async run(input, { signal, progress, conversationId }) {
      const returned = await tool.run(input as Input, { signal, progress, conversationId });
      const { text, data, images }: Exclude<ToolReturn, string> =
        typeof returned === "string" ? { text: returned } : returned;
      return { text, data: { ...data }, ...(images && { images }) };
    },
  };
}
