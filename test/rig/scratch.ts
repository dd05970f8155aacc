import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Registers clean-up. It runs last in, first out. */
export type Defer = (cleanUp: () => unknown) => void;

export const afterTest: Defer = (cleanUp) => onTestFinished(async () => void (await cleanUp()));

export function writeFiles(dir: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

/** A process that is exiting may still add its bytecode, and Node's own retries do not look for new files. */
function remove(dir: string, tries = 3) {
  try {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    if (error.code !== "ENOTEMPTY" || tries === 1) throw error;
    remove(dir, tries - 1);
  }
}

/** A throwaway folder. */
export function scratch(files: Record<string, string | Buffer> = {}, defer = afterTest) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "th-")));
  defer(() => remove(dir));
  writeFiles(dir, files);
  return dir;
}

/** Every regular file under `dir`, by its relative path, as text. */
export function readTree(dir: string): Record<string, string> {
  const names = readdirSync(dir, { recursive: true }).filter((name) =>
    lstatSync(join(dir, name), { throwIfNoEntry: false })?.isFile(),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(dir, name), "utf8")]));
}
