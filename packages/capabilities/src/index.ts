import type { Tool } from "@tool-host/core";
import { fileTools } from "./files/index.ts";
import { jobTools } from "./jobs/jobs.ts";
import { lsp } from "./lsp/lsp.ts";
import { forwardStream } from "./ports/forward.ts";
import { terminalTools } from "./shell/index.ts";
import { transferTools } from "./transfer/index.ts";

/** The tools that act on a workspace. The same objects serve the agent's machine and the host's. */
export const builtinTools: readonly Tool[] = [
  ...fileTools,
  ...terminalTools,
  ...jobTools,
  ...transferTools,
  lsp,
  forwardStream,
];
