// Tells whether dist/ is what the sources would build. npm prepares a git dependency twice, and every script builds first.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SOURCES = [
  "package.json",
  "pnpm-lock.yaml",
  "tsconfig.base.json",
  "tsconfig.json",
  "packages",
  "scripts",
];

/** A hash of the names and contents of these files and folders, without the entries whose name is `skipped`. */
function hashOf(folder, names, skipped) {
  const hash = createHash("sha256");
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (skipped.test(entry.name) || (names && !names.includes(entry.name))) continue;
    const path = join(folder, entry.name);
    const content = entry.isDirectory()
      ? hashOf(path, undefined, skipped)
      : entry.isFile()
        ? readFileSync(path)
        : "";
    hash.update(`${entry.name}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

/** A build during which a source changed is of no known sources, and gets no stamp: the change may yet be taken back. */
export function buildStamp(root) {
  const file = join(root, "node_modules", ".build-stamp");
  const readSources = () => hashOf(root, SOURCES, /^node_modules$|\.test\.ts$/);
  const sources = readSources();
  const current = () => `${sources} ${hashOf(root, ["dist"], /^bytecode$/)}`;
  return {
    holds: () => existsSync(file) && readFileSync(file, "utf8") === current(),
    write: () => writeFileSync(file, readSources() === sources ? current() : ""),
  };
}
