// One value for the stamps of many files, so that a scan passes over a folder that has not changed.
import { hash } from "node:crypto";
import type { Stats } from "node:fs";
import { RACY_MS } from "@tool-host/platform";
import { linuxFunction } from "./libc.ts";
import { PinnedFolder } from "./pinned-folder.ts";

/** From statx(2). Its structure is the same on every processor. Offsets count 32-bit words. */
const [NO_FOLLOW, NO_AUTOMOUNT, BASIC_STATS] = [0x100, 0x800, 0x7ff];
const [INODE, SIZE, CTIME, MTIME, DEVICE, STRUCTURE_WORDS] = [8, 10, 24, 28, 34, 64];
const STAMP = [INODE, INODE + 1, SIZE, SIZE + 1, CTIME, CTIME + 2, MTIME, MTIME + 2];

/** Node's own `lstat` takes half as long again, for objects that nobody needs here. */
const loadStatx = linuxFunction("statx", ["int", "const char *", "int", "unsigned int", "void *"]);

/**
 * A text that stays the same for as long as the folder's entries with these names keep their stamps. Undefined if that
 * would prove nothing, since one changed a moment ago or is on another disk, and on systems other than Linux.
 */
export function stampOfEntries(real: string, stats: Stats, names: readonly string[]): string | undefined {
  const look = loadStatx();
  const settled = Date.now() - RACY_MS;
  if (!look || stats.ctimeMs > settled) return undefined;
  return PinnedFolder.open(real).use(({ fd }) => {
    const [found, stamps] = [
      new Uint32Array(STRUCTURE_WORDS),
      new Uint32Array(STAMP.length * (names.length + 1)),
    ];
    const word = (at: number) => found[at] as number;
    let [end, major, minor] = [0, 0, 0];
    for (const name of [".", ...names]) {
      if (fd === undefined || look(fd, name, NO_FOLLOW | NO_AUTOMOUNT, BASIC_STATS, found) !== 0)
        return undefined;
      if (end === 0) [major, minor] = [word(DEVICE), word(DEVICE + 1)];
      const isHere = word(DEVICE) === major && word(DEVICE + 1) === minor;
      if (!isHere || word(CTIME) * 1000 + word(CTIME + 2) / 1e6 > settled) return undefined;
      for (const at of STAMP) stamps[end++] = word(at);
    }
    return hash("sha256", stamps, "base64url");
  });
}
