import { randomFillSync } from "node:crypto";
import { appendFileSync, existsSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { isNearlyFull, roomOnDisk } from "@tool-host/platform";

// A command can fill the disk to its last byte, and undo must still be able to record what it does. So some room is
// held in files: one for the host, and one for the owner's commands, which a job that keeps writing cannot take from them.

const HOLDERS = ["host", "owner"] as const;
const [MOST_BYTES, PIECE_BYTES] = [4 * 1024 * 1024, 16 * 1024];

const fileOf = (folder: string, holder: string) => join(folder, `reserve-${holder}.part`);

export function holdReserve(folder: string): void {
  for (const file of HOLDERS.map((holder) => fileOf(folder, holder)).filter((each) => !existsSync(each))) {
    const disk = statfsSync(folder);
    const bytes = Math.floor(Math.min(MOST_BYTES, (disk.blocks * disk.bsize) / 64));
    if (roomOnDisk(disk) < 2 * bytes) continue;
    // Random, since some disks store zeros in no room at all. In pieces, since memory that is kept slows every fork.
    const piece = Buffer.alloc(PIECE_BYTES);
    for (let at = 0; at < bytes; at += PIECE_BYTES)
      appendFileSync(file, randomFillSync(piece), { mode: 0o600 });
  }
}

/** Frees that room if the disk is nearly full. */
export function useReserve(folder: string, holder: (typeof HOLDERS)[number]): void {
  const file = fileOf(folder, holder);
  if (existsSync(file) && isNearlyFull(statfsSync(folder))) rmSync(file, { force: true });
}
