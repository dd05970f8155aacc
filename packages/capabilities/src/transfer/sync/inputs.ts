// The arguments of a sync, and of the calls that it makes on each side.
import * as z from "zod";
import { COMMON_INPUT } from "../half.ts";

export const SyncInput = z.object({
  localPath: z.string().min(1),
  remotePath: z.string().min(1),
  target: z.string().min(1),
  exclude: z.array(z.string()).default([]),
  prefer: z.enum(["local", "remote"]).optional(),
  watch: z.boolean().default(false),
  dryRun: z.boolean().default(false),
  reset: z.boolean().default(false),
  forgetIgnored: z.boolean().default(false),
});
export type SyncInput = z.infer<typeof SyncInput>;

const Id = z.string().max(64);

export const SessionInput = z.object({
  path: COMMON_INPUT.path,
  version: COMMON_INPUT.version,
  exclude: COMMON_INPUT.exclude,
  id: Id,
  /** The ignore files above the agent's folder, in its repository. */
  outer: z
    .object({ folder: z.string().max(4096), files: z.array(z.string().max(2 ** 20)).max(64) })
    .optional(),
  watch: z.boolean().default(false),
  dryRun: z.boolean().default(false),
  reset: z.boolean().default(false),
});
export type SessionInput = z.infer<typeof SessionInput>;

export const RoundInput = z.object({
  id: Id,
  round: z.int().positive(),
  compress: z.boolean().default(false),
  dryRun: z.boolean().default(false),
});
export type RoundInput = z.infer<typeof RoundInput>;
