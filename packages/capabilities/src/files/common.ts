// What the file tools have in common.
import { lstatSync, type Stats } from "node:fs";
import type { LeaseContext, Located } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import { type Document, Documents, inParent, OpenFile, requireRegular } from "@tool-host/system";
import * as z from "zod";

export const searchPathArgument = (what: string) =>
  z.string().optional().describe(`${what}, relative to the workspace or absolute. Default: the workspace`);

export const includeIgnoredArgument = z
  .boolean()
  .optional()
  .describe("Also search what .gitignore and other ignore files list");

export const expectedSha256Argument = z
  .string()
  .regex(/^[0-9a-f]{64}$/i, "expected the 64 hex digits that ReadFile gave")
  .optional()
  .describe("The sha256 from your last read or write. The call is refused if the file has changed since");

/** A pattern becomes an argument of ripgrep, and Windows takes 32,767 characters of those in all. */
export const patternArgument = z
  .string()
  .max(10_000)
  .refine((pattern) => !pattern.includes("\0"), "it cannot hold a NUL character");

/** A higher one is lowered to `most`, and not refused. */
export const limitArgument = (what: string, usual: number, most: number) =>
  z.int().min(1).optional().describe(`${what}: ${usual} by default, ${most} at most`);

export type SizeAndDate = Pick<Stats, "size" | "mtimeMs">;

/** JavaScript has no date beyond this, and a file can. */
const LAST_MS = 8.64e15;

/** A file as the `details` of a listing have it. */
export const detailsOf = ({ size, mtimeMs }: SizeAndDate) => ({
  bytes: size,
  modified: new Date(Math.max(-LAST_MS, Math.min(mtimeMs, LAST_MS))).toISOString().replace(/\.\d+Z$/, "Z"),
});

/** A listing's line. The time is to the minute, in UTC. */
export function listingRow(name: string, { bytes, modified }: Partial<ReturnType<typeof detailsOf>>): string {
  return visible(name) + (modified ? `\t${bytes} B\t${modified.replace(/:\d+Z$/, "Z")}` : "");
}

// A file tool's memory depends on the file and not on the call, so few run at once.
export const READS = { atOnce: 16 };
export const WRITES = { atOnce: 8 };
/** An edit holds its whole file. */
export const EDITS = { atOnce: 1 };

export type OpenDocument = (
  file: OpenFile,
  path: Located,
  signal: AbortSignal,
) => Promise<Document | undefined>;

export const documentsOf =
  (lease: LeaseContext): OpenDocument =>
  async (file, path, signal) =>
    lease.service(Documents)?.open(file, path, { home: lease.config.home, signal });

export const openUnlessFolder = ({ real, shown }: Located): Promise<OpenFile | undefined> =>
  inParent(real, {}, (folder, name) => {
    const stats = lstatSync(folder.at(name));
    if (stats.isDirectory()) return undefined;
    requireRegular(stats, shown);
    return OpenFile.seenIn(folder, name, shown);
  });
