import { defineCapability } from "@tool-host/core";
import { forwardStream, portEffect } from "./forward.ts";

export * from "./forward.ts";
export * from "./loopback.ts";

export const ports = defineCapability({ id: "ports", tools: [forwardStream], effects: [portEffect] });
