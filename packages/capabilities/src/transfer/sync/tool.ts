import { defineAgentTool } from "@tool-host/core";
import * as z from "zod";
import { COMMON } from "../half.ts";

/** The unlisted tool behind `tool-host sync`. */
export const SYNC_TOOL = "Sync";

const SyncInput = z.object({
  localPath: z.string().min(1),
  remotePath: z.string().min(1),
  target: z.string().min(1),
  exclude: z.array(z.string()).default([]),
  prefer: z.enum(["local", "remote"]).optional(),
  watch: z.boolean().default(false),
  dryRun: z.boolean().default(false),
  reset: z.boolean().default(false),
});
export type SyncInput = z.infer<typeof SyncInput>;

export interface SyncResult {
  toRemote: number;
  toLocal: number;
  deleted: number;
  conflicts: { path: string }[];
  skipped: { path: string; why: string }[];
  /** Of a dry run. */
  changes?: { path: string; side: "local" | "remote"; action: "create" | "replace" | "delete" }[];
}

export const syncTool = defineAgentTool({
  name: SYNC_TOOL,
  description: "Keep a local folder and a remote one in step.",
  group: COMMON.group,
  actsAs: COMMON.actsAs,
  input: SyncInput,
  readOnly: false,
  admitsItself: true,
  run: async (input, context) => (await import("./sync.ts")).sync(input, context),
});
