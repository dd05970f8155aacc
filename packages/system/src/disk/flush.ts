import { closeSync, constants, fsync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { outputOf, SYSTEM_ONLY } from "../processes/system-programs.ts";
import { entryName, PinnedFolder } from "./pinned-folder.ts";

/** Past so many files, Linux flushes their whole disk sooner. */
const MAX_SINGLE_FILES = 256;
const AT_ONCE = 16;

async function flushFile(real: string): Promise<void> {
  // Windows flushes only a file that is open for writing.
  const flags = process.platform === "win32" ? constants.O_RDWR : constants.O_RDONLY;
  const fd = PinnedFolder.open(dirname(real)).use((folder) => folder.openEntry(entryName(real), flags));
  await promisify(fsync)(fd).finally(() => closeSync(fd));
}

/** Waits until the files at these real paths, which lie below `top`, would outlast a power cut. It never rejects. */
export async function flushFiles(top: string, reals: readonly string[]): Promise<void> {
  if (reals.length > MAX_SINGLE_FILES && process.platform === "linux")
    await outputOf("sync", ["-f", top], SYSTEM_ONLY).catch(() => undefined);
  else
    for (let at = 0; at < reals.length; at += AT_ONCE)
      await Promise.allSettled(reals.slice(at, at + AT_ONCE).map(flushFile));
}
