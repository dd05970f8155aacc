import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";

/** What each lane of a forward's pipe carries. Every packet begins with the number of its connection. */
export const Lane = { ready: 0, open: 1, data: 2, end: 3, reset: 4, credit: 5 } as const;
export const ID_BYTES = 4;

/** The JSON in the `ready` packet: what the host found at the port, as far as it can tell. */
export const Found = z.object({
  /** Given in sandbox mode, or of a sandboxed server, once it is settled. */
  side: z.enum(["sandbox", "machine"]).optional(),
  listens: z.boolean().optional(),
});
export type Found = z.infer<typeof Found>;
export type Side = NonNullable<Found["side"]>;

/** With the window, this bounds what one forward can make either machine hold. */
export const MAX_CONNECTIONS = 128;
/** How far one connection may send ahead of its reader. */
export const WINDOW_BYTES = 1024 * 1024;
export const MAX_DATA_BYTES = 64 * 1024;

/** What a packet of data uses of the window. The extra keeps tiny ones from piling up. */
export const costOf = (data: Buffer) => data.length + 256;

export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export function badPacket(lane: number): ToolHostError {
  return new ToolHostError(
    "ProtocolMismatch",
    `A packet on lane ${lane} of the forward is not valid. Use one version of tool-host on both machines.`,
  );
}
