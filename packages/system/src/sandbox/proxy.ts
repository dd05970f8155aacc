import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import {
  type AddressInfo,
  BlockList,
  connect,
  isIPv6,
  type LookupFunction,
  type Server,
  type Socket,
} from "node:net";
import { networkInterfaces } from "node:os";
import { type Duplex, pipeline } from "node:stream";
import type { Config } from "@tool-host/platform";
import { messageOf, proxyFor, proxyLogin } from "@tool-host/protocol";

const familyOf = (address: string) => (isIPv6(address) ? "ipv6" : "ipv4");

/** Gives a test for whether an address is in one of `networks`. One without a prefix length is a single address. */
function within(networks: string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const [base = "", length] of networks.map((network) => network.split("/")))
    list.addSubnet(base, Number(length ?? (isIPv6(base) ? 128 : 32)), familyOf(base));
  return (address) => list.check(address, familyOf(address));
}

const isLoopbackOrLinkLocal = within(["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "::/127", "fe80::/10"]);
const isPrivate = within(["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"]);

/** Whether an address is this machine's or on a private network, where servers trust whoever can reach them. */
export function isInternal(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map((each) => each.address));
  return isLoopbackOrLinkLocal(address) || isPrivate(address) || within(own)(address);
}

/** `host` is as a URL spells it: lower case, and an IPv6 address in brackets. */
interface Destination {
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

const MAX_CONNECTIONS = 256;
const MAX_REFUSALS = 32;

class Refusal extends Error {}

const statusOf = (error: unknown) => (error instanceof Refusal ? 403 : 502);

/** A tunnel through the proxy that this machine itself has to use. */
async function chained(proxy: URL, { host, port }: Destination): Promise<Duplex> {
  const path = `${host}:${port}`;
  const request = (proxy.protocol === "https:" ? https : http).request(proxy.origin, {
    method: "CONNECT",
    path,
    headers: { host: path, ...proxyLogin(proxy) },
  });
  const [answer, socket, head] = (await once(request.end(), "connect")) as [IncomingMessage, Socket, Buffer];
  if (answer.statusCode !== 200) {
    socket.destroy();
    throw new Error(`This machine's own proxy answered ${answer.statusCode ?? "nothing"} for ${path}.`);
  }
  socket.unshift(head);
  return socket;
}

/**
 * The way out of one lease's sandboxes: an HTTP proxy that connects to what the owner has listed, as the list is now.
 * It is not proxy-chain, which passes on any Host header, and leaves a server's connection open after its client's.
 */
export class DomainProxy {
  /** When each destination was last refused. */
  private readonly refusals = new Map<string, number>();
  private readonly sockets = new Set<Duplex>();
  readonly port: number;

  constructor(
    private readonly server: Server,
    private readonly config: Config,
  ) {
    this.port = (server.address() as AddressInfo).port;
    const parser = http
      .createServer((request, response) => void this.forward(request, response))
      .on("connect", (request, client, head) => void this.tunnel(request, client, head));
    server.maxConnections = MAX_CONNECTIONS;
    server
      .on("error", () => undefined)
      .on("connection", (client) => parser.emit("connection", this.keep(client)));
  }

  variables(): Record<string, string> {
    return proxyVariables(this.port, this.config.get("sandbox.domains"));
  }

  /** `time` is a reading of `performance.now()`. */
  refusedSince(time: number): string[] {
    return [...this.refusals].filter(([, when]) => when >= time).map(([name]) => name);
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private keep<T extends Duplex>(socket: T): T {
    this.sockets.add(socket);
    return socket.on("error", () => undefined).on("close", () => this.sockets.delete(socket));
  }

  private refuse({ host, port }: Destination): Refusal {
    const name = [80, 443].includes(port) ? host : `${host}:${port}`;
    const [oldest = ""] = this.refusals.keys();
    if (this.refusals.size >= MAX_REFUSALS) this.refusals.delete(oldest);
    this.refusals.set(name.slice(0, 260), performance.now());
    return new Refusal(`The sandbox may not reach ${name}.`);
  }

  /** A name is looked up only once it is allowed, since a lookup carries data too. */
  private async dial(authority: string, scheme: string, client: Duplex): Promise<Duplex> {
    const destination = destinationOf(authority);
    if (!destination)
      throw new Refusal("The sandbox's proxy takes only HTTP and CONNECT, to a host and a port.");
    const listed = listing(this.config.get("sandbox.domains"), destination);
    if (listed === undefined) throw this.refuse(destination);
    const { port } = destination;
    const host = destination.host.replace(/^\[|\]$/g, "");
    const proxy = proxyFor(`${scheme}://${authority}`);
    if (proxy && host !== "localhost" && !isLoopbackOrLinkLocal(host))
      return this.keep(await chained(proxy, destination));

    // Anyone may own a name under a wildcard, and point it here. What is checked is what is dialled.
    const addresses = await lookup(host, { all: true });
    if (listed === "wildcard" && addresses.some(({ address }) => isInternal(address)))
      throw this.refuse(destination);
    const checked: LookupFunction = (_name, _options, done) => done(null, addresses);
    const socket = this.keep(connect({ host, port, lookup: checked, autoSelectFamily: true }));
    const abandon = () => socket.destroy(new Error("The command left."));
    client.once("close", abandon);
    await once(socket, "connect").finally(() => client.off("close", abandon));
    return socket;
  }

  private async tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    try {
      const far = await this.dial(request.url ?? "", "https", client);
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      far.write(head);
      pipeline(client, far, client, () => far.destroy());
    } catch (error) {
      const status = statusOf(error);
      client.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status] ?? ""}\r\n\r\n${messageOf(error)}\n`);
    }
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const url =
        request.url?.startsWith("http://") && URL.canParse(request.url) ? new URL(request.url) : undefined;
      const far = await this.dial(url ? `${url.hostname}:${url.port || 80}` : "", "http", request.socket);
      response.once("close", () => far.destroy());
      const { "proxy-connection": _, "proxy-authorization": __, ...headers } = request.headers;
      const onward = http.request({
        createConnection: () => far,
        method: request.method,
        path: `${url?.pathname ?? ""}${url?.search ?? ""}`,
        headers: { ...headers, host: url?.host, connection: "close" },
      });
      request.pipe(onward.on("error", () => undefined));
      const [answer] = (await once(onward, "response")) as [IncomingMessage];
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.rawHeaders), () => undefined);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else response.writeHead(statusOf(error)).end(`${messageOf(error)}\n`);
    }
  }
}
