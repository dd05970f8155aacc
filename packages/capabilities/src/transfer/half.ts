// What the two halves of a transfer have in common.
import { type AuditFields, type CallHistory, grouped, type LeaseContext } from "@tool-host/core";
import { type Pipe, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { isPlain } from "./names.ts";
import { maxTransferBytes } from "./settings.ts";
import type { Entry } from "./wire.ts";

/** How many files of each kind history names. */
export const RECORDED_PATHS = 100;

/** Which machine a half runs on. The code is the same, but only the host has a size limit. */
export type Side = "host" | "agent";

export const TRANSFER_TOOL = "RemoteToolHost.Transfer";

export const COMMON = {
  description: "One end of a transfer.",
  title: { en: "Copy files", zh: "复制文件" },
  /** An entry with no card tells its direction only by what it touches. */
  history({ reads, writes }: AuditFields): CallHistory | undefined {
    if (writes)
      return { action: "copy-in", title: { en: "Put files on this computer", zh: "把文件放到这台电脑上" } };
    return reads
      ? { action: "copy-out", title: { en: "Take a copy of your files", zh: "把你的文件复制一份带走" } }
      : undefined;
  },
  group: "transfer",
  actsAs: TRANSFER_TOOL,
};

/** Of what the two halves say to each other. The first had no number. */
export const VERSION = 3;

/** The arguments that both halves take. */
export const COMMON_INPUT = {
  path: z.string().min(1),
  checksum: z.boolean().default(false),
  version: z.int().default(1),
  exclude: z.array(z.string().max(1024)).max(1000).default([]),
  gitignore: z.boolean().default(false),
  names: z
    .array(
      z
        .string()
        .max(1024)
        .refine((name) => isPlain(name), "Give the name of one entry of the folder"),
    )
    .min(1)
    .max(10_000)
    .optional(),
  links: z.boolean().default(false),
  delete: z.boolean().default(false),
  /** On the agent's machine: the other end. */
  peer: z.string().max(8192).optional(),
};

export type Choices = z.infer<z.ZodObject<typeof COMMON_INPUT>>;

export function requireVersion(version: number): void {
  if (version === VERSION) return;
  const older = version < VERSION ? "agent's" : "workspace";
  throw new ToolHostError(
    "ToolContractMismatch",
    `The two machines copy files in different ways. Upgrade tool-host on the ${older} machine.`,
  );
}

export function requirePipe(pipe: Pipe | undefined): Pipe {
  if (pipe) return pipe;
  throw new ToolHostError("InvalidInput", `One end of a transfer cannot run alone. Call ${TRANSFER_TOOL}.`);
}

/** What a transfer has completed: the files that are in place with their bytes, and those that were identical. */
export type Tally = Record<"files" | "bytes" | "skipped", number>;

export function totalOf(entries: readonly Entry[]): { files: number; bytes: number } {
  const total = { files: 0, bytes: 0 };
  for (const { 1: size } of entries) {
    if (size === null) continue;
    total.files++;
    total.bytes += size;
  }
  return total;
}

/** A question tells how much would be copied. Files may go on growing, but not so far that it was about something else. */
const APPROVED_GROWTH_BYTES = 16 * 2 ** 20;

/** By how many bytes files that were announced with `bytes` in all may have grown. */
export function growthAllowed(side: Side, lease: LeaseContext, bytes: number, wasAsked: boolean): number {
  const room = side === "host" ? lease.config.get(maxTransferBytes) - bytes : Infinity;
  return wasAsked ? Math.min(room, bytes + APPROVED_GROWTH_BYTES) : room;
}

/** The limit is the host's, in both directions. */
export function requireWithinLimit(lease: LeaseContext, bytes: number): void {
  const limit = lease.config.get(maxTransferBytes);
  if (bytes <= limit) return;
  const sizes = `${grouped(bytes)} bytes, and the host takes ${grouped(limit)}`;
  throw new ToolHostError(
    "LimitExceeded",
    `This transfer holds ${sizes} at most. Send less, or have the owner raise maxTransferBytes.`,
  );
}
