import type { Tool } from "@tool-host/core";
import { execStream } from "./exec-stream.ts";
import { exec } from "./exec.ts";
import { writeStdin } from "./write-stdin.ts";

export const terminalTools: Tool[] = [exec, writeStdin, execStream];

export * from "./exec-stream.ts";
export * from "./stream-lanes.ts";
