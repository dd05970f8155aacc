import { setMaxListeners } from "node:events";
import { builtinTools } from "@tool-host/capabilities";
import { Registry, type Tool } from "@tool-host/core";
import { resolveHome } from "@tool-host/platform";
import { ToolHostError, visible } from "@tool-host/protocol";
import { Hooks } from "./hooks/hooks.ts";
import type { Agent, AgentOptions, ConversationOptions, Hook, LocalTool } from "./interface.ts";
import { type LocalOptions, LocalPlace } from "./local-place.ts";
import { AgentState } from "./machines/agent-state.ts";
import { Directory } from "./machines/directory.ts";
import { HubAccess } from "./machines/hub-access.ts";
import { Reach, type ReachTerms } from "./machines/reach.ts";
import { McpServers } from "./mcp-servers/servers.ts";
import { Plugins } from "./plugins/plugins.ts";
import { forwardTool } from "./ports/forward-tool.ts";
import type { Forward } from "./ports/forward.ts";
import { Remotes } from "./remote/remotes.ts";
import { Router, type Shared } from "./router.ts";
import { skillView } from "./skills/skill-view.ts";
import { Skills } from "./skills/skills.ts";
import type { AgentTool } from "./tools/agent-tool.ts";
import { fromLocalTool } from "./tools/custom.ts";
import { routingTools } from "./tools/routing.ts";
import { transfer } from "./tools/transfer.ts";
import { TypoWarnings } from "./typo-warnings.ts";

const toStderr = (notice: string) => process.stderr.write(`tool-host: ${visible(notice)}\n`);

/** The agent, with the parts that the product's own commands use beside the library's. It only wires them together. */
export class AgentProcess implements Agent {
  readonly state: AgentState;
  readonly directory: Directory;
  readonly remotes: Remotes;
  readonly plugins: Plugins;
  readonly skills: Skills;
  readonly mcpServers: McpServers;
  readonly forwards = new Set<Forward>();

  private readonly local: LocalPlace;
  private readonly shared: Shared;
  private readonly typos: TypoWarnings;
  private readonly closed = new AbortController();
  private closing: Promise<unknown> | undefined;

  constructor(
    options: AgentOptions &
      Partial<Pick<LocalOptions, "oneCall" | "typed" | "keyId"> & { reach: ReachTerms }>,
  ) {
    const { home, workspace, onApproval, allowLocalCommands = true, onNotice = toStderr } = options;
    const { oneCall = false, typed = false, keyId } = options;
    this.typos = new TypoWarnings(onNotice);
    this.typos.inAgent(options);
    this.state = new AgentState(resolveHome(home), onNotice);
    const [hub, reach] = [new HubAccess(this.state), new Reach(options.reach)];
    this.directory = new Directory(this.state, hub, reach);
    this.remotes = new Remotes(this.state, hub, this.directory, { oneCall, keyId });
    const isPluginFile = (real: string) => this.plugins.added.holds(real);
    this.local = new LocalPlace(this.state, {
      workspace,
      allowLocalCommands,
      oneCall,
      typed,
      keyId,
      isPluginFile,
    });
    setMaxListeners(0, this.closed.signal);
    const tools = new Registry<Tool | AgentTool>([...builtinTools, ...routingTools, transfer]);
    tools.add(forwardTool(this.forwards));
    const { local, remotes, directory } = this;
    this.plugins = new Plugins(this.state, tools, oneCall);
    this.skills = new Skills(this.state, reach.hasLocal ? local.root : undefined);
    tools.add(skillView(this.skills));
    this.mcpServers = new McpServers(this.state, {
      workspace: local.root,
      closed: this.closed.signal,
      register: (tool) => tools.add(tool),
    });
    this.shared = {
      tools,
      local,
      remotes,
      directory,
      plugins: this.plugins,
      hooks: new Hooks(this.state, local.root, this.closed.signal),
      onApproval,
      closed: this.closed.signal,
      terminals: new Map(),
    };
  }

  /** The local workspace's real path, if there is one. */
  get localRoot(): string | undefined {
    return this.local.root;
  }

  conversation(given?: ConversationOptions): Router {
    const options = { ...given };
    this.typos.inConversation(options, this.shared.tools.all());
    return new Router(this.shared, options);
  }

  registerTool<Input>(tool: LocalTool<Input>): () => void {
    return this.shared.tools.add(fromLocalTool(tool));
  }

  registerHook(hook: Hook): () => void {
    return this.shared.hooks.add(hook);
  }

  onToolsChanged(listener: () => void): () => void {
    this.plugins.follow();
    return this.shared.tools.onChange(listener);
  }

  async close(): Promise<void> {
    this.closed.abort(new ToolHostError("Cancelled", "The agent has been closed."));
    await (this.closing ??= Promise.all([
      this.remotes.close(),
      this.local.close(),
      this.mcpServers.close(),
      this.plugins.close(),
      this.shared.hooks.close(),
    ]));
  }
}
