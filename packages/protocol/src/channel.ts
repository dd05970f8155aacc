import http2 from "node:http2";
import type { TLSSocket } from "node:tls";
import { Allowance } from "./allowance.ts";
import { BulkSocket } from "./bulk-socket.ts";
import { ToolHostError } from "./errors.ts";
import { Frames } from "./frames.ts";
import type { FromAgent, FromHost } from "./host-messages.ts";
import { keepAlive, setupMs } from "./link-timing.ts";
import { acceptSecurely, ALPN, type Carrier, connectSecurely } from "./secure-socket.ts";
import { deferred } from "./waiting.ts";

/** At 50 ms, HTTP/2's default window of 64 KiB would carry 1.3 MB/s. */
const STREAM_WINDOW_BYTES = 16 * 1024 * 1024;
const MAX_STREAMS = 1024;
/** A request has four short headers, and a response one. HTTP/2 resets a stream that has more than this. */
const [MAX_HEADER_BYTES, MAX_HEADERS] = [4096, 16];
/** Twice what a host lets wait for one agent. */
const MAX_ARRIVING_MIB = 512;

/** The first pings also wait for both ends to set up, and would make a near machine seem far until the next heartbeat. */
const FIRST_PING_DELAYS_MS = [0, 0, 20, 50, 100, 400];
const NO_DISTANCE_MS = 2;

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

interface ChannelOptions {
  key: Buffer;
  heartbeatSeconds: number;
}

/** HTTP/2 inside TLS inside a carrier. When any layer ends, all of them do, and every open stream closes. */
export class Channel<Session extends http2.Http2Session = http2.Http2Session> {
  readonly closed: Promise<void>;
  /** The shortest that a ping has taken. */
  roundTripMs: number | undefined;

  private readonly bulkSockets = new Set<BulkSocket<never>>();

  constructor(
    protected readonly carrier: Carrier,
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
      this.ping(FIRST_PING_DELAYS_MS);
    });
    // Ahead of TLS's own listener: Node aborts the process if TLS goes under a live session whose write has failed.
    carrier.stream.prependOnceListener("close", () => session.destroy());
    carrier.stream.once("close", () => {
      stopHeartbeat();
      socket.destroy();
      for (const bulk of this.bulkSockets) bulk.close();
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
    return Promise.race([this.closed.then(() => false), this.timeRoundTrip()]);
  }

  /** Ends `bulk` when this channel ends. */
  adopt(bulk: BulkSocket<never>): void {
    if (!this.isOpen) return bulk.close();
    this.bulkSockets.add(bulk);
    void bulk.closed.then(() => this.bulkSockets.delete(bulk));
  }

  close(): void {
    this.carrier.stream.destroy();
  }

  private ping(repeats: readonly number[] = []): void {
    if (!this.isOpen) return;
    const [delayMs, ...later] = repeats;
    void this.timeRoundTrip().then(() => {
      if (delayMs !== undefined && (this.roundTripMs ?? 0) > NO_DISTANCE_MS)
        setTimeout(() => this.ping(later), delayMs).unref();
    });
  }

  /** Resolves to whether the other end answered. */
  private timeRoundTrip(): Promise<boolean> {
    return new Promise((resolve) =>
      this.session.ping((error, ms) => {
        if (!error) this.roundTripMs = Math.min(ms, this.roundTripMs ?? ms);
        resolve(!error);
      }),
    );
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

  /** A bulk socket beside this channel, on a second carrier. Undefined if the host has none to give. */
  async connectBulk(
    carrier: Carrier,
    { key, heartbeatSeconds }: ChannelOptions,
  ): Promise<BulkSocket<FromAgent> | undefined> {
    // A handshake that failed for want of a common protocol would be blamed on the carrier.
    const offered = [ALPN.bulk, ALPN.channel];
    const socket = await connectSecurely(carrier.stream, key, setupMs(heartbeatSeconds), offered);
    carrier.hasWorked = true;
    if (socket.alpnProtocol !== ALPN.bulk) return void carrier.stream.destroy();
    const bulk = new BulkSocket<FromAgent>(carrier, socket, heartbeatSeconds);
    bulk.limit({ arriving: this.arriving });
    this.adopt(bulk);
    return bulk;
  }

  open(): Frames<FromAgent> {
    if (!this.isOpen)
      throw new ToolHostError("HostOffline", "The link was lost before anything was sent. Try again.");
    const stream = this.session.request({ ":method": "POST", ":path": "/" });
    const frames = new Frames<FromAgent>(stream, undefined, this.carrier);
    frames.limit({ arriving: this.arriving });
    // The rest of a call that was refused for its size need not cross the link.
    stream.on("end", () => frames.abandon());
    return frames;
  }
}

/** The host's end. `serve` is given each stream that the agent opens, or `serveBulk` the socket, if it is one of those. */
export async function acceptChannel(
  carrier: Carrier,
  { key, heartbeatSeconds }: ChannelOptions,
  serve: (frames: Frames<FromHost>, channel: Channel) => void,
  serveBulk = (bulk: BulkSocket<FromHost>) => bulk.close(),
): Promise<Channel | BulkSocket<FromHost>> {
  const socket = await acceptSecurely(carrier.stream, key, setupMs(heartbeatSeconds));
  if (socket.alpnProtocol === ALPN.bulk) {
    carrier.hasWorked = true;
    const bulk = new BulkSocket<FromHost>(carrier, socket, heartbeatSeconds);
    serveBulk(bulk);
    return bulk;
  }
  const session = http2.performServerHandshake(socket, SESSION_OPTIONS);
  const channel = new Channel(carrier, socket, session, heartbeatSeconds);
  session.on("stream", (stream) => {
    // The headers go with the first message. By themselves they would wake the hub and the agent for nothing.
    const frames = new Frames<FromHost>(
      stream,
      () => stream.closed || stream.respond({ ":status": 200 }),
      carrier,
    );
    if (!stream.destroyed && !stream.closed) serve(frames, channel);
  });
  return channel;
}
