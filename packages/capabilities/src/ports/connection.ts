import type { Socket } from "node:net";
import { Changes, deferred } from "@tool-host/protocol";
import { badPacket, costOf, Lane, MAX_DATA_BYTES, uint32, WINDOW_BYTES } from "./wire.ts";

/** Sends a packet of this connection, after all earlier ones. It never rejects. */
type Send = (lane: number, body?: Buffer) => Promise<void>;

/** A reset, unlike a close, keeps a reader from taking what it has so far for the whole. */
export function cut(socket: Socket): void {
  // The system refuses to reset a socket whose sending half is being closed.
  if (socket.destroyed || (socket.writableEnded && socket.writableLength === 0)) socket.destroy();
  else socket.resetAndDestroy();
}

/**
 * One end of one TCP connection. Each direction has its own credit and its own end, so a reader that stalls slows only
 * its own writer, and a half that is closed leaves the other open.
 */
export class Connection {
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
