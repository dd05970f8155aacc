import { closeSync, constants, fchmodSync, fstatSync, futimesSync, unlinkSync } from "node:fs";
import type { LeaseContext } from "@tool-host/core";
import { systemCode } from "@tool-host/protocol";
import { type PinnedFolder, TemporaryFiles } from "@tool-host/system";

/** Set-id and sticky bits are never taken from the other end. */
export const PERMISSIONS = 0o777;

// A memory card or a network share may let a user write files, yet refuse to set their modes and times.

const REFUSALS = ["EPERM", "ENOTSUP", "ENOSYS"];

/** Sets a mode or a time, and says whether the disk let it. */
export function trySetting(set: () => void): boolean {
  try {
    set();
    return true;
  } catch (error) {
    if (REFUSALS.includes(systemCode(error) ?? "")) return false;
    throw error;
  }
}

/** Runs `work` on an empty temporary file in `folder`, to learn how its disk behaves. */
export function withTrialFile<T>(
  lease: LeaseContext,
  folder: PinnedFolder,
  work: (fd: number, name: string) => T,
): T {
  const name = lease.use(TemporaryFiles).nameIn(folder);
  const fd = folder.openEntry(name, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL, 0o600);
  try {
    return work(fd, name);
  } finally {
    closeSync(fd);
    unlinkSync(folder.at(name));
  }
}

/** What a file must settle for, in place of the source's mode and time. It is empty for most disks. */
export type Imposed = { mode?: number; mtime?: undefined };

export function imposedBy(lease: LeaseContext, folder: PinnedFolder): Imposed {
  return withTrialFile(lease, folder, (fd) => ({
    ...(trySetting(() => fchmodSync(fd, 0o700)) ? {} : { mode: fstatSync(fd).mode }),
    ...(trySetting(() => futimesSync(fd, new Date(), new Date())) ? {} : { mtime: undefined }),
  }));
}
