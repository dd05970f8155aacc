import { isAscii, isUtf8, transcode } from "node:buffer";
import type { Duplex } from "node:stream";
import type { Allowance } from "./allowance.ts";
import { JSON_LIMITS, type JsonLimits, parseJson } from "./decode.ts";
import { ToolHostError } from "./errors.ts";
import { BULK_PACKET_BYTES, FRAME_HEADER_BYTES, PacketBuffers, withHeadroom } from "./packet-buffers.ts";
import { MAX_PACKET_BYTES, type Packet, type PipeWire } from "./pipe.ts";
import { Changes } from "./waiting.ts";

/** Room for the largest WriteFile, also when half of it needs escapes. */
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
/** Up to here a message needs no allowance, so a peer that has used up its own can still cancel and let go. */
const SMALL_BYTES = 16 * 1024;
const JSON_LANE = 255;
/** HTTP/2 counts a write against the session's memory until all of it is sent, so large ones go in pieces. */
const PIECE_BYTES = 1024 * 1024;
/** Up to here, copying a frame into one piece costs less than writing two. */
const ONE_PIECE_BYTES = 32 * 1024;
/** Charged for each message that waits to be sent, so that tiny ones cannot pile up without bound. */
const MESSAGE_OVERHEAD = 4096;

interface FrameHandlers {
  /** `weight` is about how many bytes of heap `json` takes. */
  message: (json: unknown, weight: number) => void;
  /** Without it, packets are skipped. */
  packet?: (packet: Packet) => void;
  /** Called once, when nothing more will be heard. `error` is what a limit or a handler threw, if one did. */
  closed: (error?: unknown) => void;
}

/** What a stream shares with the other streams of its peer. */
export interface FrameLimits {
  json?: JsonLimits;
  /** For the bytes of messages that have begun to arrive. */
  arriving?: Allowance;
  /** A message is parsed only if its weight would fit here. Whoever keeps it takes that much. */
  memory?: Allowance;
  /** For the bytes of messages that the peer has yet to read. */
  unread?: Allowance;
}

interface Arriving {
  lane: number;
  length: number;
  filled: number;
  /** Undefined for a frame that is skipped. */
  bytes: Buffer | undefined;
  room: Allowance | undefined;
}

export function encodeMessage(message: unknown): Buffer {
  const bytes = Buffer.from(JSON.stringify(message));
  if (bytes.length > MAX_MESSAGE_BYTES) throw tooLarge();
  return bytes;
}

function afterHeadroom(bytes: Buffer): Buffer {
  const whole = Buffer.allocUnsafe(FRAME_HEADER_BYTES + bytes.length);
  whole.set(bytes, FRAME_HEADER_BYTES);
  return whole;
}

/** Node keeps a long text outside the heap, unless it is made from UTF-8. The heap then holds a message only once. */
function textOf(bytes: Buffer): string {
  if (bytes.length < PIECE_BYTES) return bytes.toString();
  if (isAscii(bytes)) return bytes.toString("latin1");
  return isUtf8(bytes) ? transcode(bytes, "utf8", "utf16le").toString("utf16le") : "";
}

/** JSON messages and raw packets over one HTTP/2 stream or bulk socket. It always reads: pipes do their own flow control. */
export class Frames<Outgoing> {
  bytesRead = 0;

  private handlers: FrameHandlers | undefined;
  private limits: FrameLimits = {};
  private unread: Allowance | undefined;
  private readonly unsent: { bytes: Buffer; sent?: () => void }[] = [];
  private readonly room = new Changes();
  private ending = false;
  private readonly header = Buffer.allocUnsafe(FRAME_HEADER_BYTES);
  private headerFilled = 0;
  private arriving: Arriving | undefined;
  private readonly buffers = new PacketBuffers();

  /**
   * `begin` is called before anything is written. What arrives after the `carrier` was reset is dropped, as by a cut: when a
   * write fails, Node's HTTP/2 enters its parser a second time, and gives some bytes twice.
   */
  constructor(
    private readonly stream: Duplex,
    private begin?: () => void,
    carrier?: { readonly isReset?: boolean },
  ) {
    stream.on("data", (chunk: Buffer) => carrier?.isReset || this.parse(chunk));
    stream.on("drain", () => this.flush());
    stream.on("end", () => this.finish());
    stream.on("error", () => undefined); // `close` follows.
    stream.on("close", () => {
      this.dropUnsent();
      this.finish();
      this.unread?.release();
    });
  }

  /** Call it in the tick that made this object. */
  limit(limits: FrameLimits): void {
    this.limits = limits;
    this.unread = limits.unread?.part();
  }

  /** Sets who is told of what arrives from now on. Call it in the tick that made this object, or from a handler. */
  listen(handlers: FrameHandlers): void {
    this.handlers = handlers;
  }

  /** Calls `listener` when both directions are over. */
  onGone(listener: () => void): void {
    this.stream.once("close", listener);
  }

  send(message: Outgoing): void {
    // A peer that reads nothing loses the stream before more is queued on it. That cancels no call.
    if (this.unsent.length > 0 && this.unread?.isFull) this.stream.destroy();
    else this.sendEncoded(encodeMessage(message));
  }

  /** Sends what `encodeMessage` gave, without a copy. */
  sendEncoded(bytes: Buffer): void {
    const { unread } = this;
    const cost = bytes.length + MESSAGE_OVERHEAD;
    if (this.enqueue(JSON_LANE, bytes, unread && (() => unread.give(cost)))) unread?.add(cost);
  }

