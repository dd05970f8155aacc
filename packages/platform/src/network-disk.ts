import { statfsSync } from "node:fs";

/** Linux's numbers for the file systems that several machines can have mounted at once. */
const SHARED_TYPES = Object.values({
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
  try {
    return process.platform === "linux" && SHARED_TYPES.includes(statfsSync(folder).type >>> 0);
  } catch {
    return false;
  }
}
