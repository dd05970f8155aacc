import { defineCapability } from "@tool-host/core";
import { desktopTool } from "./desktop.ts";
import { batchCard, desktopEffect, handoverCard, sharingChanged } from "./effects.ts";
import { liveViewStream } from "./live-view.ts";
import { hostService } from "./service.ts";
import { desktopSize } from "./sharing.ts";

export const loadHomes = () => import("./home.ts");
export const loadViewer = () => import("./viewer/viewer.ts");

export const desktop = defineCapability({
  id: "desktop",
  tools: [desktopTool, liveViewStream],
  effects: [desktopEffect],
  cards: [batchCard, handoverCard],
  events: [sharingChanged],
  hostService,
  groups: [{ name: "desktop", needs: "a desktop that the machine's owner has turned on" }],
  settings: [desktopSize],
  checks: () => import("./checks.ts"),
});
