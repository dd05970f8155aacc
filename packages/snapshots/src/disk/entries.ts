import * as fs from "node:fs";
import {
  birthOf,
  type FileStamp,
  isSettled,
  micros,
  type RawFolder,
  readAttributes,
} from "@tool-host/system";
import { CHUNK_BYTES, type Content, ContentWriter } from "../store/content.ts";
import type { Objects } from "../store/objects.ts";
import { readAt } from "../store/pack.ts";
import type { TreeEntry } from "../store/tree.ts";
import { modeOf, openByForce } from "./permissions.ts";

/** A file's stats, as far as they tell whether it has changed. */
export type SeenFile = FileStamp & Pick<fs.Stats, "mode">;

export function entryOf(
  name: string,
  kind: TreeEntry["kind"],
  stats?: fs.Stats,
  content?: Content,
): TreeEntry {
  const isMovable = stats !== undefined && (kind === "file" || kind === "link" || kind === "large");
  return {
    name,
    kind,
    mode: stats ? modeOf(stats) : 0,
    uid: stats?.uid ?? 0,
    gid: stats?.gid ?? 0,
    size: content?.size ?? stats?.size ?? 0,
    mtime: micros(stats?.mtimeMs ?? 0),
    ctime: micros(stats?.ctimeMs ?? 0),
    stamp: 0,
    hash: content?.hash ?? "",
    inode: isMovable ? stats.ino : 0,
    born: isMovable ? birthOf(stats) : 0,
    maker: "owner",
  };
}

/** Whether the file is sure to hold what `entry` says. A program can set a file's mtime back, but not its ctime. */
export function isAsRecorded(entry: TreeEntry, stats: SeenFile): boolean {
  return (
    entry.stamp !== 0 &&
    entry.stamp === stats.ino &&
    entry.size === stats.size &&
    entry.mtime === micros(stats.mtimeMs) &&
    entry.ctime === micros(stats.ctimeMs) &&
    entry.mode === modeOf(stats) &&
    (stats.mode & fs.constants.S_IFMT) === fs.constants.S_IFREG
  );
}

/**
 * Stores the file that `seen` describes. `isSteady` is false if it changed meanwhile, and may be part old and part new.
 * `force` reads even what the owner's own permission bits forbid. `lagMs` is how far the disk's times may be behind.
 */
export async function readFileEntry(
  objects: Objects,
  folder: RawFolder,
  name: string,
  seen: fs.Stats,
  { force, lagMs }: { force: boolean; lagMs: number },
): Promise<{ entry: TreeEntry; isSteady: boolean }> {
  const began = Date.now() - lagMs;
  const fd = force ? openByForce(folder, name, seen) : folder.openUnverified(name, fs.constants.O_RDONLY);
  try {
    const opened = fs.fstatSync(fd);
    if (!opened.isFile()) return { entry: entryOf(name, "special"), isSteady: false };
    const content = new ContentWriter(objects);
    for (let at = 0; at < opened.size; at += CHUNK_BYTES) {
      if (at > 0) await objects.pace();
      const chunk = readAt(fd, at, Math.min(CHUNK_BYTES, opened.size - at));
      content.addChunk(chunk);
      if (chunk.length < CHUNK_BYTES) break;
    }
    const [entry, after] = [entryOf(name, "file", seen, content.end()), fs.fstatSync(fd)];
    entry.attributes = readAttributes(folder.at(name));
    const isSteady = (["ino", "size", "mtimeMs"] as const).every((key) => seen[key] === after[key]);
    if (isSteady && isSettled(after, began) && seen.ctimeMs === after.ctimeMs) entry.stamp = seen.ino;
    return { entry, isSteady };
  } finally {
    fs.closeSync(fd);
  }
}

export function readLinkEntry(objects: Objects, folder: RawFolder, name: string, seen: fs.Stats): TreeEntry {
  const target = new ContentWriter(objects);
  target.addText(fs.readlinkSync(folder.at(name), "latin1"));
  return entryOf(name, "link", seen, target.end());
}
