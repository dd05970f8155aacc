import { defineCapability } from "@tool-host/core";
import { Plugins } from "./agent/plugins.ts";
import { pluginCallCard, pluginEffect } from "./effect.ts";
import * as pluginEvents from "./events.ts";
import { addedTools, hostService } from "./host/service.ts";
import { PLUGIN_GROUP } from "./manifest.ts";
import { maxPluginBytes, pluginTimeoutSeconds } from "./settings.ts";

export { maxPluginBytes, pluginEvents };
export * from "./agent/added.ts";
export * from "./agent/plugins.ts";
export { PluginApprovals } from "./host/approvals.ts";
export * from "./manifest.ts";
export * from "./pack.ts";
export * from "./store.ts";

export const plugins = defineCapability({
  id: "plugins",
  effects: [pluginEffect],
  cards: [pluginCallCard],
  agentService: (agent) => agent.use(Plugins),
  hostService,
  addedTools,
  groups: [{ name: PLUGIN_GROUP, needs: "a plugin" }],
  events: Object.values(pluginEvents),
  settings: [maxPluginBytes, pluginTimeoutSeconds],
  checks: () => import("./checks.ts"),
});
