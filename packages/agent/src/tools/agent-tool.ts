import type { Tool } from "@tool-host/core";
import type { Output } from "@tool-host/protocol";
import type { ToolInfo } from "../interface.ts";
import type { Directory } from "../machines/directory.ts";
import type { Plugins } from "../plugins/plugins.ts";
import type { Route } from "../route.ts";
import type { Caller, Place } from "../routed-call.ts";

export interface AgentContext extends Caller {
  conversationId: string;
  route: Route;
  directory: Directory;
  plugins: Plugins;
  /** As the caller gave it to a tool that is `remote`. */
  target: string | undefined;
  /** The tools of this conversation. */
  tools: () => ToolInfo[];
  /** Runs the hooks that come before the call, and rejects if one blocks it. Only for a tool that `admitsItself`. */
  admit: (place: Place) => Promise<void>;
}

/** A tool that runs in the agent's own process, whatever the route. */
export interface AgentTool<Input = unknown> extends Omit<Tool<Input>, "plan"> {
  deferred?: boolean;
  /** It takes `target`, and itself sends its work there. */
  remote?: boolean;
  /** The name of the plugin that it belongs to. */
  plugin?: string;
  /** It neither acts on the agent's machine nor reads its workspace, so a key need not reach `local`. */
  placeless?: boolean;
  /** It calls `admit` before it acts, because only it knows its place, or its turn among changes of route. */
  admitsItself?: boolean;
  /** `target` is the place that the result is about, when that is not this machine. */
  run(input: Input, context: AgentContext): Promise<Output & { target?: string }>;
}

/** Infers the input type of `run` from the schema. */
export function defineAgentTool<Input>(tool: AgentTool<Input>): AgentTool<Input> {
  return tool;
}
