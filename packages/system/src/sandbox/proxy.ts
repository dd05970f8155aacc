import { lookup } from "node:dns/promises";
import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import { type AddressInfo, connect, type LookupFunction, type Server, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import type { Config } from "@tool-host/platform";
import { messageOf, proxyFor, proxyLogin } from "@tool-host/protocol";
import { type Destination, destinationOf, isInternal, isNearby, listing, proxyVariables } from "./domains.ts";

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

/** The way out of one lease's sandboxes: an HTTP proxy that connects to what the owner has listed, as the list is now. */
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
    if (proxy && host !== "localhost" && !isNearby(host)) return this.keep(await chained(proxy, destination));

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
