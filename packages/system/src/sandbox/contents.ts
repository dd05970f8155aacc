// All that a small entry holds, taken at one moment.
import { closeSync, constants, fstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { orUndefined } from "@tool-host/protocol";
import { PinnedFolder } from "../disk/pinned-folder.ts";

/** As much as a person can be shown. */
export const MAX_BYTES = 192 * 1024;
const MAX_ENTRIES = 100;

export interface Part {
  /** Its path from the entry, which is "" itself. A folder comes before what is in it. */
  path: string;
  kind: "file" | "folder" | "link";
  mode: number;
  /** For a link, where it leads. */
  bytes: Buffer;
  /** With a second name, a file can be changed while this one is read-only. */
  isShared: boolean;
}

function collect(folder: PinnedFolder, name: string, path: string, parts: Part[]): Part[] {
  const { mode = 0 } = folder.look(name) ?? {};
  const part = { path, mode: mode & 0o777, bytes: Buffer.alloc(0), isShared: false };
  if (parts.length === MAX_ENTRIES) throw new Error("It holds too much.");
  if ((mode & constants.S_IFMT) === constants.S_IFLNK) {
    parts.push({ ...part, kind: "link", bytes: readlinkSync(folder.at(name), "buffer") });
  } else if ((mode & constants.S_IFMT) === constants.S_IFDIR) {
    parts.push({ ...part, kind: "folder" });
    folder.child(name).use((inner) => {
      for (const each of readdirSync(inner.self()).sort())
        collect(inner, each, path === "" ? each : `${path}/${each}`, parts);
    });
  } else {
    const fd = folder.openEntry(name, constants.O_RDONLY);
    try {
      const stats = fstatSync(fd);
      const size = parts.reduce((sum, { bytes }) => sum + bytes.length, stats.size);
      if (!stats.isFile() || size > MAX_BYTES) throw new Error("It is no small file.");
      parts.push({ ...part, kind: "file", bytes: readFileSync(fd), isShared: stats.nlink > 1 });
    } finally {
      closeSync(fd);
    }
  }
  return parts;
}

/** Follows no link. Undefined if it is missing, large, unreadable or has a pipe or the like in it. */
export function contentsOf(path: string): Part[] | undefined {
  return orUndefined(() =>
    PinnedFolder.open(dirname(path)).use((folder) => collect(folder, basename(path), "", [])),
  );
}

export function areSame(these: Part[], those: Part[] | undefined): boolean {
  const text = (parts: Part[]) =>
    JSON.stringify(parts.map((part) => ({ ...part, bytes: part.bytes.toString("latin1") })));
  return those !== undefined && text(these) === text(those);
}
