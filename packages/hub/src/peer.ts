import type { OnReadOpts, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { withOnRead } from "@tool-host/platform";
import {
  answerPings,
  decodeKnown,
  echoed,
  type FromHub,
  parseJson,
  pastLimit,
  toFailure,
  ToHub,
  ToolHostError,
} from "@tool-host/protocol";
import { createWebSocketStream, type WebSocket } from "ws";

/** How long a client gets to read a relay's last bytes. ws gives a closing socket as long. */
const LINGER_MS = 30_000;

/** A client that leaves this much unread, beyond what the network holds for it, is sent nothing more and dropped. */
const MAX_UNREAD_BYTES = 16 * 1024;

/** The bytes that a client's frame takes on the wire. */
const frameBytes = ({ length }: Buffer) => length + (length < 126 ? 6 : length < 2 ** 16 ? 8 : 14);

/** One client's WebSocket. */
export class HubPeer {
  /** Given each text message. If it throws, the socket is closed. */
  onMessage: ((message: ToHub) => void) | undefined;
  /** Told after each read how much is held of a message that is not whole yet. If it throws, the socket is closed. */
  onUnfinished: ((bytes: number) => void) | undefined;
  /** How many more messages, pings and pongs it may send. */
  framesLeft = Infinity;
  /** It has asked for relayed bytes without WebSocket frames. */
  wantsBare = false;
  private relayed: Duplex | undefined;
  private unfinished = 0;
  private isDropped = false;
  private isLingering = false;
  private proof: Promise<boolean> | undefined;

  constructor(
    readonly socket: WebSocket,
    readonly transport: Socket,
    private readonly onRefused?: (error: ToolHostError) => void,
  ) {
    // ws has queued a close frame that says why. It goes out at once, unless the client does not read.
    socket.on("error", () => setImmediate(() => this.drop()));
    answerPings(socket);
    for (const frame of ["message", "ping", "pong"])
      socket.on(frame, (data: Buffer) => {
        this.unfinished -= frameBytes(data);
        if (this.framesLeft-- === 0) this.expel(pastLimit("frames"));
      });
    socket.on("message", (data: Buffer, binary) => {
      if (binary && this.relayed) return;
      this.attend(() => {
        const message = decodeKnown(ToHub, parseJson(data.toString()));
        if (message) this.onMessage?.(message);
      });
    });
    // ws listens first, so the whole frames in this chunk have been taken off already.
    transport.on("data", ({ length }: Buffer) => {
      this.unfinished += length;
      this.attend(() => this.onUnfinished?.(this.unfinished));
    });
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  /** Whether its descriptor carries the relayed bytes as they are, and nothing waits to be written to it. */
  get isPlain(): boolean {
    const { transport } = this;
    const isIdle = !transport.destroyed && transport.writableLength === 0;
    return this.wantsBare && isIdle && !("encrypted" in transport) && process.platform !== "win32";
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
    this.onRefused?.(error);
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

  /** As `toRelay`, for a leg that `isPlain`. What it reads goes to `onread`. */
  toPlainRelay(onread: OnReadOpts): Socket {
    return (this.relayed = withOnRead(this.transport.removeAllListeners("data"), onread));
  }

  /** At once, if it has closed. */
  onClose(listener: () => void): void {
    if (this.socket.readyState === this.socket.CLOSED) listener();
    else this.socket.once("close", listener);
  }

  /** Closes once what was sent has gone out, or has waited too long for a client that does not read. */
  finish(code?: number): void {
    if (this.transport.destroyed || this.isLingering) return;
    if (this.relayed) {
      this.isLingering = true;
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
    this.isDropped = true;
    this.socket.terminate();
  }

  /** ws goes on to the end of a read, which can hold thousands of messages from a client that has been dropped. */
  private attend(work: () => void): void {
    try {
      if (!this.isDropped) work();
    } catch (error) {
      this.expel(error);
    }
  }

  private expel(why: unknown): void {
    if (why instanceof ToolHostError && !this.relayed) this.refuse(why);
    this.drop();
  }

  private keepsUp(): boolean {
    if (this.socket.bufferedAmount > MAX_UNREAD_BYTES) this.drop();
    return this.isOpen;
  }
}
