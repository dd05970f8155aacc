import type { Capability } from "@tool-host/core";
import { files } from "./files/index.ts";
import { jobs } from "./jobs/index.ts";
import { lsp } from "./lsp/index.ts";
import { plugins } from "./plugins/index.ts";
import { ports } from "./ports/index.ts";
import { shell } from "./shell/index.ts";
import { transfer } from "./transfer/index.ts";

export const capabilities: readonly Capability[] = [files, shell, jobs, transfer, lsp, ports, plugins];

export const builtinTools = capabilities.flatMap(({ tools = [] }) => tools);

export const effectKinds = capabilities.flatMap(({ effects = [] }) => effects);
