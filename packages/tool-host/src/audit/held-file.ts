import { closeSync, fstatSync, openSync, type Stats, statSync } from "node:fs";

/** No other file can get the inode of one that is open. Rights are checked only when a file is opened. */
const isSame = (a: Stats, b: Stats) =>
  a.ino === b.ino && a.dev === b.dev && a.mode === b.mode && a.uid === b.uid;

/** The file at a path, which stays open until it is moved, deleted or replaced there, or its rights change. */
export class HeldFile {
  private held: { fd: number; stats: Stats } | undefined;

  constructor(
    private readonly path: string,
    private readonly flags: number,
  ) {}

  /** The descriptor is valid until the next call. */
  open(moreFlags = 0): { fd: number; size: number } {
    const now = this.held && statSync(this.path, { throwIfNoEntry: false });
    if (this.held && now && isSame(this.held.stats, now)) return { fd: this.held.fd, size: now.size };
    this.close();
    const fd = openSync(this.path, this.flags | moreFlags, 0o600);
    this.held = { fd, stats: fstatSync(fd) };
    return { fd, size: this.held.stats.size };
  }

  close(): void {
    const { held } = this;
    this.held = undefined;
    if (held) closeSync(held.fd);
  }
}
