import { lstatSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { PinnedFolder } from "./pinned-folder.ts";

/** Reaches many entries in turn, keeping the last one's folder pinned because the next is usually beside it. */
export class Cursor {
  private folder: PinnedFolder | undefined;

  /** A path to the entry at `real`, for calls that do not follow a final link. Valid until the next use. */
  at(real: string): string {
    if (this.folder?.real === dirname(real)) this.folder.verify();
    else {
      this.close();
      this.folder = PinnedFolder.open(dirname(real));
    }
    return this.folder.at(basename(real) || ".");
  }

  stats(real: string): Stats {
    return lstatSync(this.at(real));
  }

  close(): void {
    this.folder?.close();
    this.folder = undefined;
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
