import { createHash } from "node:crypto";
import { closeSync, constants, lstatSync, openSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { fileError, withFileErrors } from "@tool-host/platform";
import { ToolHostError, visible } from "@tool-host/protocol";
import { MAX_FILES, tooLarge, tooMany } from "./unpack.ts";

/** File times are coarser than the clock, so a file this fresh may change again and keep its time. */
const SETTLED_MS = 100;

/** A plugin's folder at one moment. */
export interface Listing {
  folder: string;
  /** In the order of the bundle. */
  files: { path: string; executable: boolean }[];
  /** Equal only while no file has changed. Absent when that cannot be told yet. */
  stamp: string | undefined;
}

/** The author's own dot files hold history and secrets. A dependency may need its own, but not npm's links and caches. */
function isLeftOut(parent: string, name: string): boolean {
  if (!parent.split("/").includes("node_modules")) return name.startsWith(".");
  return [".bin", ".cache", ".git", ".DS_Store"].includes(name);
}

function unpackable(path: string, isLink: boolean): ToolHostError {
  const advice = path.includes("node_modules")
    ? "Install with npm install --install-links, or pnpm install --node-linker=hoisted."
    : "Put a copy in its place.";
  return new ToolHostError(
    "PluginFailed",
    `${visible(path)} is ${isLink ? "a link" : "not a regular file"}, and a plugin holds only files. ${advice}`,
  );
}

export function listPlugin(folder: string, maxBytes: number): Listing {
  const [files, stamp, began] = [[] as Listing["files"], createHash("sha256").update(folder), Date.now()];
  let [bytes, newest] = [0, 0];
  const add = (path: string, stats: Stats) => {
    if (!stats.isFile()) throw unpackable(join(folder, path), stats.isSymbolicLink());
    files.push({ path, executable: (stats.mode & 0o100) !== 0 });
    bytes += stats.size;
    if (files.length > MAX_FILES) throw tooMany();
    if (bytes > maxBytes) throw tooLarge(maxBytes);
    stamp.update(`\0${path}\0${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`);
    newest = Math.max(newest, stats.ctimeMs);
  };
  const walk = (parent: string) => {
    for (const name of readdirSync(join(folder, parent)).sort()) {
      if (isLeftOut(parent, name)) continue;
      const path = parent === "" ? name : `${parent}/${name}`;
      const stats = lstatSync(join(folder, path));
      if (stats.isDirectory()) walk(path);
      else add(path, stats);
    }
  };
  withFileErrors(folder, () => walk(""));
  return { folder, files, stamp: began - newest > SETTLED_MS ? stamp.digest("hex") : undefined };
}

/** The same files give the same bytes, on any machine and at any time: only names, contents and the run bit go in. */
export async function* packBundle({ folder, files }: Listing): AsyncGenerator<Buffer> {
  const tar = (await import("tar-stream")).default.pack();
  const fill = async () => {
    for (const { path, executable } of files) {
      const content = readUnlinked(join(folder, path));
      const header = { name: path, mode: executable ? 0o755 : 0o644, mtime: new Date(0) };
      await new Promise((taken) => tar.entry(header, content, taken));
    }
    tar.finalize();
  };
  fill().catch((error: unknown) => tar.destroy(fileError(error, folder)));
  yield* tar as unknown as AsyncIterable<Buffer>;
}

/** A file may have become a link or a FIFO since it was listed. */
function readUnlinked(path: string): Buffer {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}
