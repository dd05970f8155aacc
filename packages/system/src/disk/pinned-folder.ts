import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  realpathSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { systemCode, ToolHostError } from "@tool-host/protocol";

/** Where the kernel lets a path go through an open folder, no rename or link can redirect it. */
export const HAS_FD_PATHS = process.platform === "linux" && existsSync("/proc/self/fd");
/** Linux's O_PATH: it pins a folder that the user may enter but not list. */
export const O_PATH = 0o10000000;

const swapped = (path: string) =>
  new ToolHostError(
    "LinkRefused",
    `${path} was moved or replaced by a link after it was checked. Try again.`,
  );

export interface Opening {
  /** Has missing folders made on the way, and is told of each. */
  create?: (made: { real: string; at: string }) => void;
}

/**
 * A folder held open and proven to be at its real path, so that the file opened is the file that policy judged.
 * Off Linux the proof is repeated at each use, which narrows the race but cannot close it.
 */
export class PinnedFolder {
  private constructor(
    readonly real: string,
    private readonly fd: number | undefined,
  ) {}

  /** Pins the folder at `real`, a path without links. */
  static open(real: string, { create }: Opening = {}): PinnedFolder {
    try {
      return PinnedFolder.pin(real, real);
    } catch (error) {
      if (!create || systemCode(error) !== "ENOENT" || dirname(real) === real) throw error;
    }
    const parent = PinnedFolder.open(dirname(real), { create });
    try {
      try {
        const at = parent.at(basename(real));
        mkdirSync(at);
        create({ real, at });
      } catch (error) {
        if (systemCode(error) !== "EEXIST") throw error;
      }
      return PinnedFolder.pin(real, parent.at(basename(real)));
    } finally {
      parent.close();
    }
  }

  private static pin(real: string, through: string): PinnedFolder {
    const folder = new PinnedFolder(
      real,
      HAS_FD_PATHS ? openSync(through, O_PATH | constants.O_DIRECTORY) : undefined,
    );
    try {
      folder.verify();
    } catch (error) {
      folder.close();
      throw error;
    }
    return folder;
  }

  /** Throws unless the folder is still at its real path. */
  verify(): void {
    const actual =
      this.fd === undefined ? realpathSync.native(this.real) : readlinkSync(`/proc/self/fd/${this.fd}`);
    if (actual !== this.real) throw swapped(this.real);
  }

  /** A path to one entry of this folder (`.` for itself), for calls that do not follow a final link. Valid until `close`. */
  at(name: string): string {
    if (this.fd !== undefined) return `/proc/self/fd/${this.fd}/${name}`;
    this.verify();
    return join(this.real, name);
  }

  /** One entry, both as policy knows it and as it is reached. */
  spot(name: string): { real: string; at: string } {
    return { real: join(this.real, name), at: this.at(name) };
  }

  /** Opens an entry without following a link, and without waiting on a FIFO or a device. */
  openEntry(name: string, flags: number, mode?: number): number {
    const fd = openSync(
      this.at(name),
      flags | constants.O_NOFOLLOW | constants.O_NONBLOCK | constants.O_NOCTTY,
      mode,
    );
    if (this.fd !== undefined) return fd;
    try {
      const [opened, named] = [fstatSync(fd, { bigint: true }), lstatSync(this.at(name), { bigint: true })];
      if (opened.ino !== named.ino || opened.dev !== named.dev) throw swapped(join(this.real, name));
      return fd;
    } catch (error) {
      closeSync(fd);
      throw error;
    }
  }

  close(): void {
    if (this.fd !== undefined) closeSync(this.fd);
  }
}

/** Runs `work` with the folder above `real` pinned, and the name of `real` in it. */
export async function inParent<T>(
  real: string,
  options: Opening,
  work: (folder: PinnedFolder, name: string) => T | Promise<T>,
): Promise<T> {
  const folder = PinnedFolder.open(dirname(real), options);
  try {
    return await work(folder, basename(real) || ".");
  } finally {
    folder.close();
  }
}
