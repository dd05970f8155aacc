import { defineCapability, type TwoEndedTool } from "@tool-host/core";
import type * as z from "zod";
import { halfOf, HALVES, TransferInput, transferTool } from "./agent.ts";
import { TRANSFER_TOOL } from "./half.ts";
import { maxTransferBytes } from "./settings.ts";

export * from "./agent.ts";
export * from "./half.ts";
export * from "./send.ts";
export * from "./tally.ts";
export * from "./wire.ts";

const transferCall: TwoEndedTool<z.infer<typeof TransferInput>> = {
  name: TRANSFER_TOOL,
  input: TransferInput,
  hostCall: (input) => halfOf("host", input),
};

export const transfer = defineCapability({
  id: "transfer",
  tools: Object.values(HALVES.host),
  agentTools: [transferTool],
  host: { twoEnded: [transferCall] },
  groups: [{ name: "transfer", needs: "leave to read at one end and write at the other", twoEnded: true }],
  settings: [maxTransferBytes],
});
