import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { systemCode } from "@tool-host/protocol";

// The only addresses that a forward uses, at either end. No name is looked up, so none can lead elsewhere.
const [IPV4, IPV6] = ["127.0.0.1", "::1"];

/** A port that the system picks for IPv4 may be taken for IPv6. */
const PICKS = 5;

async function connectTo(host: string, port: number): Promise<Socket> {
  const socket = connect({ host, port, allowHalfOpen: true });
  await once(socket, "connect");
  return socket;
}

/** Tries both, since a server that listens on `localhost` often has only one of them. */
export function connectToLoopback(port: number): Promise<Socket> {
  return connectTo(IPV4, port).catch(() => connectTo(IPV6, port));
}

export interface LoopbackListener {
  port: number;
  close(): void;
}

async function listenOn(host: string, port: number, accept: (socket: Socket) => void): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, accept).listen({ host, port, exclusive: true });
  await once(server, "listening");
  return server.on("error", () => undefined); // A connection that could not be accepted ends no other.
}

/** Takes the port on both, so that `localhost` cannot lead to another program. Port 0 is any free one. */
export async function listenOnLoopback(
  wanted: number,
  accept: (socket: Socket) => void,
): Promise<LoopbackListener> {
  for (let pick = 1; ; pick++) {
    const first = await listenOn(IPV4, wanted, accept);
    const { port } = first.address() as AddressInfo;
    const servers = [first];
    const listener = { port, close: () => servers.forEach((server) => server.close()) };
    try {
      servers.push(await listenOn(IPV6, port, accept));
      return listener;
    } catch (error) {
      if (systemCode(error) !== "EADDRINUSE") return listener; // This machine has no IPv6.
      listener.close();
      if (wanted !== 0 || pick === PICKS) throw error;
    }
  }
}
