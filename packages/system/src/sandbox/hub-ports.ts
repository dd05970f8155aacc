import { hostname } from "node:os";
import { localityOf } from "@tool-host/core";
import { portOf, runningHubPorts } from "@tool-host/platform";

const isHere = (host: string) => host === hostname().toLowerCase() || localityOf(host) === "machine";

/** The ports of hubs on this machine: that of the state folder `home`, and any that one of `pairings` goes through. */
export async function hubPorts(home: string, pairings: { hub?: { url: string } }[]): Promise<number[]> {
  const dialled = pairings.flatMap(({ hub }) =>
    hub && isHere(new URL(hub.url).hostname) ? portOf(hub.url) : [],
  );
  return [...dialled, ...(await runningHubPorts(home))];
}
