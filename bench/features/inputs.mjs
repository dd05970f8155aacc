// What the features are timed on. Most of it is the project's own dependencies, which nobody wrote for a benchmark.
import { appendFileSync, realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";

const inProject = (path) => realpathSync(fileURLToPath(new URL(`../../${path}`, import.meta.url)));

/** All installed packages, with their links, minified files and programs. */
export const PACKAGES = inProject("node_modules/.pnpm");
/** One package of about 5,000 small files. */
export const PYRIGHT = inProject("test/node_modules/pyright");
/** A TypeScript project of about 300 files. */
export const ZOD = inProject("test/node_modules/zod/src");
/** 9 MB of source in one file. */
export const COMPILER = inProject("node_modules/typescript/lib/typescript.js");
export const LANGUAGE_SERVER = inProject("test/node_modules/typescript-language-server/lib/cli.mjs");
/** A folder of a few source files. */
export const FEW_SOURCES = inProject("packages/capabilities/src/ports");

export const logLine = (number) =>
  `${new Date(number * 137).toISOString()} ${number % 97 ? "INFO" : "WARN"} request=${number} ` +
  `GET /api/orders/${(number * 7919) % 100_003} took ${number % 450} ms`;

/** A server's log, of about 80 bytes a line. */
export function writeLog(path, lines) {
  const BATCH = 10_000;
  for (let done = 0; done < lines; done += BATCH) {
    const length = Math.min(BATCH, lines - done);
    appendFileSync(path, Array.from({ length }, (_, at) => `${logLine(done + at + 1)}\n`).join(""));
  }
}
