import { type PathLike, readlinkSync, type Stats } from "node:fs";
import { look, type Version } from "@tool-host/core";
import { readAttributes } from "../disk/extended-attributes.ts";

/** The mode of a folder that a tool has made, and may not have finished with. */
export const ANY_MODE = -1;

export const micros = (ms: number) => Math.round(ms * 1000);

/** Tells a file from any other, under whatever name, until it is written to. */
export const fileIdentity = ({ inode, size, mtime }: Pick<Version, "inode" | "size" | "mtime">) =>
  `${inode} ${size} ${mtime}`;

/** What stays with a folder when it is renamed. A disk's number may differ after a restart, so it is the last resort. */
export function folderIdentity(path: string): string | undefined {
  const stats = look(path);
  return stats?.isDirectory() ? `${stats.ino} ${micros(stats.birthtimeMs) || stats.dev}` : undefined;
}

export type FileStats = Pick<
  Stats,
  "mode" | "uid" | "gid" | "size" | "mtimeMs" | "ino" | "nlink" | "birthtimeMs"
>;

export const birthOf = ({ nlink, birthtimeMs }: FileStats) =>
  nlink === 1 ? Math.max(0, micros(birthtimeMs)) : 0;

/** All that an entry's stats tell of it. */
export function plainVersion(kind: Version["kind"], stats: FileStats): Version {
  const { uid, gid, size, ino: inode } = stats;
  return {
    kind,
    mode: stats.mode & 0o7777,
    uid,
    gid,
    size,
    mtime: micros(stats.mtimeMs),
    inode,
    born: birthOf(stats),
  };
}

/** Describes the entry at `at`, without its content. With `isPlain`, nor with its attributes. */
export function versionOf(at: PathLike, stats: Stats, { isPlain = false } = {}): Version {
  const other = stats.isSymbolicLink() ? "link" : "special";
  const kind = stats.isFile() ? "file" : stats.isDirectory() ? "folder" : other;
  const version = plainVersion(kind, stats);
  if (kind === "link") version.target = readlinkSync(at, "latin1");
  else if (kind !== "special" && !isPlain) version.attributes = readAttributes(at);
  return version;
}
