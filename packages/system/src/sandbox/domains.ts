import { BlockList, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";

const THIS_MACHINE_OR_LINK = new BlockList();
THIS_MACHINE_OR_LINK.addSubnet("0.0.0.0", 8);
THIS_MACHINE_OR_LINK.addSubnet("127.0.0.0", 8);
THIS_MACHINE_OR_LINK.addSubnet("169.254.0.0", 16);
THIS_MACHINE_OR_LINK.addSubnet("::", 127, "ipv6");
THIS_MACHINE_OR_LINK.addSubnet("fe80::", 10, "ipv6");

const familyOf = (address: string) => (isIPv6(address) ? "ipv6" : "ipv4");

export const isNearby = (address: string) => THIS_MACHINE_OR_LINK.check(address, familyOf(address));

const PRIVATE_NETWORKS = new BlockList();
PRIVATE_NETWORKS.addSubnet("10.0.0.0", 8);
PRIVATE_NETWORKS.addSubnet("100.64.0.0", 10);
PRIVATE_NETWORKS.addSubnet("172.16.0.0", 12);
PRIVATE_NETWORKS.addSubnet("192.168.0.0", 16);
PRIVATE_NETWORKS.addSubnet("fc00::", 7, "ipv6");

/** Whether an address is this machine's or on a private network, where servers trust whoever can reach them. */
export function isInternal(address: string): boolean {
  const own = new BlockList();
  for (const each of Object.values(networkInterfaces()).flatMap((list) => list ?? []))
    own.addAddress(each.address, familyOf(each.address));
  return [THIS_MACHINE_OR_LINK, PRIVATE_NETWORKS, own].some((list) => list.check(address, familyOf(address)));
}

/** `host` is as a URL spells it: lower case, and an IPv6 address in brackets. */
export interface Destination {
  host: string;
  port: number;
}

/** Reads the `HOST:PORT` of a CONNECT request. */
export function destinationOf(authority: string): Destination | undefined {
  const [, name = "", port] = /^([\w.-]+|\[[\da-f:.]+\]):(\d{1,5})$/i.exec(authority) ?? [];
  if (!URL.canParse(`http://${name}`) || Number(port) < 1 || Number(port) > 65_535) return undefined;
  return { host: new URL(`http://${name}`).hostname.replace(/\.$/, ""), port: Number(port) };
}

/** How the owner's list covers a destination, if it does. */
export function listing(
  domains: readonly string[],
  { host, port }: Destination,
): "name" | "wildcard" | undefined {
  const names = domains.flatMap((entry) => {
    const [, name = "", only] = /^(.*?)(?::(\d+))?$/.exec(entry) ?? [];
    return only === undefined || Number(only) === port ? [name] : [];
  });
  if (names.includes(host)) return "name";
  return names.some((name) => name.startsWith("*.") && host.endsWith(name.slice(1))) ? "wildcard" : undefined;
}

/** What points programs at the proxy. A sandbox has a loopback of its own, unless the owner lists this machine's. */
export function proxyVariables(port: number, domains: readonly string[]): Record<string, string> {
  const listed = domains.map((entry) => entry.replace(/:\d+$/, "").replace(/^\[|\]$/g, ""));
  const direct = ["localhost", "127.0.0.1", "::1"].filter((name) => !listed.includes(name)).join(",");
  const proxy = `http://127.0.0.1:${port}`;
  return {
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: direct },
    ...{ http_proxy: proxy, https_proxy: proxy, no_proxy: direct },
    NODE_USE_ENV_PROXY: "1",
  };
}
