import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleCode } from "../../scripts/bundle.mjs";
import type { Account } from "./machine.ts";
import { afterTest, type Defer, scratch } from "./scratch.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The program, built from what `edit` makes of each source file that `filter` picks. Set it as a machine's `account`. */
export async function buildEdited(
  filter: RegExp,
  edit: (source: string) => string,
  defer: Defer = afterTest,
): Promise<Account> {
  const folder = scratch({ "package.json": readFileSync(join(ROOT, "package.json")) }, defer);
  const dist = join(folder, "dist");
  cpSync(join(ROOT, "dist"), dist, { recursive: true, filter: (path) => !path.endsWith("bytecode") });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
  const setup = (bundler) =>
    bundler.onLoad({ filter }, ({ path }) => ({ contents: edit(readFileSync(path, "utf8")), loader: "ts" }));
  await bundleCode(ROOT, dist, "packages/agent/src/library.ts", [{ name: "edit", setup }]);
  return { node: process.execPath, cli: join(dist, "cli.js") };
}

/** The program, built with one more line in the list of capabilities. */
export function buildWith(name: string, file: URL, defer: Defer = afterTest): Promise<Account> {
  const line = `export { ${name} } from ${JSON.stringify(fileURLToPath(file))};`;
  return buildEdited(/capabilities.src.list\.ts$/, (source) => source + line, defer);
}
