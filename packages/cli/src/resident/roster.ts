// Where clients find residents. Each resident has a socket, and a link to it whose name says whether it is free:
// MARK.KIND.idle or MARK.KIND.busy. A client claims one by renaming that link, which only one can do.
import { existsSync, lstatSync, readdirSync, readlinkSync, renameSync, unlinkSync } from "node:fs";
import { dirname, join } from "node:path";

export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const pidOf = (mark: string) => Number(mark.split("-")[1]);

export const rosterFolder = (home: string) => join(home, "agent", "residents");

/** Whether a folder is this user's, and nobody else can enter it. */
export function isPrivate(folder: string): boolean {
  const found = attempt(() => lstatSync(folder));
  return found?.isDirectory() === true && found.uid === process.geteuid?.() && (found.mode & 0o077) === 0;
}

export class RosterEntry {
  readonly idlePath: string;
  readonly busyPath: string;

  /** `mark` names the resident's process, and `kind` the clients that it serves. */
  constructor(
    readonly folder: string,
    readonly mark: string,
    readonly kind: string,
  ) {
    this.idlePath = join(folder, `${mark}.${kind}.idle`);
    this.busyPath = join(folder, `${mark}.${kind}.busy`);
  }

  get pid(): number {
    return pidOf(this.mark);
  }

  /** When it last became free, if it is now. */
  get idleSince(): number | undefined {
    return attempt(() => lstatSync(this.idlePath).ctimeMs);
  }

  /** When it was last claimed or freed. */
  get changedAt(): number {
    return this.idleSince ?? attempt(() => lstatSync(this.busyPath).ctimeMs) ?? Infinity;
  }

  /** Its socket, unless that is gone or could be another user's. */
  get address(): string | undefined {
    const address = this.target;
    return address !== undefined && existsSync(address) && isPrivate(dirname(address)) ? address : undefined;
  }

  claim(): boolean {
    return attempt(() => (renameSync(this.idlePath, this.busyPath), true)) ?? false;
  }

  free(): void {
    attempt(() => renameSync(this.busyPath, this.idlePath));
  }

  /** A resident that finds this done exits, as soon as it has no command. */
  remove(): void {
    for (const path of [this.address, this.idlePath, this.busyPath])
      if (path !== undefined) attempt(() => unlinkSync(path));
  }

  private get target(): string | undefined {
    const read = (path: string) => attempt(() => readlinkSync(path));
    // It may be renamed in between, either way.
    return read(this.idlePath) ?? read(this.busyPath) ?? read(this.idlePath);
  }
}

export function rosterOf(home: string): RosterEntry[] {
  const folder = rosterFolder(home);
  const names = isPrivate(folder) ? (attempt(() => readdirSync(folder)) ?? []) : [];
  return names.flatMap((name) => {
    const [mark = "", kind = "", state] = name.split(".");
    return state === undefined ? [] : new RosterEntry(folder, mark, kind);
  });
}
