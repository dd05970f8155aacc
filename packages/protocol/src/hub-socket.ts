import type { Agent } from "node:http";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import { WebSocket } from "ws";
import { decodeKnown, parseJson } from "./decode.ts";
import { isHubLimit, LIMIT_HEADER, pastLimit } from "./hub-limits.ts";
import {
  connectionMark,
  FromHub,
  MAX_SOCKET_MESSAGE_BYTES,
  SOCKET_PATH,
  type ToHub,
} from "./hub-messages.ts";
import { Changes, deferred } from "./waiting.ts";

/** The presence of ten thousand machines fits in one reply. */
const MAX_REPLY_BYTES = 16 * 1024 * 1024;
const MAX_UNREAD_MESSAGES = 1024;

const RESET_WATCH_MS = 500;

/**
 * When a write of Node's HTTP/2 meets a reset, it stops reading and tells nobody. The heartbeat would notice only much
 * later. `remotePort` is remembered, so the handle is asked.
 */
function wasReset(socket: Socket): boolean {
  const handle = Reflect.get(socket, "_handle") as { getpeername?: (into: object) => number } | null;
  return (handle?.getpeername?.({}) ?? 0) !== 0;
}

const MAX_UNSENT_PONGS = 64;

/** As ws does by itself, except that a peer which pings and never reads cannot make the answers pile up. */
export function answerPings(socket: WebSocket): void {
  let unsent = 0;
  socket.on("ping", (data) => {
    if (unsent >= MAX_UNSENT_PONGS) return;
    unsent++;
    socket.pong(Buffer.from(data), undefined, () => unsent--);
  });
}

/** Resolves to true when the peer has read everything sent so far, and to false if the socket closes first. */
export function echoed(socket: WebSocket): Promise<boolean> {
  if (socket.readyState !== WebSocket.OPEN) return Promise.resolve(false);
  const [mark, answered] = [String(Math.random()), deferred<boolean>()];
  const onPong = (data: Buffer) => data.toString() === mark && answered.resolve(true);
  const onClose = () => answered.resolve(false);
  socket.on("pong", onPong).on("close", onClose).ping(mark);
  return answered.promise.finally(() => socket.off("pong", onPong).off("close", onClose));
}

/** A client's WebSocket to a hub: text messages are for the hub, and binary ones are relayed. */
export class HubSocket {
  /** The relayed bytes. It is destroyed as soon as the socket closes. */
  stream: Duplex;
  /** Told when `hasWorked` is set. */
  onWorked: (() => void) | undefined;
  /** Resolves, with the cause if there was one. */
  readonly closed: Promise<Error | undefined>;

  private readonly socket: WebSocket;
  private readonly unread: FromHub[] = [];
  private readonly changes = new Changes();
  private transport: Socket | undefined;
  private worked = false;
  private cause: Error | undefined;

  constructor(hubUrl: string, agent?: Agent) {
    this.socket = new WebSocket(hubUrl.replace(/^http/, "ws") + SOCKET_PATH, {
      agent,
      perMessageDeflate: false,
      maxPayload: MAX_REPLY_BYTES,
      autoPong: false,
      // Masks keep a web page from choosing the bytes that a proxy sees. These bytes are ciphertext already.
      generateMask: (mask) => mask.fill(0),
    });
    this.stream = new Duplex({
      highWaterMark: 4 * MAX_SOCKET_MESSAGE_BYTES,
      read: () => this.socket.resume(),
      writev: (chunks, done) =>
        this.relay(
          chunks.map(({ chunk }) => chunk as Buffer),
          done,
        ),
      destroy: (error, done) => {
        this.close(error ?? undefined);
        done(null);
      },
    });
    const closed = deferred<Error | undefined>();
    this.closed = closed.promise;
    this.socket.on("upgrade", (response) => (this.transport = response.socket));
    this.socket.on("unexpected-response", (_request, { statusCode, headers }) => {
      const limit = headers[LIMIT_HEADER];
      const unexpected = new Error(`Unexpected server response: ${statusCode}`);
      this.close(
        isHubLimit(limit) ? pastLimit(limit) : Object.assign(unexpected, { code: `HTTP_${statusCode}` }),
      );
    });
    this.socket.on("message", (data, binary) => this.take(data as Buffer, binary));
    this.socket.on("error", (error) => (this.cause ??= error));
    answerPings(this.socket);
    this.socket.on("close", () => {
      this.stream.destroy();
      this.changes.notify();
      closed.resolve(this.cause);
    });
  }

