import * as fs from "node:fs";
import { basename, dirname, sep } from "node:path";
import { asSeen, type PinnedPath } from "@tool-host/core";
import { systemCode, ToolHostError } from "@tool-host/protocol";

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = fs.constants;

/** Where the kernel lets a path go through an open folder, no rename or link can redirect it. */
export const HAS_FD_PATHS = process.platform === "linux" && fs.existsSync("/proc/self/fd");
/** Linux's O_PATH: it pins a folder that the user may enter but not list. */
export const O_PATH = 0o10000000;

/** One character for each byte, since a name on a disk need not be UTF-8. */
export const bytesOf = (text: string) => (isAscii(text) ? text : Buffer.from(text).toString("latin1"));

// eslint-disable-next-line no-control-regex
export const isAscii = (bytes: string) => /^[\x00-\x7f]*$/.test(bytes);

/** A path in bytes, as `node:fs` takes it. */
export const nativePath = (bytes: string) => (isAscii(bytes) ? bytes : Buffer.from(bytes, "latin1"));

/** As `join`, for a name that needs no tidying. It is done for every file. */
export const under = (folder: string, name: string) =>
  folder.endsWith(sep) ? folder + name : folder + sep + name;

/** How a pinned folder's paths are written. Tools use text, as policy does. Snapshots must reach every name, and use bytes. */
interface PathForm<Path> {
  encoding: "utf8" | "latin1";
  native(path: string): Path;
  swapped(real: string): Error;
}

const TEXT: PathForm<string> = {
  encoding: "utf8",
  native: (path) => path,
  swapped: (real) =>
    new ToolHostError(
      "LinkRefused",
      `${asSeen(real)} was moved or replaced by a link after it was checked. Try again.`,
    ),
};

const BYTES: PathForm<fs.PathLike> = {
  encoding: "latin1",
  native: nativePath,
  // A snapshot goes on without such an entry, as when the system itself meets a link where none may be.
  swapped: () => Object.assign(new Error("It was moved or replaced meanwhile."), { code: "ELOOP" }),
};

/** A pinned folder whose path and names are bytes: see `bytesOf`. */
export type RawFolder = PinnedFolder<fs.PathLike>;

export interface PinOptions {
  /** Has missing folders made on the way, and is told of each. */
  create?: (made: PinnedPath) => void;
}

/**
 * A folder held open and proven to be at its real path, so that the file opened is the file that policy judged.
 * Off Linux the proof is repeated at each use, which narrows the race but cannot close it.
 */
export class PinnedFolder<Path extends fs.PathLike = string> {
  private constructor(
    private readonly form: PathForm<Path>,
    readonly real: string,
    /** Only where the kernel lets a path go through it. */
    readonly fd: number | undefined,
  ) {}

  /** Pins the folder at `real`, a path without links. */
  static open(real: string, { create }: PinOptions = {}): PinnedFolder {
    const pin = (through: string) => {
      const fd = HAS_FD_PATHS ? fs.openSync(through, O_PATH | O_DIRECTORY) : undefined;
      return new PinnedFolder(TEXT, real, fd).verified();
    };
    try {
      return pin(real);
    } catch (error) {
      if (!create || systemCode(error) !== "ENOENT" || dirname(real) === real) throw error;
    }
    return PinnedFolder.open(dirname(real), { create }).use((parent) => {
      try {
        const at = parent.at(basename(real));
        fs.mkdirSync(at);
        create({ real, at });
      } catch (error) {
        if (systemCode(error) !== "EEXIST") throw error;
      }
      return pin(parent.at(basename(real)));
    });
  }

  /** As `open`, for names of any bytes. `real` itself is text. A link there is refused even if it leads nowhere. */
  static openRaw(real: string): RawFolder {
    return PinnedFolder.hold(BYTES, bytesOf(real), real, true).verified();
  }

  private static hold<P extends fs.PathLike>(form: PathForm<P>, real: string, at: P, isFolder: boolean) {
    const flags = O_PATH | O_NOFOLLOW | (isFolder ? O_DIRECTORY : 0);
    if (HAS_FD_PATHS) return new PinnedFolder(form, real, fs.openSync(at, flags));
    const stats = fs.lstatSync(at);
    if (stats.isSymbolicLink() || (isFolder && !stats.isDirectory())) throw form.swapped(real);
    return new PinnedFolder(form, real, undefined);
  }

