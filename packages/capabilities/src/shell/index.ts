import { defineCapability } from "@tool-host/core";
import { detachEffect, shellEffect, terminalEffect, typingEffect, unsandboxedEffect } from "./effects.ts";
import { execStream } from "./exec-stream.ts";
import { exec } from "./exec.ts";
import { writeStdin } from "./write-stdin.ts";

export * from "./exec-stream.ts";
export * from "./stream-lanes.ts";

export const shell = defineCapability({
  id: "shell",
  tools: [exec, writeStdin, execStream],
  effects: [shellEffect, detachEffect, unsandboxedEffect, terminalEffect, typingEffect],
});
