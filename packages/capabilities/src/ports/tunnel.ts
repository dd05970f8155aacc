import type { Socket } from "node:net";
import type { Pipe } from "@tool-host/protocol";
import { Connection, cut } from "./connection.ts";
import { badPacket, ID_BYTES, Lane, MAX_CONNECTIONS, uint32 } from "./wire.ts";

export { connectToLoopback, listenOnLoopback, type LoopbackListener } from "./loopback.ts";

/** The host's end dials, and the agent's is told when the host is ready to. */
type Role = { dial: () => Promise<Socket> } | { onReady: () => void };

/** One end of a forward: many connections over one call's pipe, which brings them through a redial. */
export class Tunnel {
  /** How many connections there have been. */
  count = 0;

  private readonly connections = new Map<number, Connection>();
  private sending = Promise.resolve();
  private isOpen = false;

  constructor(
    private readonly pipe: Pipe,
    private readonly role: Role,
  ) {}

  /** Serves until the pipe closes, and then cuts every connection. Rejects on a bad packet, or if `dial` throws. */
  async run(): Promise<void> {
    const { role } = this;
    if ("dial" in role) void this.send(Lane.ready, 0);
    try {
      for (let packet; (packet = await this.pipe.receive());) {
        const { lane, bytes } = packet;
        if (bytes.length < ID_BYTES) throw badPacket(lane);
        const id = bytes.readUInt32BE();
        if (lane === Lane.ready && "onReady" in role) {
          this.isOpen = true;
          role.onReady();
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
    const connection = new Connection(socket, (lane, body) => this.send(lane, id, body));
    this.connections.set(id, connection);
    void connection.closed.then(() => this.connections.delete(id));
  }

  private send(lane: number, id: number, body: Buffer = Buffer.alloc(0)): Promise<void> {
    const bytes = Buffer.concat([uint32(id), body]);
    // It fails only when the call is over, which `run` sees too.
    return (this.sending = this.sending.then(() => this.pipe.send(lane, bytes)).catch(() => undefined));
  }
}
