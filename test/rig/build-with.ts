import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleCode } from "../../scripts/bundle.mjs";
import type { Account } from "./machine.ts";
import { afterTest, type Defer, scratch } from "./scratch.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The program, built with one more line in the list of capabilities. Set it as a machine's `account`. */
export async function buildWith(name: string, file: URL, defer: Defer = afterTest): Promise<Account> {
  const folder = scratch({ "package.json": readFileSync(join(ROOT, "package.json")) }, defer);
  const dist = join(folder, "dist");
  cpSync(join(ROOT, "dist"), dist, { recursive: true, filter: (path) => !path.endsWith("bytecode") });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
  const line = `export { ${name} } from ${JSON.stringify(fileURLToPath(file))};`;
  const addLine = (bundler) =>
    bundler.onLoad({ filter: /capabilities.src.list\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8") + line,
      loader: "ts",
    }));
  await bundleCode(ROOT, dist, "packages/agent/src/library.ts", [{ name: "add-line", setup: addLine }]);
  return { node: process.execPath, cli: join(dist, "cli.js") };
}