  /** Pins a folder in this one, through no link. With `isFolder` off it may be a file, for `stats` and `chmod`. */
  child(name: string, { isFolder = true } = {}): PinnedFolder<Path> {
    return PinnedFolder.hold(this.form, under(this.real, name), this.at(name), isFolder);
  }

  /** Throws unless the folder is still at its real path. */
  verify(): void {
    const { form, real, fd } = this;
    const actual =
      fd === undefined
        ? fs.realpathSync.native(form.native(real), form.encoding)
        : fs.readlinkSync(`/proc/self/fd/${fd}`, form.encoding);
    if (actual !== real) throw form.swapped(real);
  }

  /** A path to one entry of this folder, for calls that do not follow a final link. Valid until `close`. */
  at(name: string): Path {
    return this.form.native(under(this.provenPath(), name));
  }

  /** A path to the folder itself, which needs no right to enter it. */
  self(): Path {
    return this.form.native(this.provenPath());
  }

  /** One entry, both as policy knows it and as it is reached. */
  pinnedPath(name: string): { real: string; at: Path } {
    return { real: under(this.real, name), at: this.at(name) };
  }

  look(name: string): fs.Stats | undefined {
    return fs.lstatSync(this.at(name), { throwIfNoEntry: false });
  }

  stats(): fs.Stats {
    return this.fd === undefined ? fs.lstatSync(this.form.native(this.real)) : fs.fstatSync(this.fd);
  }

  chmod(mode: number): void {
    fs.chmodSync(this.self(), mode);
  }

  /** Opens an entry without following a link, and without waiting on a FIFO or a device. */
  openEntry(name: string, flags: number, mode?: number): number {
    const fd = this.openUnverified(name, flags, mode);
    if (this.fd !== undefined) return fd;
    try {
      const opened = fs.fstatSync(fd, { bigint: true });
      const named = fs.lstatSync(this.at(name), { bigint: true });
      if (opened.ino !== named.ino || opened.dev !== named.dev)
        throw this.form.swapped(under(this.real, name));
      return fd;
    } catch (error) {
      fs.closeSync(fd);
      throw error;
    }
  }

  /** As `openEntry`, without the second look that this takes off Linux. */
  openUnverified(name: string, flags: number, mode?: number): number {
    return fs.openSync(this.at(name), flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, mode);
  }

  /** Runs `work`, which must be synchronous, and closes the folder. */
  use<T>(work: (folder: this) => T): T {
    try {
      return work(this);
    } finally {
      this.close();
    }
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
  }

  private provenPath(): string {
    if (this.fd !== undefined) return `/proc/self/fd/${this.fd}`;
    this.verify();
    return this.real;
  }

  private verified(): this {
    try {
      this.verify();
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }
}

/** The name of `real` in the folder above it. The top of a disk is its own. */
export const entryName = (real: string) => basename(real) || ".";

/** Runs `work` with the folder above `real` pinned, and the name of `real` in it. */
export async function inParent<T>(
  real: string,
  options: PinOptions,
  work: (folder: PinnedFolder, name: string) => T | Promise<T>,
): Promise<T> {
  const folder = PinnedFolder.open(dirname(real), options);
  try {
    return await work(folder, entryName(real));
  } finally {
    folder.close();
  }
}

/** Reaches many entries in turn, keeping the last one's folder pinned because the next is usually beside it. */
export class Cursor {
  private pinned: PinnedFolder | undefined;
  private provenAt = 0;

  /** One proof that the folder has not moved holds for `proofMs`. By default each use gets its own. */
  constructor(private readonly proofMs = 0) {}

  /** The folder at `real`, valid until the next use. */
  folder(real: string, options?: PinOptions): PinnedFolder {
    const now = performance.now();
    if (this.pinned?.real !== real) {
      this.close();
      this.pinned = PinnedFolder.open(real, options);
    } else if (now - this.provenAt < this.proofMs) return this.pinned;
    else this.pinned.verify();
    this.provenAt = now;
    return this.pinned;
  }

  /** A path to the entry at `real`, for calls that do not follow a final link. Valid until the next use. */
  at(real: string): string {
    return this.folder(dirname(real)).at(entryName(real));
  }

  stats(real: string): fs.Stats {
    return fs.lstatSync(this.at(real));
  }

  close(): void {
    this.pinned?.close();
    this.pinned = undefined;
  }
}

export async function withCursor<T>(work: (cursor: Cursor) => Promise<T>): Promise<T> {
  const cursor = new Cursor();
  try {
    return await work(cursor);
  } finally {
    cursor.close();
  }
}
