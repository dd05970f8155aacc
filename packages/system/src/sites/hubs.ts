import { hostname } from "node:os";
import { localityOf, type PolicyContext, type Site } from "@tool-host/core";
import { portOf, runningHubPorts } from "@tool-host/platform";

const isHere = (host: string) => host === hostname().toLowerCase() || localityOf(host) === "machine";

/**
 * `policy`, with the hubs out of reach: the state folder's own, and those at `urls`. That of the state folder is looked
 * for only if `site` may be it.
 */
export async function withHubs(policy: PolicyContext, urls: string[], site?: Site): Promise<PolicyContext> {
  const running = !site || site.locality === "machine" ? await runningHubPorts(policy.stateFolder) : [];
  const hubs = urls.map((url) => ({ host: new URL(url).hostname, port: portOf(url) }));
  const here = hubs.flatMap(({ host, port }) => (isHere(host) ? port : []));
  return {
    ...policy,
    ownPorts: new Set([...(policy.ownPorts ?? []), ...running, ...here]),
    hubs: new Set(hubs.map(({ host, port }) => `${host}:${port}`)),
  };
}

export const hubsOf = (pairings: { hub?: { url: string } }[]) =>
  pairings.flatMap(({ hub }) => hub?.url ?? []);
