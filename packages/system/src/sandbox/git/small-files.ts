// Files in a folder where a command can write, which may be anything by now. Texts have one character for each byte.
import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import { orUndefined } from "@tool-host/protocol";
import { PinnedFolder } from "../../disk/pinned-folder.ts";

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL } = fs.constants;

/** Well below what `readGitFile` reads, so that no command can grow a file until what it names goes unguarded. */
export const MAX_BYTES = 256 * 1024;

export const textOfBytes = (bytes: string) => Buffer.from(bytes, "latin1").toString();

/** Undefined if the folder is gone, or if `work` fails. */
export const inFolder = <T>(path: string, work: (folder: PinnedFolder) => T) =>
  orUndefined(() => PinnedFolder.open(path).use(work));

export function withEntry<T>(
  folder: PinnedFolder,
  name: string,
  flags: number,
  work: (fd: number) => T,
  mode?: number,
): T {
  const fd = folder.openEntry(name, flags, mode);
  try {
    return work(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Undefined for all but a small file with one name: by a second, it could be changed. */
export function readSmall(folder: PinnedFolder, name: string): string | undefined {
  const read = (fd: number) => {
    const stats = fs.fstatSync(fd);
    if (!stats.isFile() || stats.size > MAX_BYTES || stats.nlink > 1) return undefined;
    const bytes = Buffer.alloc(stats.size + 1);
    return fs.readSync(fd, bytes) === stats.size ? bytes.toString("latin1", 0, stats.size) : undefined;
  };
  return orUndefined(() => withEntry(folder, name, O_RDONLY, read));
}

export function createFile(folder: PinnedFolder, name: string, bytes: string, mode: number): void {
  withEntry(folder, name, O_WRONLY | O_CREAT | O_EXCL, (fd) => fs.writeFileSync(fd, bytes, "latin1"), mode);
}

export const readSmallAt = (path: string) =>
  inFolder(dirname(path), (folder) => readSmall(folder, basename(path)));
