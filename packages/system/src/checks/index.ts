// What the checks of roles and capabilities share.
import { statfs } from "node:fs/promises";
import { LeaseContext } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, isNearlyFull, note } from "@tool-host/platform";
import { onAbort } from "@tool-host/protocol";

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

/** Runs `work` in a lease that has no holder and keeps nothing in the state. Its processes end with it or with `signal`. */
export async function withTrialLease<T>(
  { scratch, config }: DoctorRun,
  signal: AbortSignal,
  work: (lease: LeaseContext) => Promise<T>,
): Promise<T> {
  const lease = new LeaseContext({ workspace: scratch, leasesFolder: scratch, config });
  const forget = onAbort(signal, () => void lease.close().catch(() => undefined));
  try {
    return await work(lease);
  } finally {
    forget();
    await lease.close();
  }
}
