// A private desktop's home folder, and the earlier copies of it.
import { constants, lstatSync, renameSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { entriesIn } from "@tool-host/core";
import { makePrivateFolder } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { removeFolder } from "@tool-host/system";

const MAX_GENERATIONS = 3;
const GENERATION_MS = 24 * 60 * 60 * 1000;

/** None of these may run while its desktop does. */
export class Home {
  readonly path: string;
  private readonly copies: string;

  constructor(sideFolder: string, holder: string) {
    const folder = join(sideFolder, "desktop", encodeURIComponent(holder));
    [this.path, this.copies] = [join(folder, "home"), join(folder, "copies")];
  }

  /** When each was made, the newest first. */
  generations(): string[] {
    return entriesIn(this.copies)
      .flatMap(({ name }) => (name.endsWith("Z") ? name : []))
      .sort()
      .reverse();
  }

  /** Makes the folder, after a copy of it if the last is a day old. */
  async prepare(): Promise<void> {
    const [newest] = this.generations();
    makePrivateFolder(this.path);
    if (this.isEmpty() || Date.now() - Date.parse(newest ?? "") <= GENERATION_MS) return;
    this.keep(await this.copyOf(this.path));
    await this.prune();
  }

  /** Resolves to the generation that keeps what there was, if there was anything. */
  async reset(): Promise<string | undefined> {
    return this.replaceWith(undefined);
  }

  async restore(generation = this.generations()[0]): Promise<string | undefined> {
    if (generation === undefined || !this.generations().includes(generation))
      throw new ToolHostError(
        "FileNotFound",
        "There is no such earlier copy of the home folder. See tool-host desktop status.",
      );
    return this.replaceWith(await this.copyOf(join(this.copies, generation)));
  }

  private isEmpty(): boolean {
    return entriesIn(this.path).length === 0;
  }

  private async replaceWith(folder: string | undefined): Promise<string | undefined> {
    const kept = this.isEmpty() ? undefined : this.keep(this.path);
    if (folder) renameSync(folder, this.path);
    await this.prune();
    return kept;
  }

  private async copyOf(source: string): Promise<string> {
    const copy = join(makePrivateFolder(this.copies), "unfinished");
    const filter = (path: string) => {
      const stats = lstatSync(path);
      return (
        path !== join(source, ".cache") && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())
      );
    };
    await removeFolder(copy);
    await cp(source, copy, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
      filter,
    });
    return copy;
  }

  private keep(folder: string): string {
    const now = new Date().toISOString();
    renameSync(folder, join(makePrivateFolder(this.copies), now));
    return now;
  }

  private async prune(): Promise<void> {
    for (const old of this.generations().slice(MAX_GENERATIONS)) await removeFolder(join(this.copies, old));
  }
}
