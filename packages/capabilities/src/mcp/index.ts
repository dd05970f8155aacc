import { defineCapability, SHARED_GROUP } from "@tool-host/core";
import { mcpCallCard, mcpEffect } from "./effect.ts";
import * as events from "./events.ts";
import { addedTools, hostService } from "./service.ts";

export { withStartFolder } from "./placement.ts";

export const mcp = defineCapability({
  id: "mcp",
  effects: [mcpEffect],
  cards: [mcpCallCard],
  hostService,
  addedTools,
  groups: [{ name: SHARED_GROUP, needs: "an MCP server that the owner shares" }],
  events: Object.values(events),
  checks: () => import("./checks.ts"),
});
