import { defineCapability } from "@tool-host/core";
import { forwardCommand, forwardTool } from "./agent.ts";
import { forwardStream, portCard, portEffect } from "./forward.ts";

export const ports = defineCapability({
  id: "ports",
  tools: [forwardStream],
  agentTools: [forwardTool],
  effects: [portEffect],
  cards: [portCard],
  groups: [{ name: "ports", needs: "leave to reach a port", twoEnded: true }],
  commands: [forwardCommand],
});
