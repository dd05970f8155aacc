import { defineCapability } from "@tool-host/core";
import { serverEffect } from "./effect.ts";
import { lspTool } from "./lsp.ts";

export * from "./servers.ts";

export const lsp = defineCapability({ id: "lsp", tools: [lspTool], effects: [serverEffect] });
