import { defineCapability, type Tool } from "@tool-host/core";
import * as z from "zod";
import type { Side } from "./half.ts";
import { receiveHalf } from "./receive.ts";
import { sendHalf } from "./send.ts";

export { TRANSFER_TOOL } from "./half.ts";
export { LANE as TRANSFER_LANE } from "./wire.ts";

export const TransferInput = z.object({
  direction: z
    .enum(["upload", "download"])
    .describe("upload copies from the local machine to the remote one"),
  localPath: z.string().min(1).describe("The file or folder on the local machine"),
  remotePath: z.string().min(1).describe("The file or folder on the remote machine"),
  overwrite: z.boolean().optional().describe("Replace files that differ"),
  exclude: z.array(z.string()).optional().describe("Globs to leave out, such as node_modules or *.log"),
  dryRun: z.boolean().optional().describe("Check everything and say what would be copied, but copy nothing"),
  target: z
    .string()
    .min(1)
    .optional()
    .describe('The remote machine as "MACHINE/WORKSPACE". Leave it out for the connected one.'),
});

/** A machine this near is on a link so fast that compressing would only slow a transfer down. */
const NEARBY_MS = 10;

const HALVES = {
  host: { send: sendHalf("host"), receive: receiveHalf("host") },
  agent: { send: sendHalf("agent"), receive: receiveHalf("agent") },
};

/** The call that one side makes of a transfer. The two are joined by a pipe, and each is judged where it runs. */
export function halfOf(
  side: Side,
  transfer: z.infer<typeof TransferInput>,
  roundTripMs = 0,
): { tool: Tool; input: Record<string, unknown> } {
  const { direction, localPath, remotePath, overwrite = false, exclude = [], dryRun = false } = transfer;
  const path = side === "host" ? remotePath : localPath;
  const sends = (direction === "upload") === (side === "agent");
  return sends
    ? { tool: HALVES[side].send, input: { path, exclude, compress: roundTripMs > NEARBY_MS } }
    : { tool: HALVES[side].receive, input: { path, overwrite, dryRun } };
}

export * from "./half.ts";
export * from "./send.ts";
export * from "./tally.ts";
export * from "./wire.ts";

export const transfer = defineCapability({ id: "transfer", tools: Object.values(HALVES.host) });
