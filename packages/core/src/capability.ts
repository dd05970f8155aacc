import type { EffectKind } from "./policy/effect.ts";
import type { Tool } from "./tool.ts";

/** Everything that one folder adds to the product. Host, agent and window know it only through this. */
export interface Capability {
  id: string;
  /** They act on a workspace. The same objects serve the agent's machine and the host's. */
  tools?: readonly Tool[];
  effects?: readonly EffectKind[];
}

export const defineCapability = (capability: Capability): Capability => capability;
