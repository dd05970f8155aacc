// How small files come into place many at a time. Until then each lies under a temporary name, or in a folder with one.
import { renameSync } from "node:fs";
import { dirname } from "node:path";
import type { LeaseContext, NewEntry, Recorder } from "@tool-host/core";
import { orUndefined, systemCode } from "@tool-host/protocol";
import {
  Cursor,
  entryName,
  newFolderAt,
  pacer,
  PinnedFolder,
  removeTemporary,
  retryWhileInUse,
  TemporaryFiles,
  under,
  versionOf,
  writeHidden,
} from "@tool-host/system";
import { type Imposed, PERMISSIONS } from "./attributes.ts";
import type { WantedFile } from "./compare.ts";
import { destinationChanged } from "./errors.ts";
import { parentOf } from "./names.ts";
import { makeFolder, type NewFolders } from "./new-folders.ts";
import type { Tree } from "./tree.ts";
import type { Entry } from "./wire.ts";

/** A file whose bytes have been found to match the sender's SHA-256. */
export interface SmallFile {
  job: WantedFile;
  /** Valid only until the next file is read off the link. */
  bytes: Buffer;
  sha256: string;
}

export interface Batch {
  takes(job: WantedFile): boolean;
  add(file: SmallFile): void;
  /** Puts its files in place, as far as that goes, and leaves nothing temporary. */
  commit(): Promise<void>;
}

export interface Destination {
  lease: LeaseContext;
  tree: Tree;
  folders: NewFolders;
  recorder: Recorder;
  addAll: NonNullable<Recorder["addAll"]>;
  imposedIn(folder: PinnedFolder): Imposed;
  /** Told of each file once it is in place. */
  onStored(job: WantedFile, sha256: string): void;
}

/** This many renames, or this many flushes at once, keep other calls waiting for some milliseconds. */
const [RENAMES, FLUSHES] = [256, 16];

/** Verified files are put in place also when the call has been cancelled. */
const UNCANCELLED = new AbortController().signal;

interface Written extends NewEntry {
  job: WantedFile;
  sha256: string;
  /** In the folder where it lies for now. */
  name: string;
}

function write(to: Destination, folder: PinnedFolder, name: string, real: string, file: SmallFile): Written {
  const { job, bytes, sha256 } = file;
  const [path, , mode, mtime] = job.entry;
  try {
    const wanted = { mode: mode & PERMISSIONS, mtime: new Date(mtime), ...to.imposedIn(folder) };
    const after = versionOf(name, writeHidden(folder, name, bytes, wanted), { isPlain: true });
    after.sha256 = sha256;
    return { real, after, job, sha256, name };
  } catch (error) {
    throw systemCode(error) === "EEXIST" ? destinationChanged(to.tree.shown(path)) : error;
  }
}

/** Renames files from one folder to their places, where nothing may be. */
function renameEach(to: Destination, from: PinnedFolder, files: readonly Written[]): Promise<void> {
  const { tree } = to;
  return to.addAll(files, async (made) => {
    for (const { job, sha256, name: hidden } of files) {
      const [path] = job.entry;
      const shown = tree.shown(path);
      try {
        await retryWhileInUse(shown, UNCANCELLED, () => {
          const { folder, name } = tree.reach(path);
          if (folder.look(name)) throw destinationChanged(shown);
          folder.verify();
          renameSync(from.at(hidden), folder.at(name));
        });
      } catch (error) {
        throw tree.errorAt(path, error);
      }
      made();
      to.onStored(job, sha256);
    }
  });
}

/** New files in one folder that is there. Each has a temporary name, and is renamed by itself. */
export class NewFiles implements Batch {
  private readonly files: Written[] = [];
  private readonly folder: PinnedFolder;

  constructor(
    private readonly to: Destination,
    private readonly first: string,
  ) {
    this.folder = PinnedFolder.open(dirname(to.tree.locate(first).real), { create: to.recorder.madeFolder });
  }

  takes({ entry: [path], replaces }: WantedFile): boolean {
    return !replaces && this.files.length < RENAMES && parentOf(path) === parentOf(this.first);
  }

  add(file: SmallFile): void {
    const { to, folder } = this;
    const name = to.lease.use(TemporaryFiles).nameIn(folder);
    this.files.push(write(to, folder, name, to.tree.locate(file.job.entry[0]).real, file));
  }

  async commit(): Promise<void> {
    try {
      await renameEach(this.to, this.folder, this.files);
    } catch (error) {
      for (const { name } of this.files) orUndefined(() => removeTemporary(this.folder, name));
      throw error;
    } finally {
      this.folder.close();
    }
  }
}

