import * as fs from "node:fs";
import { sep } from "node:path";
import { ToolHostError } from "@tool-host/protocol";
import { bytesOf, HAS_FD_PATHS, O_PATH } from "@tool-host/system";
import { native } from "./names.ts";

const { O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = fs.constants;

/** A folder whose own size is above this holds thousands of names, and is listed off the main thread. */
const LARGE_FOLDER_BYTES = 64 * 1024;

export async function listFolder(real: string, { size }: fs.Stats): Promise<string[]> {
  const [path, isLarge] = [native(real), size > LARGE_FOLDER_BYTES];
  return (isLarge ? await fs.promises.readdir(path, "latin1") : fs.readdirSync(path, "latin1")).sort();
}

/** Coded as the system codes a link that is met where none may be. */
const swapped = () => Object.assign(new Error("It was moved or replaced meanwhile."), { code: "ELOOP" });

/**
 * An entry that was reached from the workspace one name at a time, through no link, and is held open. Whatever is
 * swapped in later cannot redirect it. It is to names of any bytes what the file tools' PinnedFolder is to text.
 * Off Linux the path is checked again at each use, which narrows the race but cannot close it.
 */
export class Pin {
  private constructor(
    /** The absolute path, in bytes. */
    readonly real: string,
    private readonly fd: number | undefined,
  ) {}

  static root(path: string): Pin {
    const pin = Pin.hold(bytesOf(path), path, true);
    try {
      pin.verify();
      return pin;
    } catch (error) {
      pin.close();
      throw error;
    }
  }

  private static hold(real: string, through: fs.PathLike, isFolder: boolean): Pin {
    if (HAS_FD_PATHS)
      return new Pin(real, fs.openSync(through, O_PATH | O_NOFOLLOW | (isFolder ? O_DIRECTORY : 0)));
    const stats = fs.lstatSync(through);
    if (stats.isSymbolicLink() || (isFolder && !stats.isDirectory())) throw swapped();
    return new Pin(real, undefined);
  }

  folder(name: string): Pin {
    return Pin.hold(this.pathOf(name), this.at(name), true);
  }

  file(name: string): Pin {
    return Pin.hold(this.pathOf(name), this.at(name), false);
  }

  /** A path to one entry of this folder, for calls that do not follow a final link. */
  at(name: string): fs.PathLike {
    return native(`${this.self()}${sep}${name}`);
  }

  pathOf(name: string): string {
    return this.real.endsWith(sep) ? this.real + name : this.real + sep + name;
  }

  look(name: string): fs.Stats | undefined {
    return fs.lstatSync(this.at(name), { throwIfNoEntry: false });
  }

  /** Follows no link, and does not wait on a pipe or a device. */
  open(name: string, flags: number, mode?: number): number {
    return fs.openSync(this.at(name), flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, mode);
  }

  stats(): fs.Stats {
    return this.fd === undefined ? fs.lstatSync(native(this.real)) : fs.fstatSync(this.fd);
  }

  names(stats: fs.Stats): Promise<string[]> {
    return listFolder(this.self(), stats);
  }

  chmod(mode: number): void {
    fs.chmodSync(native(this.self()), mode);
  }

  /** Throws unless it is still where it was found. */
  verify(): void {
    const actual =
      this.fd === undefined
        ? fs.realpathSync.native(native(this.real), "latin1")
        : fs.readlinkSync(`/proc/self/fd/${this.fd}`, "latin1");
    if (actual !== this.real) throw swapped();
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
  }

  private self(): string {
    if (this.fd !== undefined) return `/proc/self/fd/${this.fd}`;
    this.verify();
    return this.real;
  }
}

export function replacedRoot(root: string): ToolHostError {
  return new ToolHostError(
    "LinkRefused",
    `${root} is no longer a folder, or is reached through a link. Move away what took its place, and try again.`,
  );
}
