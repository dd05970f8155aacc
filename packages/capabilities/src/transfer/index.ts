import { defineCapability } from "@tool-host/core";
import { HALVES, transferTool } from "./agent.ts";
import { receiveCard, sendCard } from "./cards.ts";
import { maxTransferBytes } from "./settings.ts";
import { syncCard } from "./sync/card.ts";
import { SYNC_HALVES } from "./sync/halves.ts";
import { syncTool } from "./sync/tool.ts";

export { halfOf, transferTool } from "./agent.ts";
export { TRANSFER_TOOL } from "./half.ts";
export { sendHalf } from "./send.ts";
export type { SyncResult } from "./sync/outcome.ts";
export { SYNC_TOOL } from "./sync/tool.ts";
export { LANE } from "./wire.ts";

export const transfer = defineCapability({
  id: "transfer",
  tools: [...Object.values(HALVES.host), ...Object.values(SYNC_HALVES.host)],
  cards: [sendCard, receiveCard, syncCard],
  agentTools: [transferTool, syncTool],
  groups: [{ name: "transfer", needs: "leave to read at one end and write at the other", twoEnded: true }],
  settings: [maxTransferBytes],
});
