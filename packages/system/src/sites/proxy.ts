import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { type Destination, destinationOf, isLoopback, siteName } from "@tool-host/core";
import { messageOf, onAbort, randomId } from "@tool-host/protocol";
import { dial, type Dialled, type DialOptions } from "./dial.ts";
import type { Loopback } from "../sandbox/loopback.ts";
import { LOOK_AGAIN_MS, Refusal, type Gate, type SiteGate } from "./gate.ts";

const MAX_CONNECTIONS = 1024;
/** A request waits for its answer even after its client has given up, and a loop may give up very fast. */
const MAX_WAITING = 4 * MAX_CONNECTIONS;

/** How the connections that come with one password are judged. */
interface Client extends Pick<DialOptions, "gate" | "loopback"> {
  /** Judges CONNECT requests in place of `gate`. */
  tunnelGate?: Gate;
  /** If given, it learns why there is no connection, and the client gets no page that could pass for the site's. */
  onFailure?(destination: Destination, error: unknown): void;
}

/** What the client is told in place of a connection. */
class Rejection extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function rejectionOf(error: unknown) {
  const status = error instanceof Rejection ? error.status : 502;
  const challenge = status === 407 && { "Proxy-Authenticate": 'Basic realm="sandbox"' };
  return { status, headers: { Connection: "close", ...challenge }, text: `${messageOf(error)}\n` };
}

/** The password in a `Proxy-Authorization` header. */
function passwordIn({ headers }: IncomingMessage): string {
  const login = Buffer.from(headers["proxy-authorization"]?.replace(/^basic +/i, "") ?? "", "base64");
  return login.toString().replace(/^[^:]*:/, "");
}

/** A request's headers in their own order and spelling, without those that `isDropped`. */
const headersOf = ({ rawHeaders }: IncomingMessage, isDropped: RegExp) =>
  rawHeaders.filter((_, at) => !isDropped.test(rawHeaders[at - (at % 2)] ?? ""));

/**
 * The way out of one lease's sandboxes, or of a browser: an HTTP proxy that has each client's gate judge its connections.
 * It is not proxy-chain, which passes on any Host header, and leaves a server's connection open after its client's.
 */
export class SiteProxy {
  /** By the password that each command is given. That keeps commands apart by accident only: they share their files. */
  private readonly admitted = new Map<string, Client>();
  private strangers: SiteGate | undefined;
  private readonly clients = new Set<Duplex>();
  private readonly open = new Set<Dialled>();
  private readonly timer = setInterval(() => this.cutDisallowed(), LOOK_AGAIN_MS).unref();
  private waiting = 0;
  readonly port: number;

  /** With `loopback`, the server listens in a network that only this lease's commands are in. */
  constructor(
    private readonly server: Server,
    private readonly loopback?: Loopback,
  ) {
    this.port = (server.address() as AddressInfo).port;
    const parser = http
      .createServer((request, response) => void this.forward(request, response))
      .on("connect", (request, client, head) => void this.tunnel(request, client, head));
    server.maxConnections = MAX_CONNECTIONS;
    server.on("connection", (client) => {
      this.clients.add(client.on("error", () => undefined).on("close", () => this.clients.delete(client)));
      parser.emit("connection", client);
    });
  }

  /** Gives the client's password. */
  admitClient(client: Client): string {
    const password = randomId(8);
    this.admitted.set(password, client);
    return password;
  }

