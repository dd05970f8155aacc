import type { SettingDefinition } from "@tool-host/platform";
import type { AgentCommand, AgentEnvironment, AgentService, AgentTool } from "./agent-side.ts";
import type { CardKind } from "./cards/card.ts";
import type { CapabilityCheck } from "./check.ts";
import type { EventKind } from "./event.ts";
import type { AddedTools, HostEnvironment, HostService } from "./host-side.ts";
import type { EffectKind } from "./policy/effect.ts";
import type { Tool } from "./tool.ts";

export interface ToolGroup {
  name: string;
  /** What its tools need before they run, for `tool-host tools`. */
  needs: string;
  /** Its tools work on both machines at once. */
  twoEnded?: boolean;
}

/** Everything that one folder adds to the product. Host, agent and window know it only through this. */
export interface Capability {
  id: string;
  /** They act on a workspace. The same objects serve the agent's machine and the host's. */
  tools?: readonly Tool[];
  /** One of `tools`. It reads a text file if that needs no question, and so fetches a workspace's instructions. */
  unaskedReader?: Tool;
  /** They run in the agent's process, such as the near end of a two-ended tool. */
  agentTools?: readonly AgentTool[];
  /** Called once in each agent process, for its hooks there. */
  agentService?: (agent: AgentEnvironment) => AgentService;
  /** The same in a host. It is also called for each of the owner's commands, so it must start and read nothing. */
  hostService?: (host: HostEnvironment) => HostService;
  /** What the tools of other capabilities find with `lease.service`, by a class that both import. */
  leaseServices?: readonly object[];
  addedTools?: AddedTools;
  commands?: readonly AgentCommand[];
  /** Its groups of tools, also those whose tools come and go. */
  groups?: readonly ToolGroup[];
  effects?: readonly EffectKind[];
  /** The cards of its calls, so that history can draw them again. */
  cards?: readonly CardKind[];
  /** What it writes to the audit log apart from calls. */
  events?: readonly EventKind[];
  /** Its keys in config.json. It reads one with `config.get(setting)`. */
  settings?: readonly SettingDefinition[];
  /** What `doctor` tries. Only that loads them: `() => import("./checks.ts")`. */
  checks?: () => Promise<{ checks: readonly CapabilityCheck[] }>;
}

export const defineCapability = (capability: Capability): Capability => capability;
