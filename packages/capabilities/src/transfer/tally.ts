import { grouped, type LeaseContext } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { maxTransferBytes } from "./settings.ts";
import type { Entry } from "./wire.ts";

/** What a transfer has completed: the files that are in place with their bytes, and those that were identical. */
export type Tally = Record<"files" | "bytes" | "skipped", number>;

export function totalOf(entries: readonly Entry[]): { files: number; bytes: number } {
  const total = { files: 0, bytes: 0 };
  for (const [, size] of entries)
    if (size !== null) [total.files, total.bytes] = [total.files + 1, total.bytes + size];
  return total;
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
