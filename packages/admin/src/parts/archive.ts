import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { create } from "tar";

/** Windows knows of no run bit, so it goes by name. */
export const modeOf = (path: string) => (/(^|\/)(node|rg|spawn-helper|install)$/.test(path) ? 0o755 : 0o644);

export const filesOf = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => path.replaceAll("\\", "/"))
    .sort();

/** The files in `folder`, as a gzipped tar. */
export async function tarOf(folder: string, level: number): Promise<Buffer> {
  const packing = create(
    { cwd: folder, portable: true, onWriteEntry: ({ stat, path }) => stat && (stat.mode = modeOf(path)) },
    filesOf(folder),
  );
  return promisify(gzip)(await buffer(packing), { level, chunkSize: 1024 * 1024 });
}
