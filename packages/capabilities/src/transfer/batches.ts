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
  withCursor,
  type FileStats,
  plainVersion,
} from "@tool-host/system";
import { type Imposed, PERMISSIONS } from "./attributes.ts";
import type { WantedFile } from "./compare.ts";
import { destinationChanged } from "./errors.ts";
import type { FileWriter, HiddenFile } from "./file-writer.ts";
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
  add(file: SmallFile): void | Promise<void>;
  /** Puts its files in place, as far as that goes, and leaves nothing temporary. */
  commit(): Promise<void>;
}

export interface Destination {
  lease: LeaseContext;
  tree: Tree;
  folders: NewFolders;
  recorder: Recorder;
  addAll: NonNullable<Recorder["addAll"]>;
  writer: FileWriter;
  imposedIn: (folder: PinnedFolder) => Imposed;
  /** Told of each file once it is in place. */
  onStored(job: WantedFile, sha256: string): void;
}

/** This many renames, or this many flushes at once, keep other calls waiting for some milliseconds. */
const [RENAMES, FLUSHES] = [64, 16];
const MAX_OPEN_FOLDERS = 32;

/** Verified files are put in place also when the call has been cancelled. */
const UNCANCELLED = new AbortController().signal;

interface Written extends NewEntry {
  job: WantedFile;
  sha256: string;
  /** Where it lies for now. */
  folder: HiddenFile["folder"];
  name: string;
}

/** A batch of new files, which are written as they come. */
abstract class WrittenBatch implements Batch {
  /** Of the first file that could not be written. */
  protected failure: Error | undefined;

  constructor(protected readonly to: Destination) {}

  takes(job: WantedFile): boolean {
    return !this.failure && !job.replaces && this.holds(job.entry[0]);
  }

  async commit(): Promise<void> {
    await this.to.writer.flush();
    await this.place().catch((error: unknown) => (this.failure ??= error as Error));
    if (this.failure) throw this.failure;
  }

  abstract add(file: SmallFile): void | Promise<void>;
  protected abstract holds(path: string): boolean;
  protected abstract place(): Promise<void>;

  /** Has the file written to `name` in `folder`, on the disk of `near`. Once it is whole it joins `written`. */
  protected write(
    { job, bytes, sha256 }: SmallFile,
    folder: Written["folder"],
    name: string,
    near: PinnedFolder,
    written: Written[],
  ): void {
    const { tree, writer, imposedIn } = this.to;
    const [path, , mode, mtime] = job.entry;
    const settle = (outcome: FileStats | Error) => {
      if (outcome instanceof Error) {
        const isTaken = systemCode(outcome) === "EEXIST";
        this.failure ??= isTaken ? destinationChanged(tree.shown(path)) : tree.errorAt(path, outcome);
        return;
      }
      const after = plainVersion("file", outcome);
      after.sha256 = sha256;
      written.push({ real: tree.locate(path).real, after, job, sha256, folder, name });
    };
    writer.add({
      folder,
      name,
      bytes,
      mode: mode & PERMISSIONS,
      mtime: new Date(mtime),
      settle,
      ...imposedIn(near),
    });
  }
}

/** Renames files to their places, where nothing may be. */
function renameEach(to: Destination, files: readonly Written[]): Promise<void> {
  const { tree } = to;
  return to.addAll(files, (made) =>
    withCursor(async (cursor) => {
      for (const { job, sha256, folder: from, name: hidden } of files) {
        const [path] = job.entry;
        const shown = tree.shown(path);
        try {
          await retryWhileInUse(shown, UNCANCELLED, () => {
            const source = (typeof from === "string" ? cursor.folder(from) : from).at(hidden);
            const { folder, name } = tree.reach(path);
            if (folder.look(name)) throw destinationChanged(shown);
            folder.verify();
            renameSync(source, folder.at(name));
          });
        } catch (error) {
          throw tree.errorAt(path, error);
        }
        made();
        to.onStored(job, sha256);
      }
    }),
  );
}

/** New files in folders that are there. Each has a temporary name, and is renamed while later ones are written. */
export class NewFiles extends WrittenBatch {
  /** By path. They stay open, so that what is left in one can be removed even if it has been moved. */
  private readonly folders = new Map<string, { pin: PinnedFolder; names: Set<string> }>();
  private readonly written: Written[] = [];

  add(file: SmallFile): void | Promise<void> {
    const { tree, lease, recorder } = this.to;
    const [path] = file.job.entry;
    const folder = this.folders.get(parentOf(path)) ?? {
      pin: PinnedFolder.open(dirname(tree.locate(path).real), { create: recorder.madeFolder }),
      names: new Set<string>(),
    };
    this.folders.set(parentOf(path), folder);
    const name = lease.use(TemporaryFiles).nameIn(folder.pin);
    folder.names.add(name);
    this.write(file, folder.pin, name, folder.pin, this.written);
    if (this.written.length >= RENAMES) return this.renameWritten();
  }

  protected holds(path: string): boolean {
    if (this.folders.has(parentOf(path))) return true;
    return this.folders.size < MAX_OPEN_FOLDERS && this.to.folders.missingAbove(path).length === 0;
  }

  protected async place(): Promise<void> {
    try {
      await this.renameWritten();
    } finally {
      for (const { pin, names } of this.folders.values()) {
        for (const name of names) orUndefined(() => removeTemporary(pin, name));
        pin.close();
      }
    }
  }

  private async renameWritten(): Promise<void> {
    const files = this.written.splice(0);
    await renameEach(this.to, files);
    for (const { job, name } of files) this.folders.get(parentOf(job.entry[0]))?.names.delete(name);
  }
}

/**
 * A folder that is not there yet. It is filled under a temporary name and renamed once, which takes half the time of
 * renaming each file. It lies where it is going to be, so all in it inherits the same group and ACL.
 */
export class StagedFolder extends WrittenBatch {
  private readonly parent: PinnedFolder;
  private readonly temporary: string;
  private readonly real: string;
  private readonly cursor = new Cursor();
  /** By path, each after its parent. */
  private readonly folders = new Map<string, NewEntry & { entry: Entry; hidden: string; files: Written[] }>();

  constructor(
    to: Destination,
    private readonly top: string,
  ) {
    super(to);
    this.real = to.tree.locate(top).real;
    this.parent = PinnedFolder.open(dirname(this.real), { create: to.recorder.madeFolder });
    try {
      this.temporary = to.lease.use(TemporaryFiles).nameIn(this.parent);
    } catch (error) {
      this.parent.close();
      throw error;
    }
  }

  protected holds(path: string): boolean {
    return this.top === "" || (path.startsWith(this.top) && path[this.top.length] === "/");
  }

  add(file: SmallFile): void {
    const [path] = file.job.entry;
    const { hidden, files } = this.folders.get(parentOf(path)) ?? this.makeAbove(path);
    const name = path.slice(path.lastIndexOf("/") + 1);
    this.write(file, hidden, name, this.parent, files);
  }

  protected async place(): Promise<void> {
    try {
      this.cursor.close();
      // After a failure it may hold part of a file.
      if (this.failure || this.folders.size === 0 || !(await this.rename())) await this.merge();
    } finally {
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
    if (parent.look(name)) return false;
    let isTried = false as boolean;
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
    for (const { entry, files } of this.folders.values()) {
      this.to.folders.make(entry);
      for (let at = 0; at < files.length; at += RENAMES) {
        await renameEach(this.to, files.slice(at, at + RENAMES));
        await pace();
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
