import { defineCapability } from "@tool-host/core";
import { lspTool } from "./lsp.ts";
import { serverEffect } from "./servers.ts";

export { LanguageServers as Servers } from "./servers.ts";

export const lsp = defineCapability({ id: "lsp", tools: [lspTool], effects: [serverEffect] });