  get bytesRead(): number {
    return this.transport?.bytesRead ?? 0;
  }

  get isReset(): boolean {
    return this.stream === this.transport && wasReset(this.transport);
  }

  /** Set once a handshake has crossed the `stream`. */
  get hasWorked(): boolean {
    return this.worked;
  }

  set hasWorked(worked: boolean) {
    this.worked = worked;
    if (worked) this.onWorked?.();
  }

  /** Whether this is the very connection that the hub has marked. */
  isDirect(nonce: string, mark: string | undefined): boolean {
    const { localAddress, localPort, remotePort } = this.transport ?? {};
    return mark === connectionMark(nonce, localAddress, localPort, remotePort);
  }

  /** Makes the connection itself the `stream`. TLS and HTTP/2 then run on it in native code, with half the copies. */
  dropFrames(): void {
    if (this.transport) this.carryOn(this.transport.removeAllListeners("data"));
  }

  /**
   * Makes the host's own socket the `stream`. The WebSocket stays open, and each ends with the other: that is
   * how the hub counts the link, and learns when to close its copy.
   */
  adopt(hostSocket: Socket): void {
    if (this.stream.destroyed) hostSocket.destroy();
    this.carryOn(hostSocket.once("close", () => this.close()));
  }

  /** The hub's next message, or undefined once the socket has closed. */
  async next(): Promise<FromHub | undefined> {
    while (this.unread.length === 0 && this.socket.readyState !== WebSocket.CLOSED) await this.changes.next();
    return this.unread.shift();
  }

  send(message: ToHub): void {
    if (this.isOpen) this.socket.send(JSON.stringify(message));
  }

  ping(): void {
    if (this.isOpen) this.socket.ping();
  }

  /** Resolves when the hub has read everything sent so far, or the socket has closed. */
  async flush(): Promise<void> {
    await echoed(this.socket);
  }

  close(cause?: Error): void {
    this.cause ??= cause;
    this.socket.terminate();
  }

  private get isOpen(): boolean {
    return this.socket.readyState === WebSocket.OPEN;
  }

  private carryOn(transport: Socket): void {
    this.stream = this.transport = transport;
    const watch = setInterval(() => wasReset(transport) && this.close(), RESET_WATCH_MS).unref();
    void this.closed.then(() => clearInterval(watch));
  }

  private take(data: Buffer, binary: boolean): void {
    if (binary) {
      if (!this.stream.push(data)) this.socket.pause();
      return;
    }
    try {
      const message = decodeKnown(FromHub, parseJson(data.toString()));
      if (message && this.unread.push(message) > MAX_UNREAD_MESSAGES)
        throw new Error("the hub sent too many messages");
      this.changes.notify();
    } catch (error) {
      this.close(error as Error);
    }
  }

  private relay(chunks: Buffer[], done: () => void): void {
    const bytes = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
    if (!this.isOpen || bytes.length === 0) return done();
    for (let at = 0; at < bytes.length; at += MAX_SOCKET_MESSAGE_BYTES) {
      const end = at + MAX_SOCKET_MESSAGE_BYTES;
      // A failed send also closes the socket, which is where it is dealt with.
      this.socket.send(bytes.subarray(at, end), end >= bytes.length ? () => done() : undefined);
    }
  }
}
