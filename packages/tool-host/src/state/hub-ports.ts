import type { PolicyContext } from "@tool-host/core";
import { hubPorts } from "@tool-host/system";
import type { HostState } from "./host-state.ts";

/** A hub on this machine is tool-host's own too. */
export async function withHubPorts(state: HostState, policy: PolicyContext): Promise<PolicyContext> {
  const ports = await hubPorts(state.home, state.livePairings());
  return { ...policy, ownPorts: new Set([...state.ownPorts, ...ports]) };
}
