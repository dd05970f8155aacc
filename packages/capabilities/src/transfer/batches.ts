// How small files come into place many at a time. Until then the new ones lie in a staging folder.
import { renameSync } from "node:fs";
import { dirname } from "node:path";
import type { LeaseContext, NewEntry, Recorder } from "@tool-host/core";
import { systemCode } from "@tool-host/protocol";
import {
  Cursor,
  entryName,
  newFolderAt,
  type Pacer,
  pacer,
  type PinnedFolder,
  retryWhileInUse,
  under,
  withCursor,
  type FileStats,
  plainVersion,
} from "@tool-host/system";
import { type Imposed, PERMISSIONS } from "./attributes.ts";
import type { WantedFile } from "./compare.ts";
import { destinationChanged } from "./errors.ts";
import type { FileWriter, HiddenFile } from "./file-writer.ts";
import { nameOf, parentOf } from "./names.ts";
import { makeFolder, type NewFolders } from "./new-folders.ts";
import { Staging } from "./staging.ts";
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
/** Each keeps two folders open. */
const MAX_STAGINGS = 16;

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

  /** A staging folder beside the entry at `path`. */
  protected stagingFor(path: string): Staging {
    const { lease, tree, recorder } = this.to;
    return new Staging(lease, dirname(tree.locate(path).real), { create: recorder.madeFolder });
  }

  /** Has the file written to `folder`, which is or lies in `staging`. Once it is whole it joins `written`. */
  protected write(
    { job, bytes, sha256 }: SmallFile,
    folder: Written["folder"],
    name: string,
    staging: Staging,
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
      ...imposedIn(staging.folder),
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

/** New files in folders that are there. Each is renamed while later ones are written. */
export class NewFiles extends WrittenBatch {
  /** By the path of the folder that each is in. */
  private readonly stagings = new Map<string, Staging>();
  private readonly written: Written[] = [];

  add(file: SmallFile): void | Promise<void> {
    const { index, entry } = file.job;
    const staging = this.stagings.get(parentOf(entry[0])) ?? this.stagingFor(entry[0]);
    this.stagings.set(parentOf(entry[0]), staging);
    this.write(file, staging.folder, String(index), staging, this.written);
    if (this.written.length >= RENAMES) return renameEach(this.to, this.written.splice(0));
  }

  protected holds(path: string): boolean {
    if (this.stagings.has(parentOf(path))) return true;
    return this.stagings.size < MAX_STAGINGS && this.to.folders.missingAbove(path).length === 0;
  }

  protected async place(): Promise<void> {
    try {
      await renameEach(this.to, this.written);
    } finally {
      for (const staging of this.stagings.values()) staging.close();
    }
  }
}

interface StagedFolder extends NewEntry {
  entry: Entry;
  /** Its real path for now. */
  hidden: string;
  files: Written[];
}

/** A new folder, and then those below it, each after its parent. */
type StagedTree = [StagedFolder, ...StagedFolder[]];

/** New folders in one that is there. Each is filled and then renamed once, which takes half the time of renaming each file. */
export class NewTrees extends WrittenBatch {
  private readonly staging: Staging;
  private readonly cursor = new Cursor();
  private readonly folders = new Map<string, StagedFolder>();
  /** By the path of each one's top. */
  private readonly trees = new Map<string, StagedTree>();

  /** `first` is the path of the first. */
  constructor(
    to: Destination,
    private readonly first: string,
  ) {
    super(to);
    this.staging = this.stagingFor(first);
  }

  protected holds(path: string): boolean {
    if (this.folders.has(parentOf(path))) return true;
    const [top] = this.to.folders.missingAbove(path);
    return top !== undefined && parentOf(top[0]) === parentOf(this.first);
  }

  add(file: SmallFile): void {
    const [path] = file.job.entry;
    if (!this.folders.has(parentOf(path))) this.makeAbove(path);
    const folder = this.folders.get(parentOf(path));
    if (!folder) throw destinationChanged(this.to.tree.shown(path));
    this.write(file, folder.hidden, nameOf(path), this.staging, folder.files);
  }

  protected async place(): Promise<void> {
    const pace = pacer(UNCANCELLED);
    try {
      this.cursor.close();
      for (const tree of this.trees.values()) {
        // After a failure it may hold part of a file.
        if (this.failure || !(await this.rename(tree))) await this.merge(tree, pace);
        await pace();
      }
    } finally {
      this.staging.close();
    }
  }

  private makeAbove(path: string): void {
    const [{ to, staging }, missing] = [this, this.to.folders.missingAbove(path)];
    const top = missing[0]?.[0] ?? "";
    for (const entry of missing.filter(([each]) => !this.folders.has(each))) {
      const { real } = to.tree.locate(entry[0]);
      const hidden = under(staging.folder.real, real.slice(under(staging.parent.real, "").length));
      const [parent, name] = [this.cursor.folder(dirname(hidden)), entryName(hidden)];
      makeFolder(parent, name, entry[2]);
      const folder = { real, after: newFolderAt(parent.at(name)), entry, hidden, files: [] };
      this.folders.set(entry[0], folder);
      if (entry[0] === top) this.trees.set(top, [folder]);
      else this.trees.get(top)?.push(folder);
    }
  }

  /** False if another program has taken the name, or holds a file open where that forbids a rename. */
  private async rename(folders: StagedTree): Promise<boolean> {
    const [{ to }, { parent, folder }, [top]] = [this, this.staging, folders];
    const [name, files] = [entryName(top.real), folders.flatMap((each) => each.files)];
    if (parent.look(name)) return false;
    let isTried = false as boolean;
    try {
      await to.addAll([...folders, ...files], () => {
        parent.verify();
        if (folder.look(name)?.ino !== top.after.inode) throw destinationChanged(to.tree.shown(top.entry[0]));
        isTried = true;
        if (parent.look(name)) throw destinationChanged(to.tree.shown(top.entry[0]));
        renameSync(folder.at(name), parent.at(name));
        return Promise.resolve();
      });
    } catch (error) {
      if (isTried) return false;
      throw error;
    }
    for (const { entry } of folders) to.folders.arrived(entry[0]);
    for (const { job, sha256 } of files) to.onStored(job, sha256);
    return true;
  }

  private async merge(folders: StagedTree, pace: Pacer): Promise<void> {
    for (const { entry, files } of folders) {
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
