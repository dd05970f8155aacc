import { statfs } from "node:fs/promises";
import { type CheckResult, fault, fine, isNearlyFull, note } from "@tool-host/platform";

const MIB = 1024 ** 2;
const AMPLE_BYTES = 1024 * MIB;

/** Whether the disk that holds `folder` has room. */
export async function roomOn(folder: string, fix = "Free some space on that disk."): Promise<CheckResult> {
  const disk = await statfs(folder);
  const { bavail, blocks, bsize, files, ffree } = disk;
  // Some network and FUSE disks give no figures.
  if (blocks === 0) return note(`The disk of ${folder} does not say how full it is.`);
  if (files > 0 && ffree === 0) return fault(`The disk of ${folder} can hold no more files.`, fix);
  const free = bavail * bsize;
  const amount =
    free < AMPLE_BYTES ? `${Math.floor(free / MIB)} MiB` : `${Math.floor(free / AMPLE_BYTES)} GiB`;
  const message = `The disk of ${folder} has ${amount} free.`;
  if (isNearlyFull(disk)) return fault(message, fix);
  return free < AMPLE_BYTES ? note(message, fix) : fine(message);
}
