import * as fs from "node:fs";
import { CHUNK_BYTES, type Content, ContentWriter, type Sink } from "../store/content.ts";
import type { Objects } from "../store/objects.ts";
import { readAt } from "../store/pack.ts";
import type { Entry } from "../store/tree.ts";
import { modeOf, openByForce } from "./loosen.ts";
import type { Pin } from "./pin.ts";

/** File times tick as seldom as every 2 s, so a file this fresh can be written again and keep its times. */
const RACY_MS = 2_500;

/** Whether any write after `now` is sure to show in the entry's times. */
export const isSettled = ({ ctimeMs, mtimeMs }: fs.Stats, now: number) =>
  ctimeMs < now - RACY_MS && Math.abs(mtimeMs - now) > RACY_MS;

const micros = (ms: number) => Math.round(ms * 1000);

export function entryOf(name: string, kind: Entry["kind"], stats?: fs.Stats, content?: Content): Entry {
  const isHeld = stats !== undefined && (kind === "file" || kind === "link");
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
    inode: isHeld ? stats.ino : 0,
    born: isHeld && stats.nlink === 1 ? Math.max(0, micros(stats.birthtimeMs)) : 0,
    maker: "owner",
  };
}

/** Whether the file is sure to hold what `entry` says. A program can set a file's mtime back, but not its ctime. */
export function isAsRecorded(entry: Entry, stats: fs.Stats): boolean {
  return (
    entry.stamp !== 0 &&
    entry.stamp === stats.ino &&
    entry.size === stats.size &&
    entry.mtime === micros(stats.mtimeMs) &&
    entry.ctime === micros(stats.ctimeMs) &&
    entry.mode === modeOf(stats) &&
    stats.isFile()
  );
}

export interface Reading {
  objects: Objects;
  sink: Sink;
  /** Reads even what the owner's own permission bits forbid. */
  force: boolean;
}

/** Reads the file that `seen` describes. `isSteady` is false if it changed meanwhile, and may be part old and part new. */
export async function readFileEntry(
  { objects, sink, force }: Reading,
  folder: Pin,
  name: string,
  seen: fs.Stats,
): Promise<{ entry: Entry; isSteady: boolean }> {
  const began = Date.now();
  const isShut = force && (seen.mode & 0o400) === 0;
  const fd = isShut ? openByForce(folder, name) : folder.open(name, fs.constants.O_RDONLY);
  try {
    const opened = fs.fstatSync(fd);
    if (!opened.isFile()) return { entry: entryOf(name, "special"), isSteady: false };
    const content = new ContentWriter(sink);
    for (let at = 0; at < opened.size; at += CHUNK_BYTES) {
      if (at > 0) await objects.breathe();
      const chunk = readAt(fd, at, Math.min(CHUNK_BYTES, opened.size - at));
      content.addChunk(chunk);
      if (chunk.length < CHUNK_BYTES) break;
    }
    const [entry, after] = [entryOf(name, "file", seen, content.end()), fs.fstatSync(fd)];
    const isSteady = (["ino", "size", "mtimeMs"] as const).every((key) => seen[key] === after[key]);
    if (isSteady && isSettled(after, began) && seen.ctimeMs === after.ctimeMs) entry.stamp = seen.ino;
    return { entry, isSteady };
  } finally {
    fs.closeSync(fd);
  }
}

export function readLinkEntry(sink: Sink, folder: Pin, name: string, seen: fs.Stats): Entry {
  const target = new ContentWriter(sink);
  target.addText(fs.readlinkSync(folder.at(name), "latin1"));
  return entryOf(name, "link", seen, target.end());
}
