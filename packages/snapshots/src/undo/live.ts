import { lstatSync } from "node:fs";
import { systemCode } from "@tool-host/protocol";
import { type RawFolder, versionOf } from "@tool-host/system";
import { namesIn, replacedRoot } from "../disk/folders.ts";
import { nameOf, parentOf } from "../disk/names.ts";
import { FolderStack, openByForce, READ } from "../disk/permissions.ts";
import type { SnapshotDirectory } from "../store/catalog.ts";
import { NO_STATS } from "../store/tree.ts";
import type { VersionRef } from "./contents.ts";

const ABSENT = ["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG"];

const UNREADABLE: VersionRef = { ...NO_STATS, kind: "unreadable", mtime: -1 };

/** What is at `name` in `folder` now. */
export function lookIn(folder: RawFolder, name: string): VersionRef | undefined {
  const stats = folder.look(name);
  if (!stats) return undefined;
  const version: VersionRef = versionOf(folder.at(name), stats);
  if (stats.isFile()) version.open = () => openByForce(folder, name, stats);
  return version;
}

/** Looks at the disk as it is now. It follows no link, so what lies behind one is not there. */
export class LiveDisk {
  private readonly folders: FolderStack;
  /** The outermost folders that were found missing. Looking for one again would also mean leaving the open ones. */
  private readonly missing = new Set<string>();

  constructor(private readonly directory: SnapshotDirectory) {
    this.folders = new FolderStack(directory, READ);
  }

  async look(path: string): Promise<VersionRef | undefined> {
    if (parentOf(path) !== path)
      return this.inFolder(parentOf(path), (folder) => lookIn(folder, nameOf(path)), UNREADABLE);
    await this.folders.leave();
    const stats = lstatSync(path || this.directory.root, { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) throw replacedRoot(this.directory.root);
    return stats && { ...versionOf("", stats), attributes: undefined };
  }

  /** As the disk spells them. */
  async names(path: string): Promise<string[]> {
    return (await this.inFolder(path, (folder) => namesIn(folder), undefined)) ?? [];
  }

  /** It can be used again, and then looks afresh. */
  close(): Promise<void> {
    this.missing.clear();
    return this.folders.leave();
  }

  private async inFolder<T>(
    path: string,
    work: (folder: RawFolder) => T | Promise<T>,
    barred: T,
  ): Promise<T | undefined> {
    if (this.isMissing(path)) return undefined;
    let folder: RawFolder | undefined;
    try {
      return await work((folder = await this.folders.enter(path)));
    } catch (error) {
      const code = systemCode(error);
      if (code === "EACCES" || code === "EPERM") return barred;
      if (code === undefined || !ABSENT.includes(code)) throw error;
      if (!folder) this.missing.add(this.folders.nextTowards(path));
      return undefined;
    }
  }

  private isMissing(path: string): boolean {
    if (this.missing.size === 0) return false;
    return this.missing.has(path) || (parentOf(path) !== path && this.isMissing(parentOf(path)));
  }
}
