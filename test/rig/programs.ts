import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { TestContext } from "vitest";

export function find(program: string): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin", "/sbin"];
  return folders.map((folder) => join(folder, program)).find((path) => existsSync(path));
}

/** The path of a system program. Without it the test is skipped by the program's name, or fails in CI. */
export function needs(context: TestContext, program: string): string {
  return find(program) ?? lacks(context, program);
}

/** As `needs`, for a program that is too large for CI to install. */
export function mayUse(context: TestContext, program: string): string {
  return find(program) ?? context.skip(`needs ${program}`);
}

/** Skips a test for want of `what`. On Linux, where CI installs all that tests need, it fails there instead. */
export function lacks(context: TestContext, what: string): never {
  if (process.env.CI && process.platform === "linux") throw new Error(`This test needs ${what}.`);
  return context.skip(`needs ${what}`);
}
