import { defineAgentTool } from "@tool-host/core";
import { COMMON } from "../half.ts";
import { SyncInput } from "./inputs.ts";

/** The unlisted tool behind `tool-host sync`. */
export const SYNC_TOOL = "Sync";

export const syncTool = defineAgentTool({
  name: SYNC_TOOL,
  description: "Keep a local folder and a remote one in step.",
  group: COMMON.group,
  actsAs: COMMON.actsAs,
  input: SyncInput,
  readOnly: false,
  admitsItself: true,
  run: async (input, context) => (await import("./sync.ts")).sync(input, context),
});
