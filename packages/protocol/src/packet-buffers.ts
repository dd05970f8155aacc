/** A packet of this size stays in the processor's cache while it is read, hashed and encrypted. */
export const BULK_PACKET_BYTES = 256 * 1024;
/** A frame is a lane (1 byte), a length (4 bytes, big-endian), and that many bytes. */
export const FRAME_HEADER_BYTES = 5;
/** Keeps the bytes after the header on a cache line of their own. */
const HEADROOM_BYTES = 64;

/** The buffers that are in use, each with the list that it returns to. A part of one is no key here. */
const lent = new WeakMap<Buffer, Buffer[]>();

/**
 * Buffers of `BULK_PACKET_BYTES` that are used again, since new ones cost page faults and full collections. One that is
 * never recycled is collected as usual. Calls must not share these: a peer that confirms a packet before it has left
 * is sent whatever the buffer holds by then.
 */
export class PacketBuffers {
  private readonly free: Buffer[] = [];

  take(): Buffer {
    const bytes =
      this.free.pop() ?? Buffer.allocUnsafeSlow(HEADROOM_BYTES + BULK_PACKET_BYTES).subarray(HEADROOM_BYTES);
    lent.set(bytes, this.free);
    return bytes;
  }
}

/** Says that nothing reads `bytes` any more. It does nothing unless `take` gave this very buffer. */
export function recycle(bytes: Buffer): void {
  lent.get(bytes)?.push(bytes);
  lent.delete(bytes);
}

export const isRecyclable = (bytes: Buffer) => lent.has(bytes);

/** `bytes` with room for a frame's header before them, if that takes no copy. */
export function withHeadroom(bytes: Buffer): Buffer | undefined {
  if (!lent.has(bytes)) return undefined;
  return Buffer.from(bytes.buffer, HEADROOM_BYTES - FRAME_HEADER_BYTES);
}
