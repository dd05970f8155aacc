import { hash } from "node:crypto";
import { renameSync, rmSync, statfsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { entriesIn, type LeaseContext, look } from "@tool-host/core";
import { isNearlyFull, makePrivateFolder } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";

/** Less is sent again sooner than it is compared. */
const LEAST_BYTES = 8 * 2 ** 20;
const MAX_FILES = 4;
const KEPT_MS = 24 * 60 * 60 * 1000;

export interface PartialFile {
  real: string;
  size: number;
}

/**
 * What had arrived of large files when their transfers were stopped. They lie in the state folder, so that the destination
 * is left clean. Nothing is trusted of one: the next transfer only looks for blocks in it.
 */
export class Partials {
  private readonly folder: string;
  private names: Set<string> | undefined;

  constructor(private readonly lease: LeaseContext) {
    this.folder = join(lease.config.home, "partial");
  }

  /** Of the file that is to be at `real`, from this same sender. */
  find(real: string): PartialFile | undefined {
    if ((this.names ??= this.prune()).size === 0 || !this.names.has(this.nameOf(real))) return undefined;
    const path = join(this.folder, this.nameOf(real));
    const size = look(path)?.size;
    return size === undefined ? undefined : { real: path, size };
  }

  /** Takes the temporary file at `at`, if it is on the same disk and holds more than an earlier one. */
  keep(real: string, at: string): void {
    const [size, path] = [look(at)?.size ?? 0, join(this.folder, this.nameOf(real))];
    if (size < Math.max(LEAST_BYTES, look(path)?.size ?? 0)) return;
    orUndefined(() => {
      if (isNearlyFull(statfsSync(makePrivateFolder(this.folder)))) return;
      renameSync(at, path);
      utimesSync(path, new Date(), new Date());
      this.prune();
      setTimeout(() => this.prune(), KEPT_MS).unref();
    });
  }

  drop({ real }: PartialFile): void {
    orUndefined(() => rmSync(real));
  }

  private nameOf(real: string): string {
    const { holder } = this.lease;
    return hash("sha256", JSON.stringify([holder?.holder, holder?.keyId, real]));
  }

  /** Gives the names of those that stay. */
  private prune(): Set<string> {
    const ageOf = (name: string) => Date.now() - (look(join(this.folder, name))?.mtimeMs ?? 0);
    const names = entriesIn(this.folder).map(({ name }) => name);
    const staying = names.filter((name) => ageOf(name) < KEPT_MS).sort((a, b) => ageOf(a) - ageOf(b));
    const kept = new Set(staying.slice(0, MAX_FILES));
    for (const name of names) if (!kept.has(name)) orUndefined(() => rmSync(join(this.folder, name)));
    return kept;
  }
}