  /** Resolves when the stream has room for more, or is gone. */
  async sendPacket({ lane, bytes }: Packet): Promise<void> {
    this.enqueue(lane, bytes);
    while (this.unsent.length > 0) await this.room.next();
  }

  /** Sends what is queued, then ends this direction. */
  end(): void {
    this.ending = true;
    this.flush();
  }

  /** Ends this direction without what is queued, for when the other end has had its last word. */
  abandon(): void {
    this.dropUnsent();
    this.end();
  }

  destroy(): void {
    this.finish();
    this.stream.destroy();
  }

  /** Stops listening, and tells the handlers why. What they then send still goes out. */
  finish(error?: unknown): void {
    const { handlers } = this;
    this.arriving?.room?.release();
    this.handlers = this.arriving = undefined;
    handlers?.closed(error);
    this.end();
  }

  private dropUnsent(): void {
    this.unsent.length = 0;
    this.room.notify();
  }

  private enqueue(lane: number, bytes: Buffer, sent?: () => void): boolean {
    if (this.ending || this.stream.destroyed) return false;
    // TLS would copy a header and its bytes into one piece.
    const whole = bytes.length <= ONE_PIECE_BYTES ? afterHeadroom(bytes) : withHeadroom(bytes);
    const header = whole ?? Buffer.allocUnsafe(FRAME_HEADER_BYTES);
    header.writeUInt8(lane, 0);
    header.writeUInt32BE(bytes.length, 1);
    this.unsent.push({ bytes: header, sent: whole && sent });
    for (let at = 0; !whole && at < bytes.length; at += PIECE_BYTES) {
      const isLast = at + PIECE_BYTES >= bytes.length;
      this.unsent.push({ bytes: bytes.subarray(at, at + PIECE_BYTES), sent: isLast ? sent : undefined });
    }
    this.flush();
    return true;
  }

  private flush(): void {
    if (this.stream.destroyed || this.stream.writableEnded) return;
    this.begin?.();
    this.begin = undefined;
    this.stream.cork();
    for (let piece; !this.stream.writableNeedDrain && (piece = this.unsent.shift());)
      this.stream.write(piece.bytes, piece.sent);
    if (this.unsent.length === 0 && this.ending) this.stream.end();
    else process.nextTick(() => this.stream.uncork());
    if (this.unsent.length === 0) this.room.notify();
  }

  /** Every frame is copied out, so that a few bytes which are kept cannot keep a whole read of the socket alive. */
  protected parse(chunk: Buffer): void {
    this.bytesRead += chunk.length;
    try {
      for (let at = 0; this.handlers && at < chunk.length;) {
        if (!this.arriving) {
          const copied = chunk.copy(this.header, this.headerFilled, at);
          at += copied;
          if ((this.headerFilled += copied) < FRAME_HEADER_BYTES) return;
          this.headerFilled = 0;
          this.arriving = this.admit(this.header.readUInt8(0), this.header.readUInt32BE(1));
        }
        const frame = this.arriving;
        const count = Math.min(frame.length - frame.filled, chunk.length - at);
        if (frame.bytes) chunk.copy(frame.bytes, frame.filled, at, at + count);
        at += count;
        if ((frame.filled += count) === frame.length) this.deliver(frame);
      }
    } catch (error) {
      this.finish(error);
    }
  }

  /** A frame is judged by the length that it announces, before any of it is held. */
  private admit(lane: number, length: number): Arriving {
    const isMessage = lane === JSON_LANE;
    if (length > (isMessage ? MAX_MESSAGE_BYTES : MAX_PACKET_BYTES))
      throw isMessage ? tooLarge() : new ToolHostError("LimitExceeded", "A packet can be 1 MiB at most.");
    const room = isMessage && length > SMALL_BYTES ? this.limits.arriving?.part(length) : undefined;
    const bytes = isMessage || this.handlers?.packet ? this.allocate(length) : undefined;
    return { lane, length, filled: 0, bytes, room };
  }

  private allocate(length: number): Buffer {
    return length === BULK_PACKET_BYTES ? this.buffers.take() : Buffer.allocUnsafe(length);
  }

  private deliver({ lane, bytes, room }: Arriving): void {
    this.arriving = undefined;
    room?.release();
    if (!bytes) return;
    if (lane === JSON_LANE) this.hear(bytes);
    else this.handlers?.packet?.({ lane, bytes });
  }

  protected hear(bytes: Buffer): void {
    let weight = 0;
    const json = parseJson(textOf(bytes), this.limits.json ?? JSON_LIMITS, (found) => {
      if (bytes.length > SMALL_BYTES) this.limits.memory?.requireRoom(found);
      weight = found;
    });
    this.handlers?.message(json, weight);
  }
}

/** A call's stream as the wire of its pipe. */
export function pipeWire(
  frames: Pick<Frames<{ type: "consumed"; count: number }>, "send" | "sendPacket">,
): PipeWire {
  return {
    packet: (packet) => frames.sendPacket(packet),
    consumed: (count) => frames.send({ type: "consumed", count }),
  };
}

function tooLarge(): ToolHostError {
  return new ToolHostError(
    "LimitExceeded",
    `A call or its result can be ${MAX_MESSAGE_BYTES / 2 ** 20} MiB at most. Work in smaller parts.`,
  );
}
