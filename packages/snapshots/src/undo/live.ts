import { lstatSync } from "node:fs";
import { systemCode } from "@tool-host/protocol";
import { versionOf } from "@tool-host/system";
import { Cursor } from "../disk/cursor.ts";
import { openByForce, READ } from "../disk/loosen.ts";
import { nameOf, parentOf } from "../disk/names.ts";
import { type Pin, replacedRoot } from "../disk/pin.ts";
import type { SnapshotDirectory } from "../store/catalog.ts";
import type { Held } from "./contents.ts";

const ABSENT = ["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"];

const UNREADABLE: Held = {
  kind: "unreadable",
  mode: 0,
  uid: 0,
  gid: 0,
  size: 0,
  mtime: -1,
  inode: 0,
  born: 0,
};

/** What is at `name` in `folder` now. */
export function lookIn(folder: Pin, name: string): Held | undefined {
  const stats = folder.look(name);
  if (!stats) return undefined;
  const version: Held = versionOf(folder.at(name), stats);
  if (stats.isFile()) version.open = () => openByForce(folder, name, stats);
  return version;
}

/** Looks at the disk as it is now. It follows no link, so what lies behind one is not there. */
export class Live {
  private readonly cursor: Cursor;

  constructor(private readonly directory: SnapshotDirectory) {
    this.cursor = new Cursor(directory, READ);
  }

  async look(path: string): Promise<Held | undefined> {
    if (parentOf(path) !== path)
      return this.inFolder(parentOf(path), (folder) => lookIn(folder, nameOf(path)), UNREADABLE);
    await this.cursor.leave();
    const stats = lstatSync(path || this.directory.root, { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) throw replacedRoot(this.directory.root);
    return stats && { ...versionOf("", stats), attributes: undefined };
  }

  /** As the disk spells them. */
  async names(path: string): Promise<string[]> {
    return (await this.inFolder(path, (folder) => folder.names(folder.stats()), undefined)) ?? [];
  }

  close(): Promise<void> {
    return this.cursor.leave();
  }

  private async inFolder<T>(
    path: string,
    work: (folder: Pin) => T | Promise<T>,
    barred: T,
  ): Promise<T | undefined> {
    try {
      return await work(await this.cursor.enter(path));
    } catch (error) {
      const code = systemCode(error);
      if (code === "EACCES" || code === "EPERM") return barred;
      if (code !== undefined && ABSENT.includes(code)) return undefined;
      throw error;
    }
  }
}
