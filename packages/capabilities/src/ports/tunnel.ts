import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { Changes, deferred, orUndefined, parseJson, type Pipe, systemCode } from "@tool-host/protocol";
import {
  badPacket,
  costOf,
  Found,
  ID_BYTES,
  Lane,
  MAX_CONNECTIONS,
  MAX_DATA_BYTES,
  uint32,
  WINDOW_BYTES,
} from "./wire.ts";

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

async function listenOn(host: string, port: number, accept: (socket: Socket) => void): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, accept).listen({ host, port, exclusive: true });
  await once(server, "listening");
  return server.on("error", () => undefined); // A connection that could not be accepted ends no other.
}

/** Takes the port on both, so that `localhost` cannot lead to another program. Port 0 is any free one. */
export async function listenOnLoopback(wanted: number, accept: (socket: Socket) => void) {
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

/** The host's end dials, and the agent's is told when the host is ready to. */
type Role = { found: Found; dial: () => Promise<Socket> } | { onReady: (found: Found) => void };

/** One end of a forward: many connections over one call's pipe, which brings them through a redial. */
export class Tunnel {
  /** How many connections there have been. */
  count = 0;

  private readonly connections = new Map<number, TunnelConnection>();
  private sending = Promise.resolve();
  private isOpen = false;

  constructor(
    private readonly pipe: Pipe,
    private readonly role: Role,
  ) {}

  /** Serves until the pipe closes, and then cuts every connection. Rejects on a bad packet, or if `dial` throws. */
  async run(): Promise<void> {
    const { role } = this;
    if ("dial" in role) void this.send(Lane.ready, 0, Buffer.from(JSON.stringify(role.found)));
    try {
      for (let packet; (packet = await this.pipe.receive());) {
        const { lane, bytes } = packet;
        if (bytes.length < ID_BYTES) throw badPacket(lane);
        const id = bytes.readUInt32BE();
        if (lane === Lane.ready && "onReady" in role) {
          this.isOpen = true;
          role.onReady(Found.catch({}).parse(orUndefined(() => parseJson(bytes.toString("utf8", ID_BYTES)))));
        } else if (lane === Lane.open && "dial" in role && !this.connections.has(id)) {
          this.count++;
          // Waiting here keeps refusals from piling up for an agent that does not read them.
          if (this.isFull) await this.send(Lane.reset, id);
          else this.add(id, role.dial());
        } else if (lane === Lane.ready || lane === Lane.open) {
          throw badPacket(lane);
        } else {
          // Packets may still be on their way to a connection that has gone.
          this.connections.get(id)?.hear(lane, bytes.subarray(ID_BYTES));
        }
      }
    } finally {
      this.isOpen = false;
      for (const connection of this.connections.values()) connection.cut();
    }
  }

  /** On the agent's end: takes a socket that the listener accepted. */
  accept(socket: Socket): void {
    if (!this.isOpen || this.isFull) return cut(socket.on("error", () => undefined));
    const id = ++this.count % 2 ** 32;
    void this.send(Lane.open, id);
    this.add(id, Promise.resolve(socket));
  }

  private get isFull(): boolean {
    return this.connections.size >= MAX_CONNECTIONS;
  }

  private add(id: number, socket: Promise<Socket>): void {
    const connection = new TunnelConnection(socket, (lane, body) => this.send(lane, id, body));
    this.connections.set(id, connection);
    void connection.closed.then(() => this.connections.delete(id));
  }

  private send(lane: number, id: number, body: Buffer = Buffer.alloc(0)): Promise<void> {
    const bytes = Buffer.concat([uint32(id), body]);
    // It fails only when the call is over, which `run` sees too.
    return (this.sending = this.sending.then(() => this.pipe.send(lane, bytes)).catch(() => undefined));
  }
}

/** Sends a packet of this connection, after all earlier ones. It never rejects. */
type Send = (lane: number, body?: Buffer) => Promise<void>;

/** A reset, unlike a close, keeps a reader from taking what it has so far for the whole. */
function cut(socket: Socket): void {
  // The system refuses to reset a socket whose sending half is being closed.
  if (socket.destroyed || (socket.writableEnded && socket.writableLength === 0)) socket.destroy();
  else socket.resetAndDestroy();
}

/**
 * One end of one TCP connection. Each direction has its own credit and its own end, so a reader that stalls slows only
 * its own writer, and a half that is closed leaves the other open.
 */
export class TunnelConnection {
  /** Settles when the socket is gone and the other end has been told. It never rejects. */
  readonly closed: Promise<void>;

  private credit = WINDOW_BYTES;
  /** What has arrived and is not credited yet, and how much of that has been written. */
  private owed = 0;
  private written = 0;
  private peerEnded = false;
  private peerReset = false;
  private isCut = false;
  private readonly changes = new Changes();

  constructor(
    private readonly socket: Promise<Socket>,
    private readonly send: Send,
  ) {
    this.closed = socket.then(
      (opened) => this.carry(opened),
      () => send(Lane.reset),
    );
  }

  /** Takes a packet from the other end. Throws if it breaks the rules. */
  hear(lane: number, body: Buffer): void {
    if (lane === Lane.data && !this.peerEnded && this.owed < WINDOW_BYTES && body.length <= MAX_DATA_BYTES) {
      this.owed += costOf(body);
      this.use((socket) => socket.write(body, (error) => error ?? this.repay(costOf(body))));
    } else if (lane === Lane.end && !this.peerEnded) {
      this.peerEnded = true;
      this.use((socket) => socket.end());
    } else if (lane === Lane.credit && body.length === 4) {
      this.credit = Math.min(WINDOW_BYTES, this.credit + body.readUInt32BE());
      this.changes.notify();
    } else if (lane === Lane.reset && !this.peerReset) {
      this.peerReset = true;
      // A server may answer and then reset, as when it refuses an upload, so what has arrived is written first.
      this.use((socket) => (socket.writable ? socket.write("", () => this.cut()) : this.cut()));
    } else {
      throw badPacket(lane);
    }
  }

  cut(): void {
    this.isCut = true;
    this.changes.notify();
    this.use(cut);
  }

  /** In the order of the calls, also while the socket is still connecting. */
  private use(act: (socket: Socket) => unknown): void {
    this.socket.then(act).catch(() => undefined);
  }

  private repay(cost: number): void {
    this.written += cost;
    if (this.written < WINDOW_BYTES / 4) return;
    void this.send(Lane.credit, uint32(this.written));
    this.owed -= this.written;
    this.written = 0;
  }

  private async carry(socket: Socket): Promise<void> {
    const gone = deferred<boolean>();
    socket.setNoDelay().on("error", () => undefined); // `close` follows.
    socket.once("close", (failed) => {
      this.isCut ||= failed;
      this.changes.notify();
      gone.resolve(failed);
    });
    const whole = await this.pump(socket).catch(() => false);
    if (whole) await this.send(Lane.end);
    else cut(socket);
    if (!whole || (await gone.promise)) await this.send(Lane.reset);
  }

  /** Sends what the socket gives. True if that was all of it. */
  private async pump(socket: Socket): Promise<boolean> {
    for await (const chunk of socket.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      for (let at = 0; at < chunk.length; at += MAX_DATA_BYTES) {
        while (this.credit <= 0 && !this.isCut) await this.changes.next();
        if (this.credit <= 0) return false;
        const data = chunk.subarray(at, at + MAX_DATA_BYTES);
        this.credit -= costOf(data);
        await this.send(Lane.data, data);
      }
    }
    return true;
  }
}
