import { closeSync, constants } from "node:fs";
import { constants as system } from "node:os";
import { linuxFunction, loadKoffi } from "./libc.ts";
import type { PinnedFolder } from "./pinned-folder.ts";

/** From fcntl(2). */
const [SET_SIGNAL, SET_LEASE, READ_LOCK] = [10, 1024, 0];

const loadFcntl = linuxFunction("fcntl", ["int", "int", "int"]);

/**
 * Whether a program has this regular file open for writing, so that what it writes would be lost with the file. Only Linux
 * tells, and only of the user's own files: it gives no read lease on such a file. Ask only about a local disk, since a share
 * refuses leases for other reasons too.
 */
export function hasWriter(folder: PinnedFolder, name: string): boolean {
  const fcntl = loadFcntl();
  if (!fcntl) return false;
  const fd = folder.openEntry(name, constants.O_RDONLY);
  try {
    // A program that opens it before the lease is gone would otherwise end this process with SIGIO.
    return (
      fcntl(fd, SET_SIGNAL, system.signals.SIGURG) === 0 &&
      fcntl(fd, SET_LEASE, READ_LOCK) < 0 &&
      loadKoffi().errno() === system.errno.EAGAIN
    );
  } finally {
    closeSync(fd);
  }
}
