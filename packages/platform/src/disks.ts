import { statfsSync, type StatsFs } from "node:fs";
import { orUndefined } from "@tool-host/protocol";

/** Linux's numbers for the file systems that several machines can have mounted at once. */
export const SHARED_TYPES = Object.values({
  afs: 0x5346414f,
  beegfs: 0x19830326,
  ceph: 0x00c36400,
  cifs: 0xff534d42,
  fuse: 0x65735546,
  gpfs: 0x47504653,
  kafs: 0x6b414653,
  lustre: 0x0bd00bd0,
  nfs: 0x6969,
  smb2: 0xfe534d42,
});

/** Whether another machine may be using this folder too. Only Linux says. */
export function isOnNetworkDisk(folder: string): boolean {
  return (
    process.platform === "linux" &&
    SHARED_TYPES.includes(orUndefined(() => statfsSync(folder).type >>> 0) ?? 0)
  );
}

/** Snapshots leave this much of the disk free, or a twentieth of a small one, so that the audit log can go on. */
const RESERVE_BYTES = 128 * 1024 * 1024;

/** How many bytes may still be stored for undo. */
export const roomOnDisk = ({ bavail, blocks, bsize }: StatsFs) =>
  bavail * bsize - Math.min(RESERVE_BYTES, (blocks * bsize) / 20);

export const isNearlyFull = (disk: StatsFs) => roomOnDisk(disk) < 0;
