import type { StatsFs } from "node:fs";

/** Snapshots leave this much of the disk free, or a twentieth of a small one, so that the audit log can go on. */
const RESERVE_BYTES = 128 * 1024 * 1024;

/** How many bytes may still be stored for undo. */
export const roomOnDisk = ({ bavail, blocks, bsize }: StatsFs) =>
  bavail * bsize - Math.min(RESERVE_BYTES, (blocks * bsize) / 20);

export const isNearlyFull = (disk: StatsFs) => roomOnDisk(disk) < 0;
