import http2 from "node:http2";
import type { Duplex } from "node:stream";
import tls, { type TLSSocket } from "node:tls";
import { Allowance } from "./allowance.ts";
import { ToolHostError } from "./errors.ts";
import { Frames } from "./frames.ts";
import type { FromAgent, FromHost } from "./host-messages.ts";
import { keepAlive, setupMs } from "./link-timing.ts";
import { deferred } from "./waiting.ts";

const PSK_IDENTITY = "tool-host";

/** An external pre-shared key goes with SHA-256, which leaves this as the fastest suite. */
const TLS_OPTIONS = {
  minVersion: "TLSv1.3",
  ciphers: "TLS_AES_128_GCM_SHA256",
  ecdhCurve: "X25519",
  ALPNProtocols: ["h2"],
} satisfies tls.TlsOptions;

function notPaired(): ToolHostError {
  return new ToolHostError(
    "AuthenticationFailed",
    "The other end did not prove that it holds this pairing's key, so nothing was sent. If this goes on, pair again.",
  );
}

/** Waits for `start` to settle the handshake, and destroys `pipe` unless it succeeds in time. */
async function handshake(
  pipe: Duplex,
  timeoutMs: number,
  start: (done: (socket: TLSSocket) => void, failed: (error?: Error) => void) => void,
): Promise<TLSSocket> {
  const secured = deferred<TLSSocket>();
  const cut = () =>
    secured.reject(
      new ToolHostError("HostOffline", "The link was lost while it was being set up. Try again."),
    );
  const timer = setTimeout(cut, timeoutMs);
  // TLS closes the pipe just before it says why it refused, and that reason is the one to give.
  pipe.once("close", () => setImmediate(cut));
  if (pipe.destroyed) cut();
  else
    start(secured.resolve, (error) =>
      error && !/^ERR_SSL|CERT|SIGN/.test(String(Reflect.get(error, "code")))
        ? cut()
        : secured.reject(notPaired()),
    );
  try {
    return await secured.promise;
  } catch (error) {
    pipe.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** The agent's side of TLS 1.3 with the pairing's key. */
export function connectSecurely(pipe: Duplex, key: Buffer, timeoutMs: number): Promise<TLSSocket> {
  return handshake(pipe, timeoutMs, (done, failed) => {
    const socket = tls.connect({
      ...TLS_OPTIONS,
      socket: pipe,
      pskCallback: () => ({ psk: key, identity: PSK_IDENTITY }),
      // A server may ignore the key and show a certificate. No authority is trusted, so none is accepted...
      ca: [],
      rejectUnauthorized: true,
      checkServerIdentity: () => undefined,
    });
    socket.on("error", failed);
    socket.once("secureConnect", () => {
      // ...and the key must have been used, together with a fresh X25519 exchange for forward secrecy.
      const exchange = socket.getEphemeralKeyInfo();
      if (socket.isSessionReused() && exchange && "name" in exchange && exchange.name === "X25519")
        done(socket);
      else failed();
    });
  });
}

/** The host's side. It has no certificate, so a client without the key cannot finish. */
export function acceptSecurely(pipe: Duplex, key: Buffer, timeoutMs: number): Promise<TLSSocket> {
  return handshake(pipe, timeoutMs, (done, failed) => {
    // This server never listens. It is new each time, so no session ticket of another connection opens it.
    const server = tls.createServer({
      ...TLS_OPTIONS,
      ca: [], // Or it would load the system's authorities, which takes 50 ms.
      pskCallback: (_socket, identity) => (identity === PSK_IDENTITY ? key : null),
    });
    server.on("tlsClientError", failed);
    server.once("secureConnection", (socket) => done(socket.on("error", () => pipe.destroy())));
    server.emit("connection", pipe);
  });
}

/** At 50 ms, HTTP/2's default window of 64 KiB would carry 1.3 MB/s. */
const STREAM_WINDOW_BYTES = 16 * 1024 * 1024;
const MAX_STREAMS = 1024;
/** A request has four short headers, and a response one. HTTP/2 resets a stream that has more than this. */
const [MAX_HEADER_BYTES, MAX_HEADERS] = [4096, 16];
/** Twice what a host lets wait for one agent. */
const MAX_ARRIVING_MIB = 512;

const SESSION_OPTIONS = {
  settings: {
    initialWindowSize: STREAM_WINDOW_BYTES,
    maxConcurrentStreams: MAX_STREAMS,
    enablePush: false,
    maxHeaderListSize: MAX_HEADER_BYTES,
  },
  maxHeaderListPairs: MAX_HEADERS,
  maxSessionMemory: 2 * MAX_STREAMS, // In MB: a piece in flight on each stream, with room to spare.
  // On a slow link, answers queue behind bulk data. An end that stopped pinging meanwhile would be taken for dead.
  maxOutstandingPings: 10_000,
} satisfies http2.SessionOptions;

/** Bytes to and from the other end, such as a relay's. */
interface Carrier {
  stream: Duplex;
  readonly bytesRead: number;
  /** Set once a handshake has crossed it. */
  hasWorked?: boolean;
}

interface ChannelOptions {
  key: Buffer;
  heartbeatSeconds: number;
}

/** HTTP/2 inside TLS inside a carrier. When any layer ends, all of them do, and every open stream closes. */
export class Channel<Session extends http2.Http2Session = http2.Http2Session> {
  readonly closed: Promise<void>;
  /** The shortest that a ping has taken. */
  roundTripMs: number | undefined;

  constructor(
    private readonly carrier: Carrier,
    socket: TLSSocket,
    protected readonly session: Session,
    readonly heartbeatSeconds: number,
  ) {
    carrier.hasWorked = true;
    const closed = deferred();
    this.closed = closed.promise;
    const stopHeartbeat = keepAlive({
      seconds: heartbeatSeconds,
      bytesRead: () => carrier.bytesRead,
      ping: () => this.ping(),
      onDead: () => this.close(),
    });
    const close = () => this.close();
    socket.on("error", close).on("end", close).on("close", close);
    session.on("error", close).on("close", close).on("goaway", close);
    session.once("connect", () => {
      if (this.isOpen) session.setLocalWindowSize(4 * STREAM_WINDOW_BYTES);
      this.ping();
    });
    carrier.stream.once("close", () => {
      stopHeartbeat();
      session.destroy();
      socket.destroy();
      closed.resolve();
    });
  }

  get isOpen(): boolean {
    return !this.carrier.stream.destroyed && !this.session.destroyed && !this.session.closed;
  }

  /** Resolves to true when the other end has received everything sent so far, and to false if the channel closes first. */
  async flush(): Promise<boolean> {
    // A ping overtakes data that is only queued, so the data gets a turn first.
    await new Promise(setImmediate);
    if (!this.isOpen) return false;
    const answered = new Promise<boolean>((resolve) => this.session.ping((error) => resolve(!error)));
    return Promise.race([this.closed.then(() => false), answered]);
  }

  close(): void {
    this.carrier.stream.destroy();
  }

  private ping(): void {
    if (!this.isOpen) return;
    this.session.ping((error, ms) => error ?? (this.roundTripMs = Math.min(ms, this.roundTripMs ?? ms)));
  }
}

/** The agent's end: it opens one stream for each request. */
export class AgentChannel extends Channel<http2.ClientHttp2Session> {
  private readonly arriving = new Allowance(
    MAX_ARRIVING_MIB * 1024 * 1024,
    `A host may be sending ${MAX_ARRIVING_MIB} MiB of results at once.`,
  );

  static async connect(carrier: Carrier, { key, heartbeatSeconds }: ChannelOptions): Promise<AgentChannel> {
    const socket = await connectSecurely(carrier.stream, key, setupMs(heartbeatSeconds));
    const session = http2.connect("https://host", { ...SESSION_OPTIONS, createConnection: () => socket });
    return new AgentChannel(carrier, socket, session, heartbeatSeconds);
  }

  open(): Frames<FromAgent> {
    if (!this.isOpen)
      throw new ToolHostError("HostOffline", "The link was lost before anything was sent. Try again.");
    const stream = this.session.request({ ":method": "POST", ":path": "/" });
    const frames = new Frames<FromAgent>(stream);
    frames.limit({ arriving: this.arriving });
    // The rest of a call that was refused for its size need not cross the link.
    stream.on("end", () => frames.abandon());
    return frames;
  }
}

/** The host's end: `serve` is given each stream that the agent opens. */
export async function acceptChannel(
  carrier: Carrier,
  { key, heartbeatSeconds }: ChannelOptions,
  serve: (frames: Frames<FromHost>, channel: Channel) => void,
): Promise<Channel> {
  const socket = await acceptSecurely(carrier.stream, key, setupMs(heartbeatSeconds));
  const session = http2.performServerHandshake(socket, SESSION_OPTIONS);
  const channel = new Channel(carrier, socket, session, heartbeatSeconds);
  session.on("stream", (stream) => {
    // The headers go with the first message. By themselves they would wake the hub and the agent for nothing.
    const frames = new Frames<FromHost>(stream, () => stream.closed || stream.respond({ ":status": 200 }));
    if (!stream.destroyed && !stream.closed) serve(frames, channel);
  });
  return channel;
}
