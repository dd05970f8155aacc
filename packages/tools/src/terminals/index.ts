import type { Tool } from "../tool.ts";
import { exec } from "./exec.ts";
import { execStream } from "./exec-stream.ts";
import { writeStdin } from "./write-stdin.ts";

export const terminalTools: Tool[] = [exec, writeStdin, execStream];
