import type { TLSSocket } from "node:tls";
import { Frames } from "./frames.ts";
import { keepAlive } from "./link-timing.ts";
import type { Carrier } from "./secure-socket.ts";
import { deferred } from "./waiting.ts";

/** No JSON is spelled like either. */
const [PING, PONG] = [Buffer.from("?"), Buffer.from("!")];
/** One TLS record. Each is copied out before the next is read, so all sockets can share it. */
let record: Buffer | undefined;

/**
 * Reads without a new buffer for each record. Node ignores the `onread` option of TLS over an existing socket, so this
 * sets what that option would. Where it cannot, `data` events go on.
 */
function readInPlace(socket: TLSSocket, onBytes: (bytes: Buffer) => void): void {
  const symbols = Object.getOwnPropertySymbols(socket);
  const [target, callback] = ["kBuffer", "kBufferCb"].map((name) =>
    symbols.find(({ description }) => description === name),
  );
  const handle = Reflect.get(socket, "_handle") as { useUserBuffer?: (buffer: Buffer) => void } | null;
  if (!target || !callback || !handle?.useUserBuffer || socket.readableLength > 0) return;
  const buffer = (record ??= Buffer.allocUnsafeSlow(16 * 1024));
  Reflect.set(socket, target, buffer);
  Reflect.set(socket, callback, (length: number) =>
    onBytes(length === buffer.length ? buffer : buffer.subarray(0, length)),
  );
  handle.useUserBuffer(buffer);
}

/** The frames of one call, straight on TLS. Without HTTP/2, its bytes take far less processor time. */
export class BulkSocket<Outgoing> extends Frames<Outgoing> {
  readonly closed: Promise<void>;

  constructor(
    private readonly carrier: Carrier,
    private readonly socket: TLSSocket,
    heartbeatSeconds: number,
  ) {
    super(socket);
    // Frames that nobody listens to are not parsed, and pings may come at once.
    this.listen({ message: () => undefined, closed: () => undefined });
    const closed = deferred();
    this.closed = closed.promise;
    const stopHeartbeat = keepAlive({
      seconds: heartbeatSeconds,
      bytesRead: () => carrier.bytesRead,
      ping: () => this.beat(PING),
      onDead: () => this.close(),
    });
    socket.once("close", () => {
      stopHeartbeat();
      this.close();
      closed.resolve();
    });
    carrier.stream.once("close", () => socket.destroy());
    setImmediate(() => readInPlace(socket, (bytes) => this.parse(bytes)));
  }

  get isOpen(): boolean {
    return !this.socket.destroyed;
  }

  close(): void {
    this.destroy();
    this.carrier.stream.destroy();
  }

  protected override hear(message: Buffer): void {
    if (message.equals(PING)) this.beat(PONG);
    else if (!message.equals(PONG)) super.hear(message);
  }

  /** Bytes that wait to be sent say as much, and a peer that never reads cannot make beats pile up. */
  private beat(word: Buffer): void {
    if (!this.socket.writableNeedDrain) this.sendEncoded(word);
  }
}
