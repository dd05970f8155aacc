import { hostname } from "node:os";
import { localityOf, type PolicyContext } from "@tool-host/core";
import { portOf, runningHubPorts } from "@tool-host/platform";
import type { HostState } from "./host-state.ts";

/** A hub on this machine is tool-host's own too: this state folder's, and any that a pairing goes through. */
export async function withHubPorts(state: HostState, policy: PolicyContext): Promise<PolicyContext> {
  const isHere = (host: string) => host === hostname().toLowerCase() || localityOf(host) === "machine";
  const dialled = state
    .livePairings()
    .flatMap(({ hub: { url } }) => (isHere(new URL(url).hostname) ? portOf(url) : []));
  return {
    ...policy,
    ownPorts: new Set([...state.ownPorts, ...dialled, ...(await runningHubPorts(state.home))]),
  };
}
