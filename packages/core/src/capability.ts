import type { EventKind } from "./event.ts";
import type { EffectKind } from "./policy/effect.ts";
import type { Tool } from "./tool.ts";

export * from "./event.ts";

/** Everything that one folder adds to the product. Host, agent and window know it only through this. */
export interface Capability {
  id: string;
  /** They act on a workspace. The same objects serve the agent's machine and the host's. */
  tools?: readonly Tool[];
  effects?: readonly EffectKind[];
  /** What it writes to the audit log apart from calls. */
  events?: readonly EventKind[];
}

export const defineCapability = (capability: Capability): Capability => capability;
