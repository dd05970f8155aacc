// The folder that runs tool-host on a machine with nothing installed: what a download holds, and what `add` uploads.
import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { VERSION } from "@tool-host/platform";
import { MARK } from "../install/layout.ts";

export const TARGETS = ["linux-x64", "linux-arm64", "darwin-arm64", "darwin-x64", "win32-x64"];
export const OWN_TARGET = `${process.platform}-${process.arch}`;

export const isOlder = (version: string, than: string) =>
  version.localeCompare(than, "en", { numeric: true }) < 0;

/** What the program has compiled since it was built. */
const isBytecode = (dist: string, path: string) => relative(dist, path).startsWith("bytecode");

/** Tells two builds apart that have one version number. */
export function buildOf(root: string): string {
  const [dist, sum] = [join(root, "dist"), createHash("sha256")];
  const files = readdirSync(dist, { withFileTypes: true }).filter((entry) => entry.isFile());
  for (const name of files.map((file) => file.name).sort())
    sum.update(name).update(readFileSync(join(dist, name)));
  return sum.digest("hex").slice(0, 16);
}

/** Copies all of the program at `root` but Node and the native packages. */
export function copyProgram(root: string, folder: string, target: string): void {
  const dist = join(root, "dist");
  const put = (name: string, value: object) => writeFileSync(join(folder, name), JSON.stringify(value));
  cpSync(dist, join(folder, "dist"), { recursive: true, filter: (path) => !isBytecode(dist, path) });
  cpSync(join(dist, "window.svg"), join(folder, "icon.svg"));
  if (existsSync(join(root, "LICENSE"))) cpSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  put("package.json", { name: "tool-host", version: VERSION, type: "module" });
  put(MARK, { version: VERSION, target, build: buildOf(root) });
}

export function putNode(
  folder: string,
  target: string,
  node: { program: Uint8Array; license: Uint8Array },
): void {
  writeFileSync(join(folder, target.startsWith("win32") ? "node.exe" : "node"), node.program, {
    mode: 0o755,
  });
  writeFileSync(join(folder, "node-LICENSE"), node.license);
}
