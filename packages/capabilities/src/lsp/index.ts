import { defineCapability } from "@tool-host/core";
import { codeCard, serverCard } from "./cards.ts";
import { lspTool } from "./lsp.ts";
import { serverEffect } from "./servers.ts";
import { lspTimeoutSeconds, serverCommands } from "./settings.ts";

export { serverCommands };

export const lsp = defineCapability({
  id: "lsp",
  tools: [lspTool],
  effects: [serverEffect],
  cards: [codeCard, serverCard],
  settings: [lspTimeoutSeconds, serverCommands],
  checks: () => import("./checks.ts"),
});
