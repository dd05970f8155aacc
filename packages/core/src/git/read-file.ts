import { closeSync, constants, fstatSync, openSync, readFileSync, statSync } from "node:fs";

const MAX_BYTES = 1024 * 1024;

/** One of git's own files. A command may have left a pipe in its place, so anything but a file counts as empty. */
export function readGitFile(path: string, maxBytes = MAX_BYTES): Buffer {
  let fd: number | undefined;
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return Buffer.alloc(0);
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(fd);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(fd) : Buffer.alloc(0);
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
