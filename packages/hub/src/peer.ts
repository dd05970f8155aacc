import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import {
  answerPings,
  decodeKnown,
  echoed,
  type FromHub,
  parseJson,
  toFailure,
  ToHub,
  ToolHostError,
} from "@tool-host/protocol";
import { createWebSocketStream, type WebSocket } from "ws";

/** How long a client gets to read a relay's last bytes. ws gives a closing socket as long. */
const LINGER_MS = 30_000;

/** A client that leaves this much unread, beyond what the network holds for it, is sent nothing more and dropped. */
const MAX_UNREAD_BYTES = 16 * 1024;

/** One client's WebSocket. */
export class Peer {
  /** Given each text message. If it throws, the socket is closed. */
  onMessage: ((message: ToHub) => void) | undefined;
  /** It has asked for relayed bytes without WebSocket frames. */
  wantsBare = false;
  private relayed: Duplex | undefined;
  private proof: Promise<boolean> | undefined;

  constructor(
    readonly socket: WebSocket,
    readonly transport: Socket,
  ) {
    // ws has queued a close frame that says why. It goes out at once, unless the client does not read.
    socket.on("error", () => setImmediate(() => this.drop()));
    answerPings(socket);
    socket.on("message", (data: Buffer, binary) => {
      try {
        if (binary && this.relayed) return;
        const message = decodeKnown(ToHub, parseJson(data.toString()));
        if (message) this.onMessage?.(message);
      } catch (error) {
        if (error instanceof ToolHostError && !this.relayed) this.refuse(error);
        this.drop();
      }
    });
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  /** Returns the message's length. */
  send(message: FromHub): number {
    const text = JSON.stringify(message);
    if (this.keepsUp()) this.socket.send(text);
    return text.length;
  }

  reply(body: object): number {
    return this.send({ type: "reply", body });
  }

  refuse(error: ToolHostError): void {
    this.send({ type: "error", error: toFailure(error) });
    this.finish();
  }

  ping(): void {
    if (this.keepsUp()) this.socket.ping();
  }

  /** Whether the client answers a ping. It stays open while the client neither does nor goes. */
  isAlive(): Promise<boolean> {
    return (this.proof ??= echoed(this.socket).finally(() => (this.proof = undefined)));
  }

  /** From now on the socket carries only the relay's bytes. */
  toRelay(): Duplex {
    this.relayed = this.wantsBare
      ? this.transport.removeAllListeners("data")
      : createWebSocketStream(this.socket);
    return this.relayed.on("error", () => this.drop());
  }

  /** At once, if it has closed. */
  onClose(listener: () => void): void {
    if (this.socket.readyState === this.socket.CLOSED) listener();
    else this.socket.once("close", listener);
  }

  /** Closes once what was sent has gone out, or has waited too long for a client that does not read. */
  finish(code?: number): void {
    if (this.transport.destroyed) return;
    if (this.relayed) {
      const timer = setTimeout(() => this.drop(), LINGER_MS);
      this.onClose(() => clearTimeout(timer));
      return void this.relayed
        .unpipe()
        .resume()
        .end(() => this.drop());
    }
    this.socket.resume(); // A paused socket would never see the answer to its close frame.
    this.socket.close(code);
  }

  drop(): void {
    this.socket.terminate();
  }

  private keepsUp(): boolean {
    if (this.socket.bufferedAmount > MAX_UNREAD_BYTES) this.drop();
    return this.isOpen;
  }
}
