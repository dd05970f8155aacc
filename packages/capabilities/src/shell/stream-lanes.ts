import { ToolHostError } from "@tool-host/protocol";
import type { Size } from "@tool-host/system";

/** The unlisted tool behind `tool-host exec` and `tool-host shell`. */
export const STREAM_TOOL = "ExecStream";

/** What each lane of its pipe carries. The first three come from the caller, and the rest go to it. */
export const Lane = { stdin: 0, endOfInput: 1, resize: 2, stdout: 3, stderr: 4, credit: 5 } as const;

/**
 * Input has flow control of its own, so that the pipe is always read and a resize never waits behind input that the
 * program leaves unread. Each `stdin` packet uses up one credit. The first credit says that the program has started.
 */
export const INPUT_PACKETS = 128;
export const INPUT_PACKET_BYTES = 64 * 1024;

export const MAX_CELLS = 9999;
export const TERM_NAME = /^\w[\w.+-]{0,63}$/;

export function badPacket(lane: number): ToolHostError {
  return new ToolHostError(
    "ProtocolMismatch",
    `A packet on lane ${lane} of the command's stream is not valid. Use one version of tool-host on both machines.`,
  );
}

export function encodeSize({ columns, rows }: Size): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt16BE(columns, 0);
  bytes.writeUInt16BE(rows, 2);
  return bytes;
}

export function decodeSize(bytes: Buffer): Size {
  if (bytes.length !== 4) throw badPacket(Lane.resize);
  const [columns, rows] = [bytes.readUInt16BE(0), bytes.readUInt16BE(2)];
  if ([columns, rows].some((cells) => cells < 1 || cells > MAX_CELLS)) throw badPacket(Lane.resize);
  return { columns, rows };
}
