import { accessSync, type Stats } from "node:fs";
import { dirname, sep } from "node:path";
import type { Located } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { systemCode, type ToolHostError } from "@tool-host/protocol";
import { Cursor, entryName, OpenFile, type PinnedFolder, type PinOptions } from "@tool-host/system";

const below = (top: string, path: string, separator: string) =>
  path === ""
    ? top
    : top +
      (top.endsWith(separator) ? "" : separator) +
      (separator === "/" ? path : path.replaceAll("/", separator));

/**
 * No link can redirect a pinned folder, but it can be moved, at any moment after a proof. So a run of small files shares
 * one proof for this long. Each rename into place still gets its own.
 */
const PROOF_MS = 1;

/** One end's copy of what is transferred. Entries are reached through pinned folders, never through a link. */
export class Tree {
  private readonly cursor = new Cursor(PROOF_MS);

  constructor(readonly top: Located) {}

  shown(path: string): string {
    const { shown } = this.top;
    return shown === "." && path !== "" ? path : below(shown, path, "/");
  }

  locate(path: string): Located {
    const { spelled, real } = this.top;
    return { shown: this.shown(path), spelled: below(spelled, path, sep), real: below(real, path, sep) };
  }

  /** The entry's folder, valid until the next use of this tree, and its name there. */
  reach(path: string, options?: PinOptions): { folder: PinnedFolder; name: string } {
    const [{ real }, cut] = [this.top, path.lastIndexOf("/")];
    const parent = path === "" ? dirname(real) : below(real, path.slice(0, Math.max(0, cut)), sep);
    return {
      folder: this.cursor.folder(parent, options),
      name: path === "" ? entryName(real) : path.slice(cut + 1),
    };
  }

  /** What is there, if anything. */
  look(path: string): Stats | undefined {
    try {
      const { folder, name } = this.reach(path);
      return folder.look(name);
    } catch (error) {
      if (systemCode(error) === "ENOENT") return undefined;
      throw this.errorAt(path, error);
    }
  }

  /** Throws what the system would say later, to a use of the entry or, with `ofFolder`, of the folder that it is in. */
  requireAccess(path: string, mode: number, { ofFolder = false } = {}): void {
    try {
      const { folder, name } = this.reach(path);
      accessSync(folder.at(ofFolder ? "." : name), mode);
    } catch (error) {
      if (systemCode(error) !== "ENOENT") throw this.errorAt(path, error);
    }
  }

  /** Runs `work` on a file that `look` has found to be regular, and names it in any error from the disk. */
  async withFile<T>(path: string, work: (file: OpenFile) => Promise<T>): Promise<T> {
    let file: OpenFile | undefined;
    try {
      const { folder, name } = this.reach(path);
      return await work((file = OpenFile.seenIn(folder, name, this.shown(path))));
    } catch (error) {
      throw this.errorAt(path, error);
    } finally {
      file?.close();
    }
  }

  errorAt(path: string, error: unknown): ToolHostError {
    return fileError(error, this.shown(path));
  }

  close(): void {
    this.cursor.close();
  }
}