/**
 * A folder that is not there yet. It is filled under a temporary name and renamed once, which takes half the time of
 * renaming each file. It lies where it is going to be, so all in it inherits the same group and ACL.
 */
export class StagedFolder implements Batch {
  private readonly parent: PinnedFolder;
  private readonly temporary: string;
  private readonly real: string;
  /** As in `Tree`, a run of files shares one proof that their folder has not moved. */
  private readonly cursor = new Cursor(1);
  /** By path, each after its parent. */
  private readonly folders = new Map<string, NewEntry & { entry: Entry; hidden: string; files: Written[] }>();

  constructor(
    private readonly to: Destination,
    private readonly top: string,
  ) {
    this.real = to.tree.locate(top).real;
    this.parent = PinnedFolder.open(dirname(this.real), { create: to.recorder.madeFolder });
    try {
      this.temporary = to.lease.use(TemporaryFiles).nameIn(this.parent);
    } catch (error) {
      this.parent.close();
      throw error;
    }
  }

  takes({ entry: [path] }: WantedFile): boolean {
    return this.top === "" || (path.startsWith(this.top) && path[this.top.length] === "/");
  }

  add(file: SmallFile): void {
    const [path] = file.job.entry;
    const { real, hidden, files } = this.folders.get(parentOf(path)) ?? this.makeAbove(path);
    const name = path.slice(path.lastIndexOf("/") + 1);
    files.push(write(this.to, this.cursor.folder(hidden), name, under(real, name), file));
  }

  async commit(): Promise<void> {
    try {
      this.cursor.close();
      if (this.folders.size > 0 && !(await this.rename())) await this.merge();
    } finally {
      // What stays after all is found by its name, once the lease has ended.
      orUndefined(() => removeTemporary(this.parent, this.temporary));
      this.parent.close();
    }
  }

  private makeAbove(path: string) {
    let last;
    for (const entry of this.to.folders.missingAbove(path)) {
      const [below, , mode] = entry;
      if (this.folders.has(below)) continue;
      const { real } = this.to.tree.locate(below);
      const hidden = under(this.parent.real, this.temporary) + real.slice(this.real.length);
      const [parent, name] = [
        below === this.top ? this.parent : this.cursor.folder(dirname(hidden)),
        entryName(hidden),
      ];
      makeFolder(parent, name, mode, () => undefined);
      this.folders.set(
        below,
        (last = { real, after: newFolderAt(parent.at(name)), entry, hidden, files: [] }),
      );
    }
    if (!last) throw destinationChanged(this.to.tree.shown(path));
    return last;
  }

  /** False if another program has taken the name, or holds a file open where that forbids a rename. */
  private async rename(): Promise<boolean> {
    const { to, parent, temporary } = this;
    const [name, folders] = [entryName(this.real), [...this.folders.values()]];
    const files = folders.flatMap((folder) => folder.files);
    let isTried = false;
    try {
      await to.addAll([...folders, ...files], () => {
        parent.verify();
        if (parent.look(temporary)?.ino !== folders[0]?.after.inode)
          throw destinationChanged(to.tree.shown(this.top));
        isTried = true;
        if (parent.look(name)) throw destinationChanged(to.tree.shown(this.top));
        renameSync(parent.at(temporary), parent.at(name));
        return Promise.resolve();
      });
    } catch (error) {
      if (isTried) return false;
      throw error;
    }
    for (const path of this.folders.keys()) to.folders.arrived(path);
    for (const { job, sha256 } of files) to.onStored(job, sha256);
    return true;
  }

  private async merge(): Promise<void> {
    const pace = pacer(UNCANCELLED);
    for (const { entry, hidden, files } of this.folders.values()) {
      const from = PinnedFolder.open(hidden);
      try {
        this.to.folders.make(entry);
        for (let at = 0; at < files.length; at += RENAMES) {
          await renameEach(this.to, from, files.slice(at, at + RENAMES));
          await pace();
        }
      } finally {
        from.close();
      }
    }
  }
}

/** Files that each need a write of their own, as one that replaces another does. Together they wait for the disk once. */
export class Replacements implements Batch {
  private readonly files: SmallFile[] = [];

  constructor(private readonly store: (file: SmallFile) => Promise<void>) {}

  takes({ replaces }: WantedFile): boolean {
    return replaces !== undefined && this.files.length < FLUSHES;
  }

  add(file: SmallFile): void {
    this.files.push({ ...file, bytes: Buffer.from(file.bytes) });
  }

  async commit(): Promise<void> {
    for (const result of await Promise.allSettled(this.files.map(this.store)))
      if (result.status === "rejected") throw result.reason;
  }
}
