import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** Every entry under `dir` by its path: a file's text, `/` for a folder, and `-> TARGET` for a link. No link is followed. */
export function entriesOf(dir: string, above = ""): Record<string, string> {
  const entries = {};
  for (const name of readdirSync(join(dir, above))) {
    const path = above === "" ? name : `${above}/${name}`;
    const stats = lstatSync(join(dir, path));
    if (stats.isDirectory()) Object.assign(entries, { [path]: "/" }, entriesOf(dir, path));
    else if (stats.isSymbolicLink()) entries[path] = `-> ${readlinkSync(join(dir, path))}`;
    else entries[path] = stats.isFile() ? readFileSync(join(dir, path), "utf8") : "special";
  }
  return entries;
}
