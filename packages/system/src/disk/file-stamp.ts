// When a file's stats prove that its contents have not changed. A program can set an mtime back, but not a ctime.
import { type Stats, statfsSync, statSync } from "node:fs";
import { RACY_MS } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";

export type FileStamp = Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs">;

export const hasStamp = (stamp: FileStamp, now: FileStamp) =>
  stamp.ctimeMs === now.ctimeMs &&
  stamp.mtimeMs === now.mtimeMs &&
  stamp.ino === now.ino &&
  stamp.size === now.size;

/** Times that have fractions of a second tick every 16 ms at the slowest. */
export const SETTLE_MS = 100;
/** A write sets the times first and copies afterwards, at no less than this. */
const SLOWEST_BYTES_PER_MS = 10_000;

/** Whether any write that is not over by `now` is sure to show in the file's stamp. */
export function isSettled({ size, mtimeMs, ctimeMs }: FileStamp, now: number): boolean {
  const isCoarse = ctimeMs % 1000 === 0;
  const racyMs = isCoarse ? RACY_MS : Math.min(RACY_MS, SETTLE_MS + size / SLOWEST_BYTES_PER_MS);
  return ctimeMs < now - racyMs && Math.abs(mtimeMs - now) > racyMs;
}

/** Linux's numbers for the file systems that keep a true ctime, by this machine's clock. */
const TRUSTED_TYPES = Object.values({
  bcachefs: 0xca451a4e,
  btrfs: 0x9123683e,
  ext: 0xef53,
  f2fs: 0xf2f52010,
  overlay: 0x794c7630,
  tmpfs: 0x01021994,
  xfs: 0x58465342,
  zfs: 0x2fc12fc1,
});

/** The other systems do not name a disk's type, but start only from one that keeps its times: APFS, or NTFS. */
function keepsTimes(dev: number, path: string | Buffer): boolean {
  if (process.platform === "win32") return dev === statSync(process.env.SystemRoot ?? "").dev;
  const { type } = statfsSync(path);
  return process.platform === "linux" ? TRUSTED_TYPES.includes(type >>> 0) : type === statfsSync("/").type;
}

/** Tells the disks whose stamps mean something from memory cards, network shares and FUSE. Make one for each scan. */
export class TrustedDisks {
  private readonly byDevice = new Map<number, boolean>();

  /** `path` is any on the device `dev`. */
  has(dev: number, path: string | Buffer): boolean {
    let isTrusted = this.byDevice.get(dev);
    if (isTrusted === undefined)
      this.byDevice.set(dev, (isTrusted = orUndefined(() => keepsTimes(dev, path)) ?? false));
    return isTrusted;
  }
}
