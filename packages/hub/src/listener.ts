import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import {
  isHubLimit,
  LIMIT_HEADER,
  MAX_SOCKET_MESSAGE_BYTES,
  messageOf,
  SOCKET_PATH,
  ToolHostError,
  within,
} from "@tool-host/protocol";
import Fastify, { type FastifyInstance } from "fastify";
import { WebSocketServer } from "ws";
import { beginHandshake } from "./handshake.ts";
import { serveInvitePage } from "./invite-page/routes.ts";
import { HubPeer } from "./peer.ts";
import { clientOf } from "./pending-logins.ts";
import { Port } from "./port.ts";
import type { HubServices } from "./services.ts";
import { type HubSettings, readPem } from "./settings.ts";

/** Room for the cookies of other sites on the hub's domain. */
const MAX_HEADER_BYTES = 16 * 1024;
/** How long a hub that is stopping lets what it has sent go out. */
const DRAIN_MS = 2_000;
const GOING_AWAY = 1001;

const bareAnswer = (status: string, ...headers: string[]) =>
  [`HTTP/1.1 ${status}`, ...headers, "Connection: close", "Content-Length: 0", "\r\n"].join("\r\n");
const CLOSING_ANSWERS = {
  crowded: bareAnswer("503 Service Unavailable", `${LIMIT_HEADER}: strangers`),
  late: bareAnswer("408 Request Timeout"),
};

function createServer(https: { cert: string; key: string } | undefined): FastifyInstance {
  // One request a connection, and none with a body: each is timed from its start, as a pending login.
  const options = { maxRequestsPerSocket: 1, bodyLimit: 1 };
  const server = { maxHeaderSize: MAX_HEADER_BYTES };
  try {
    return https
      ? Fastify({ ...options, https: { ...server, ...https } })
      : Fastify({ ...options, http: server });
  } catch (error) {
    throw new ToolHostError(
      "InvalidInput",
      `--tls-cert and --tls-key are not a certificate and its key in PEM (${messageOf(error)}).`,
    );
  }
}

/** The hub's one public port: a health check, the invite's page, and the WebSocket. */
export async function openListener(settings: HubSettings, services: HubServices) {
  const https = settings.tls && { cert: readPem(settings.tls.cert), key: readPem(settings.tls.key) };
  const app = createServer(https);
  const { pendingLogins, counters, exposure } = services;
  const clientFor = (request: IncomingMessage) => clientOf(request, settings.publicUrl !== undefined);
  app.server.on("connection", (socket: Socket) =>
    pendingLogins.enter(
      socket,
      (why) => https ?? (socket.bytesWritten === 0 && socket.write(CLOSING_ANSWERS[why])),
    ),
  );
  // `maxRequestsPerSocket` only refuses a second request, and leaves the connection open.
  app.server.prependListener("request", (_request, response) => response.setHeader("connection", "close"));
  app.get("/healthz", () => ({ ok: true }));
  app.get("/e/:id", (_request, reply) =>
    reply
      .type("text/plain")
      .send('This link lets an agent use this hub. On its machine, run: tool-host hub use "THE LINK"\n'),
  );
  serveInvitePage(app, services, clientFor);

  const peers = new Set<HubPeer>();
  const sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    autoPong: false,
    maxPayload: MAX_SOCKET_MESSAGE_BYTES,
    // Each piece of an unfinished message costs an object, however small it is.
    maxFragments: 64,
    maxBufferedChunks: 1_024,
  });
  app.server.on("upgrade", (request: IncomingMessage, transport: Socket, head: Buffer) => {
    if (request.url !== SOCKET_PATH)
      return void transport
        .on("error", () => undefined)
        .end(bareAnswer("404 Not Found"), () => transport.destroy());
    sockets.handleUpgrade(request, transport, head, (socket) => {
      const peer = new HubPeer(socket, transport, ({ detail }) => {
        // `PendingLogins` counts those that it ends, at whatever stage.
        if (isHubLimit(detail?.limit) && detail.limit !== "strangers") counters.refusals.add(detail.limit);
      });
      peers.add(peer);
      peer.onClose(() => peers.delete(peer));
      beginHandshake(peer, clientFor(request), services);
    });
  });
  await app.ready();
  const port = new Port(settings.port, (socket) => app.server.emit("connection", socket), !https);
  const stopListening = () => exposure.close().then(() => port.stopListening());
  try {
    await (settings.listen === undefined ? exposure.govern(port) : port.listenOn(settings.listen));
  } catch (error) {
    await stopListening();
    throw error;
  }
  return {
    port,
    certificate: https?.cert,
    async close() {
      await stopListening();
      sockets.close();
      const closed = app.close();
      for (const peer of peers) peer.finish(GOING_AWAY);
      await within(
        DRAIN_MS,
        Promise.all([...peers].map((peer) => new Promise<void>((gone) => peer.onClose(gone)))),
      );
      for (const peer of peers) peer.drop();
      pendingLogins.clear();
      port.dropConnections();
      await closed;
    },
  };
}
