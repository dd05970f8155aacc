import { defineCapability } from "@tool-host/core";
import { browserTool } from "./browser.ts";
import { batchCard, browseEffect, handoverCard, scriptCard, scriptEffect } from "./effects.ts";
import { liveViewStream } from "./live-view.ts";
import { hostService, signedOut } from "./service.ts";
import { browserHeadless, browserProgram, browserTimeoutSeconds } from "./settings.ts";

export { Profile } from "./profile.ts";
export const loadLoginCheck = () => import("./login-check.ts");
export const loadViewer = () => import("./viewer/viewer.ts");

export const browser = defineCapability({
  id: "browser",
  tools: [browserTool, liveViewStream],
  effects: [browseEffect, scriptEffect],
  cards: [batchCard, scriptCard, handoverCard],
  events: [signedOut],
  hostService,
  groups: [{ name: "browser", needs: "Chrome, Edge or Chromium, and leave to reach each site" }],
  settings: [browserProgram, browserHeadless, browserTimeoutSeconds],
  checks: () => import("./checks.ts"),
});
