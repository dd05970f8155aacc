import { defineCapability } from "@tool-host/core";
import * as pluginEvents from "./events.ts";
import { pluginEffect } from "./plugin-tool.ts";

export { pluginEvents };
export * from "./concealer.ts";
export * from "./manifest.ts";
export * from "./native.ts";
export * from "./pack.ts";
export * from "./plugin-tool.ts";
export * from "./running-plugins.ts";
export * from "./store.ts";
export * from "./unpack.ts";

export const plugins = defineCapability({
  id: "plugins",
  effects: [pluginEffect],
  events: Object.values(pluginEvents),
});
