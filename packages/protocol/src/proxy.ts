import type { Agent } from "node:http";
import { unescape } from "node:querystring";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { getProxyForUrl } from "proxy-from-env";
import { ToolHostError } from "./errors.ts";

/** The proxy that the environment names for a hub, if any. It may hold a password. */
export function proxyFor(hubUrl: string): URL | undefined {
  const found = getProxyForUrl(hubUrl);
  if (found === "") return undefined;
  // The library gives a bare HOST:PORT the hub's scheme. To curl and git it is a plain HTTP proxy.
  const address = Object.values(process.env).includes(found) ? found : found.replace(/^https:/, "http:");
  const proxy = /^https?:/i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  // After a bare / ? or # in a password, its first part would be taken for the port, and shown.
  if (proxy && !(proxy.pathname + proxy.search + proxy.hash).includes("@")) return proxy;
  throw new ToolHostError(
    "HubUnavailable",
    "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http:// or https:// address. Correct it, with any / ? or # in a password percent-encoded, or list the hub in NO_PROXY.",
  ).explained({
    en: "The proxy that is set on this computer is not one that tool-host can use. Ask whoever looks after the computer to correct it.",
    zh: "这台电脑上设置的代理服务器不是 tool-host 能使用的类型。请让管理这台电脑的人更正设置。",
  });
}

/** Lower case wins over upper case, unless it is empty. */
const inForce = (...names: string[]) =>
  names.flatMap((name) => [name, name.toUpperCase()]).find((name) => process.env[name]);

/** The variable that names the proxy for `url`. */
export const proxyVariable = (url: string) =>
  inForce(`${new URL(url).protocol.slice(0, -1)}_proxy`, "all_proxy");

/** The shell line after which `url` is reached directly. It keeps the list that is in force. */
export function bypassProxy(url: string): string {
  const [list, { hostname }] = [inForce("no_proxy"), new URL(url)];
  return list ? `export ${list}="$${list},${hostname}"` : `export NO_PROXY="${hostname}"`;
}

/** The header that logs in to `proxy`, if its address holds a name or a password. */
export function proxyLogin({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(unescape(`${username}:${password}`)).toString("base64");
  return username + password === "" ? {} : { "Proxy-Authorization": `Basic ${login}` };
}

/** The way for one socket through `proxy`. `close` also ends a connection that the proxy has never answered. */
export async function tunnelThrough(
  proxy: URL,
  hubUrl: string,
): Promise<{ agent: Agent; close: () => void }> {
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  const closed = new AbortController();
  // The library prints its address under DEBUG, so the password goes in a header.
  const agent = new HttpsProxyAgent(proxy.origin, { headers: proxyLogin(proxy), signal: closed.signal });
  // Left alone, it checks the certificate of a hub at an IP address against the proxy's name.
  const hubHost = new URL(hubUrl).hostname.replace(/^\[|\]$/g, "");
  Object.assign(agent.options, {
    checkServerIdentity: (_name: string, shown: PeerCertificate) => checkServerIdentity(hubHost, shown),
  });
  return { agent, close: () => closed.abort() };
}
