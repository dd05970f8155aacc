// Where a connection goes, and the patterns by which an owner names such places.
import { BlockList, isIP, isIPv4, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import { domainToUnicode } from "node:url";
import { ToolHostError } from "@tool-host/protocol";
import { inLatin, looksOf } from "../paths/look-alike.ts";

/** `host` is as a URL spells it: lower case, in ASCII, and an IPv6 address in brackets. */
export interface Destination {
  host: string;
  port: number;
}

export const unbracketed = (host: string) => host.replace(/^\[|\]$/g, "");

/** No label is empty: a resolver takes `example.org.` for `example.org`, though no rule for that would match it. */
const HOST = /^([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])$/;

/** One spelling for one host. An IPv4 address inside an IPv6 one is that IPv4 address. */
export function hostOf(name: string): string | undefined {
  const url = `http://${isIPv6(name) ? `[${name}]` : name}`;
  if (!URL.canParse(url)) return undefined;
  const host = new URL(url).hostname.replace(/\.$/, "");
  if (!HOST.test(host)) return undefined;
  const [, high, low = ""] = /^\[::ffff:(\w+):(\w+)\]$/.exec(host) ?? [];
  return high === undefined ? host : hostOf(`0x${high}${low.padStart(4, "0")}`);
}

const SCHEME_PORTS = new Map(Object.entries({ http: 80, ws: 80, https: 443, wss: 443 }));

const isPort = (port: number) => port >= 1 && port <= 65_535;

/** Reads the `HOST:PORT` of a CONNECT request. */
export function destinationOf(authority: string): Destination | undefined {
  const [, name = "", port] = /^([\w.-]{1,254}|\[[\da-f:.]+\]):(\d{1,5})$/i.exec(authority) ?? [];
  const host = hostOf(name);
  return host !== undefined && isPort(Number(port)) ? { host, port: Number(port) } : undefined;
}

/** Where a web address leads, if it is one. */
export function destinationOfUrl(url: string): Destination | undefined {
  const { protocol = "", hostname, port = "" } = URL.canParse(url) ? new URL(url) : {};
  const usual = SCHEME_PORTS.get(protocol.slice(0, -1));
  return usual === undefined ? undefined : destinationOf(`${hostname}:${port || usual}`);
}

/** An address as an agent or a person gives it. Without a scheme it is https, or http where that is usual. */
export function readWebAddress(typed: string): URL {
  const text = typed.trim();
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(text);
  const bare = destinationOfUrl(`http://${text}`);
  const full = hasScheme ? text : `${bare && localityOf(bare.host) ? "http" : "https"}://${text}`;
  const url =
    /^https?:/i.test(full) && !/^[/.~\\]/.test(text) && destinationOfUrl(full) ? new URL(full) : undefined;
  if (!url)
    throw new ToolHostError(
      "InvalidInput",
      "Give a web address that begins with http:// or https://. No other kind can be opened.",
    );
  if (url.username + url.password !== "")
    throw new ToolHostError("InvalidInput", "Give the address without a name or a password in it.");
  return url;
}

const familyOf = (address: string) => (isIPv6(address) ? "ipv6" : "ipv4");

/** A network without a prefix length is a single address. */
function isIn(networks: string[], host: string): boolean {
  const [list, address] = [new BlockList(), unbracketed(host)];
  if (!isIP(address)) return false;
  for (const [base = "", length] of networks.map((network) => network.split("/")))
    list.addSubnet(base, Number(length ?? (isIPv6(base) ? 128 : 32)), familyOf(base));
  return list.check(address, familyOf(address));
}

const LOOPBACK = ["0.0.0.0/8", "127.0.0.0/8", "::/127"];
const LINK_LOCAL = ["169.254.0.0/16", "fe80::/10"];
const PRIVATE = ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"];

export const isLoopback = (host: string) => /(^|\.)localhost$/.test(host) || isIn(LOOPBACK, host);
export const isLinkLocal = (host: string) => isIn(LINK_LOCAL, host);

/** Where servers trust whoever can reach them. */
export type Locality = "machine" | "private";

/** Undefined for a public address, and for a name whose address only a lookup would tell. */
export function localityOf(host: string): Locality | undefined {
  if (isLoopback(host)) return "machine";
  if (!isIP(unbracketed(host))) return undefined;
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
  if (isIn(own, host)) return "machine";
  return isIn([...PRIVATE, ...LINK_LOCAL], host) ? "private" : undefined;
}

/** As people name it, which is also a pattern for it. Nearby, each port is another program, and so is always named. */
export const siteName = ({ host, port }: Destination) =>
  [80, 443].includes(port) && localityOf(host) === undefined ? host : `${host}:${port}`;

export function splitPattern(pattern: string): { name: string; port?: number } {
  const [, name = "", port] = /^(.*?)(?::(\d+))?$/s.exec(pattern) ?? [];
  return { name, port: port === undefined ? undefined : Number(port) };
}

/** How a pattern in its stored spelling covers a destination, if it does. Without a port, it covers every port. */
export function coverage(pattern: string, { host, port }: Destination): "name" | "wildcard" | undefined {
  const { name, port: only = port } = splitPattern(pattern);
  if (only !== port) return undefined;
  if (name === host) return "name";
  return name.startsWith("*") && host.endsWith(name.slice(1)) ? "wildcard" : undefined;
}

const FORMS = "Give one site, such as example.org, *.example.org or 127.0.0.1:3000.";

/** The stored spelling of a name or an address, with any `*.` before it. */
function readName(name: string): string | undefined {
  if (name === "*") return name;
  const [, star = "", rest = ""] = /^(\*\.)?(.*)$/s.exec(name) ?? [];
  const host = /[\s/\\?#@%*,]|:.*[^\]]$/.test(rest) ? undefined : hostOf(rest);
  if (host === undefined || (isIP(unbracketed(host)) && star)) return undefined;
  // To a URL, 010.0.0.1 and 3000 are addresses too, and not the ones that they look like.
  return isIPv4(host) && !rest.startsWith("[") && rest.replace(/\.$/, "") !== host ? undefined : star + host;
}

/** What someone typed, in its stored spelling, or why it would not match what it looks like. */
export function readSitePattern(typed: string): { pattern: string } | { problem: string } {
  if (typed.includes("\u202e")) return { problem: "It shows letters in another order than they have." };
  const [, scheme, authority = "", path = ""] =
    /^(?:([a-z]+):\/\/)?([^/?#]*)(.*)$/is.exec(looksOf(typed)) ?? [];
  const { name, port } = splitPattern(isIPv6(authority) ? `[${authority}]` : authority);
  const [host, usualPort] = [readName(name), SCHEME_PORTS.get(scheme?.toLowerCase() ?? "")];
  if (host === undefined || !isPort(port ?? 1) || (scheme && !usualPort)) return { problem: FORMS };

  const posing = domainToUnicode(host.replace(/^\*\./, ""))
    .split(".")
    .find((label) => /[a-z]/.test(label) && inLatin(label) !== label);
  if (posing !== undefined && !name.includes("xn--"))
    return { problem: `${posing} mixes Latin letters with others that look like them. Type it anew.` };

  const plain = usualPort === undefined ? host : siteName({ host, port: usualPort });
  const pattern = port === undefined ? plain : `${host}:${port}`;
  if (path === "" || path === "/") return { pattern };
  return /^\/\d+$/.test(path) && isIP(unbracketed(host))
    ? { problem: `A rule cannot name a range of addresses. ${FORMS}` }
    : {
        problem: `A rule covers a whole site, and cannot name a part of it. If you mean all of it, give ${pattern}`,
      };
}
