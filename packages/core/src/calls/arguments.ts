import * as z from "zod";
import { nameArgument } from "./placeholders.ts";

/** The most that a tool writes, edits or hashes of one file. */
export const MAX_FILE_MIB = 32;
export const MAX_FILE_BYTES = MAX_FILE_MIB * 1024 * 1024;
/** How many paths one call moves or deletes. A person may have to read the list. */
export const MAX_LISTED = 1000;
/** The most that a timer can count. */
export const MAX_WAIT_MS = 2 ** 31 - 1;

export const pathArgument = (what: string) =>
  z.string().min(1).describe(`${what}, relative to the workspace or absolute`);

export const skipArgument = z.int().min(0).optional().describe("How many results to skip");

export const encodingArgument = nameArgument
  .optional()
  .describe("Overrides the detected encoding: utf-8, utf-16le, gbk, big5, shift_jis, windows-1252, ...");
