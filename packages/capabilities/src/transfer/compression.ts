import { promisify } from "node:util";
import { brotliCompress, brotliDecompressSync, constants } from "node:zlib";
import { MAX_PACKET_BYTES, type Pipe, recycle } from "@tool-host/protocol";
import { misspoken } from "./wire.ts";

/** Added to the lane of a packet that is compressed. */
const COMPRESSED = 128;
const LEAST_BYTES = 1024;
/** A packet that keeps more than this share of its size goes as it is, and so do the next few, untried. */
const WORTHWHILE = 0.7;
/** Twice as many after each try in a row that fails, so that a long archive or video pays for few. */
const [LEAST_UNTRIED, MOST_UNTRIED] = [8, 64];

/** Faster than a gigabit link, and source code shrinks to a quarter. */
const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 20 } };

/** A machine this near is on a link so fast that compressing would only slow a transfer down. */
const NEARBY_MS = 10;

export const isFar = (roundTripMs = 0) => roundTripMs > NEARBY_MS;

/** `pipe`, for a sender that awaits each packet before the next. */
export function compressing(pipe: Pipe): Pipe {
  const compress = promisify(brotliCompress);
  let [untried, nextUntried] = [0, LEAST_UNTRIED];
  return {
    receive: () => pipe.receive(),
    keep: (bytes) => pipe.keep?.(bytes),
    async send(lane, bytes) {
      if (bytes.length < LEAST_BYTES || untried-- > 0) return pipe.send(lane, bytes);
      const smaller = await compress(bytes, QUICKLY);
      if (smaller.length < WORTHWHILE * bytes.length) {
        nextUntried = LEAST_UNTRIED;
        recycle(bytes);
        return pipe.send(lane + COMPRESSED, smaller);
      }
      [untried, nextUntried] = [nextUntried, Math.min(MOST_UNTRIED, 2 * nextUntried)];
      return pipe.send(lane, bytes);
    },
  };
}

/** `pipe`, for a receiver. No packet grows past the size of an ordinary one. */
export function expanding(pipe: Pipe): Pipe {
  return {
    send: (lane, bytes) => pipe.send(lane, bytes),
    keep: (bytes) => pipe.keep?.(bytes),
    async receive() {
      const packet = await pipe.receive();
      if (!packet || packet.lane < COMPRESSED) return packet;
      try {
        const bytes = brotliDecompressSync(packet.bytes, { maxOutputLength: MAX_PACKET_BYTES });
        return { lane: packet.lane - COMPRESSED, bytes };
      } catch {
        throw misspoken("sent a compressed packet that is damaged or too large");
      }
    },
  };
}