  /** Gives the variables that point one command at the proxy. Loopback goes there too, since it may be the machine's. */
  admit(gate: SiteGate): Record<string, string> {
    const password = this.admitClient({ gate, loopback: this.loopback });
    this.strangers ??= gate.forStrangers();
    onAbort(gate.signal, () => this.admitted.delete(password));
    const proxy = `http://command:${password}@127.0.0.1:${this.port}`;
    return {
      ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "" },
      ...{ http_proxy: proxy, https_proxy: proxy, no_proxy: "" },
      NODE_USE_ENV_PROXY: "1",
      // git would first try without the login.
      GIT_HTTP_PROXY_AUTHMETHOD: "basic",
      // Looking for their own updates, these would have the owner asked about a mere `npm test` or `pip list`.
      npm_config_update_notifier: "false",
      PIP_DISABLE_PIP_VERSION_CHECK: "1",
    };
  }

  /** The server stays open: it belongs to whoever made it. */
  close(): void {
    clearInterval(this.timer);
    this.server.removeAllListeners("connection");
    for (const client of this.clients) client.destroy();
    for (const { socket } of this.open) socket.destroy();
  }

  private cutDisallowed(): void {
    for (const { socket, isAllowed } of this.open)
      void isAllowed?.()
        .catch(() => false)
        .then((allowed) => allowed || socket.destroy());
  }

  /** Some programs drop the login. Theirs is known all the same while only one command could have connected. */
  private clientOf(request: IncomingMessage): Client | undefined {
    const [only] = this.loopback && this.admitted.size === 1 ? this.admitted.values() : [];
    return this.admitted.get(passwordIn(request)) ?? only;
  }

  private async connect(request: IncomingMessage, destination: Destination | undefined): Promise<Dialled> {
    const [own, isTunnel] = [this.clientOf(request), request.method === "CONNECT"];
    const gate = (isTunnel ? own?.tunnelGate : undefined) ?? own?.gate ?? this.strangers;
    if (!destination)
      throw new Rejection(403, "The sandbox's proxy takes only HTTP and CONNECT, to a host and a port.");
    const refused = `The sandbox may not reach ${siteName(destination)}`;
    const challenge = () =>
      new Rejection(407, `${refused} without the login in HTTP_PROXY, which says what command this is.`);
    // On the machine's own loopback a stranger may be any of its users, for whom no answer was meant.
    if (!gate || (!own && !this.loopback && !gate.site(destination).listed)) throw challenge();
    if (this.waiting >= MAX_WAITING) throw new Rejection(503, "Too many connections wait for an answer.");
    const [client, left] = [request.socket, new AbortController()];
    const leave = () => left.abort();
    client.once("close", leave);
    this.waiting++;
    try {
      const { loopback } = own ?? { loopback: this.loopback };
      const scheme = isTunnel ? "https" : "http";
      const dialled = await dial(destination, { gate, scheme, loopback, signal: left.signal });
      this.open.add(dialled);
      dialled.socket.on("error", () => undefined).on("close", () => this.open.delete(dialled));
      if (left.signal.aborted) dialled.socket.destroy();
      return dialled;
    } catch (error) {
      own?.onFailure?.(destination, error);
      if (!(error instanceof Refusal)) throw error;
      throw own ? new Rejection(403, `${refused} (${error.message}).`) : challenge();
    } finally {
      this.waiting--;
      client.off("close", leave);
    }
  }

  private async tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    try {
      const { socket: far } = await this.connect(request, destinationOf(request.url ?? ""));
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      far.write(head);
      pipeline(client, far, client, () => far.destroy());
    } catch (error) {
      const { status, headers, text } = rejectionOf(error);
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
      client.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status] ?? ""}\r\n${lines.join("")}\r\n${text}`);
    }
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: target = "" } = request;
    const url = target.startsWith("http://") && URL.canParse(target) ? new URL(target) : undefined;
    const destination = url && destinationOf(`${url.hostname}:${url.port || 80}`);
    try {
      const { socket: far, isAllowed } = await this.connect(request, destination);
      response.once("close", () => far.destroy());
      // A command's own server gets what was sent. Any other is asked for the site that was allowed, and no neighbour.
      const headers = isAllowed
        ? ["Host", url?.host ?? "", ...headersOf(request, /^(host|connection|proxy-.*)$/i)]
        : headersOf(request, /^(connection|proxy-.*)$/i);
      const onward = http.request({
        createConnection: () => far,
        method: request.method,
        path: target.replace(/^http:\/\/[^/?#\\]*\/?/, "/"),
        headers: [...headers, "Connection", "close"],
      });
      request.pipe(onward.on("error", () => undefined));
      const [answer] = (await once(onward, "response")) as [IncomingMessage];
      response.writeHead(answer.statusCode ?? 502, answer.statusMessage, answer.rawHeaders).flushHeaders();
      pipeline(answer, response, () => undefined);
    } catch (error) {
      const { status, headers, text } = rejectionOf(error);
      // Whoever waits for a local server to come up would take any answer for that server's.
      const isAbsent = status === 502 && destination !== undefined && isLoopback(destination.host);
      if (response.headersSent || isAbsent || this.clientOf(request)?.onFailure) response.destroy();
      else response.writeHead(status, headers).end(text);
    }
  }
}
