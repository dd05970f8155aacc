import { defineCapability } from "@tool-host/core";
import { HALVES, transferTool } from "./agent.ts";
import { maxTransferBytes } from "./settings.ts";

export * from "./agent.ts";
export * from "./half.ts";
export * from "./send.ts";
export * from "./tally.ts";
export * from "./wire.ts";

export const transfer = defineCapability({
  id: "transfer",
  tools: Object.values(HALVES.host),
  agentTools: [transferTool],
  groups: [{ name: "transfer", needs: "leave to read at one end and write at the other", twoEnded: true }],
  settings: [maxTransferBytes],
});
