// A private desktop's home folder, and the earlier copies of it.
import { constants, existsSync, lstatSync, renameSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { entriesIn } from "@tool-host/core";
import { makePrivateFolder } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";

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
    if (
      entriesIn(this.path).length > 0 &&
      (newest === undefined || Date.now() - Date.parse(newest) > GENERATION_MS)
    )
      await this.keep(await this.copyOf(this.path));
    makePrivateFolder(this.path);
  }

  /** Resolves to the generation that keeps what there was, if there was anything. */
  async reset(): Promise<string | undefined> {
    return existsSync(this.path) ? this.keep(this.path) : undefined;
  }

  async restore(generation = this.generations()[0]): Promise<string | undefined> {
    if (generation === undefined || !this.generations().includes(generation))
      throw new ToolHostError(
        "FileNotFound",
        "There is no such earlier copy of the home folder. See tool-host desktop status.",
      );
    const copy = await this.copyOf(join(this.copies, generation));
    const kept = await this.reset();
    renameSync(copy, this.path);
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
    await rm(copy, { recursive: true, force: true });
    await cp(source, copy, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
      filter,
    });
    return copy;
  }

  private async keep(folder: string): Promise<string> {
    const now = new Date().toISOString();
    renameSync(folder, join(makePrivateFolder(this.copies), now));
    for (const old of this.generations().slice(MAX_GENERATIONS))
      await rm(join(this.copies, old), { recursive: true, force: true });
    return now;
  }
}
