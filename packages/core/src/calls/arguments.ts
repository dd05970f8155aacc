import * as z from "zod";

/** The most that WriteFile takes, that EditFile edits, and that ReadFile hashes. */
export const MAX_FILE_MIB = 32;
export const MAX_FILE_BYTES = MAX_FILE_MIB * 1024 * 1024;
/** How many paths one call moves or deletes. A person may have to read the list. */
export const MAX_LISTED = 1000;
/** The most that a timer can count. */
export const MAX_WAIT_MS = 2 ** 31 - 1;

export const pathArgument = (what: string) =>
  z.string().min(1).describe(`${what}, relative to the workspace or absolute`);

export const searchPathArgument = (what: string) =>
  z.string().optional().describe(`${what}, relative to the workspace or absolute. Default: the workspace`);

export const includeIgnoredArgument = z
  .boolean()
  .optional()
  .describe("Also search what .gitignore and other ignore files list");

export const encodingArgument = z
  .string()
  .optional()
  .describe("Overrides the detected encoding: utf-8, utf-16le, gbk, big5, shift_jis, windows-1252, ...");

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
