import { defineCapability } from "@tool-host/core";
import { HALVES, transferTool } from "./agent.ts";
import { receiveCard, sendCard } from "./cards.ts";
import { maxTransferBytes } from "./settings.ts";

export { halfOf } from "./agent.ts";
export { TRANSFER_TOOL } from "./half.ts";
export { sendHalf } from "./send.ts";
export { LANE } from "./wire.ts";

export const transfer = defineCapability({
  id: "transfer",
  tools: Object.values(HALVES.host),
  cards: [sendCard, receiveCard],
  agentTools: [transferTool],
  groups: [{ name: "transfer", needs: "leave to read at one end and write at the other", twoEnded: true }],
  settings: [maxTransferBytes],
});
