import type { Allowance } from "./allowance.ts";
import { ToolHostError } from "./errors.ts";
import { isRecyclable, recycle } from "./packet-buffers.ts";
import { Changes } from "./waiting.ts";

/** Raw bytes on one of a call's lanes (0 to 254). What a lane means is up to the tool. */
export interface Packet {
  lane: number;
  bytes: Buffer;
}

/** The two-way stream of a call that moves bulk bytes. Packets arrive once and in order, through any redial. */
export interface Pipe {
  /** Waits while the other end is behind, and rejects once the call is over. `bytes` are the pipe's from then on, and it recycles them. */
  send(lane: number, bytes: Buffer): Promise<void>;
  /** The next packet, or undefined when the call is over and every packet was read. */
  receive(): Promise<Packet | undefined>;
  /** Counts heap that the call keeps of what it received, until it ends. Throws when that is more than the peer's due. */
  keep?(bytes: number): void;
}

/** The connection that carries a pipe for now. */
export interface PipeWire {
  /** Resolves when the connection has room for more, or is gone. */
  packet(packet: Packet): Promise<void>;
  consumed(count: number): void;
}

export const MAX_PACKET_BYTES = 1024 * 1024;
/** Enough to fill a gigabit link at 50 ms. Each end holds about this much for one pipe. */
const WINDOW_BYTES = 8 * 1024 * 1024;
/** Charged for each packet, so that tiny ones cannot pile up without bound. */
const PACKET_OVERHEAD = 512;
/** A receiver reports after this much, so a sender must always be let this far ahead. */
const REPORT_BYTES = WINDOW_BYTES / 8;
/** The heap that a waiting packet takes. Its bytes are outside it. */
const PACKET_WEIGHT = 256;
/** So many may wait however full the memory is. Otherwise another call could end a transfer or a shell by filling it. */
const ASSURED_PACKETS = 256;

const cost = (packet: Packet) => packet.bytes.length + PACKET_OVERHEAD;

/**
 * One end of a pipe. A packet is kept until the other end has consumed it, which gives both back-pressure and
 * something to send again on a new wire.
 */
export class PipeEnd implements Pipe {
  /** How many packets have arrived. The other end resumes from here. */
  received = 0;
  /** How many bytes are known to have crossed, in either direction. */
  crossedBytes = 0;

  private wire: PipeWire | undefined;
  private closed = false;
  private readonly changes = new Changes();
  private readonly outbox: Packet[] = [];
  private outboxCost = 0;
  private dropped = 0;
  private readonly inbox: Packet[] = [];
  private inboxCost = 0;
  private unreportedCost = 0;

  /** `memory` is shared with the peer's other calls. Whoever gives it releases it. */
  constructor(private readonly memory?: Allowance) {}

  async send(lane: number, bytes: Buffer): Promise<void> {
    if (bytes.length > MAX_PACKET_BYTES)
      throw new RangeError(`A packet holds ${MAX_PACKET_BYTES} bytes at most.`);
    while (!this.closed && this.outboxCost >= (this.memory?.isFull ? REPORT_BYTES : WINDOW_BYTES))
      await this.changes.next();
    if (this.closed) throw new ToolHostError("Cancelled", "The call is over.");
    const packet = { lane, bytes };
    this.outbox.push(packet);
    this.memory?.add(PACKET_WEIGHT);
    this.outboxCost += cost(packet);
    await this.wire?.packet(packet);
  }

  async receive(): Promise<Packet | undefined> {
    while (!this.closed && this.inbox.length === 0) await this.changes.next();
    const packet = this.inbox.shift();
    if (!packet) return undefined;
    this.inboxCost -= cost(packet);
    this.memory?.give(PACKET_WEIGHT);
    this.unreportedCost += cost(packet);
    if (this.unreportedCost >= REPORT_BYTES) this.report();
    return packet;
  }

  keep(bytes: number): void {
    this.memory?.take(bytes);
  }

  /** Carries on over `wire`, to an end that has received `peerReceived` packets so far. */
  connect(wire: PipeWire, peerReceived: number): void {
    this.wire = wire;
    if (this.received > 0) this.report();
    for (const packet of this.outbox.slice(this.outboxIndex(peerReceived))) void wire.packet(packet);
  }

  disconnect(): void {
    this.wire = undefined;
  }

  /** Takes a packet from the wire. */
  deliver(packet: Packet): void {
    if (this.inboxCost >= WINDOW_BYTES || packet.bytes.length > MAX_PACKET_BYTES) {
      throw new ToolHostError("LimitExceeded", "The other end sent more than the pipe holds.");
    }
    if (!this.closed && this.inbox.length >= ASSURED_PACKETS) this.memory?.requireRoom(PACKET_WEIGHT);
    this.received++;
    this.crossedBytes += packet.bytes.length;
    if (this.closed) return;
    this.memory?.add(PACKET_WEIGHT);
    this.inbox.push(packet);
    this.inboxCost += cost(packet);
    this.changes.notify();
  }

  /** Takes the other end's word that it has consumed `count` packets in all. */
  confirm(count: number): void {
    for (const packet of this.outbox.splice(0, this.outboxIndex(count))) {
      this.outboxCost -= cost(packet);
      this.crossedBytes += packet.bytes.length;
      recycle(packet.bytes);
    }
    this.memory?.give((count - this.dropped) * PACKET_WEIGHT);
    this.dropped = count;
    this.changes.notify();
  }

  /** Ends sending and waiting. What was sent or has arrived before is still delivered. */
  close(): void {
    this.closed = true;
    this.changes.notify();
  }

  private report(): void {
    this.unreportedCost = 0;
    this.wire?.consumed(this.received - this.inbox.length);
  }

  private outboxIndex(count: number): number {
    const index = count - this.dropped;
    if (index >= 0 && index <= this.outbox.length) return index;
    throw new ToolHostError("ProtocolMismatch", "The other end miscounted the packets of a call.");
  }
}

/** The other end of `near`, joined to it in memory, for a call that runs on this machine. */
export function farEndOf(near: PipeEnd): PipeEnd {
  const far = new PipeEnd();
  const wireTo = (end: PipeEnd): PipeWire => ({
    // A packet is confirmed, and so recycled, while its reader still holds it.
    packet: ({ lane, bytes }) =>
      Promise.resolve(end.deliver({ lane, bytes: isRecyclable(bytes) ? Buffer.from(bytes) : bytes })),
    consumed: (count) => end.confirm(count),
  });
  far.connect(wireTo(near), 0);
  near.connect(wireTo(far), 0);
  return far;
}
