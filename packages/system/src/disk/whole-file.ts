import * as fs from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { CallContext, LeaseContext, Version } from "@tool-host/core";
import { throwIfAborted, ToolHostError } from "@tool-host/protocol";
import { versionOf } from "../undo/version.ts";
import { DiskSteps } from "./disk-steps.ts";
import { readAttributes, writeAttributes } from "./extended-attributes.ts";
import { retryWhileInUse } from "./in-use.ts";
import { type PinnedFolder, under } from "./pinned-folder.ts";
import { TemporaryFiles } from "./temporary-files.ts";
import { WriteBehind } from "./write-behind.ts";

const [write, flush] = [promisify(fs.writeFile), promisify(fs.fsync)];
/** A long file that must be flushed is flushed as it grows, so that the disk works while the rest arrives. */
const EARLY_FLUSH_BYTES = 16 * 1024 * 1024;
/** A smaller file is cheap to cache, and likely to be read soon. */
const WRITE_BEHIND_BYTES = 128 * 1024 * 1024;
const CREATE = fs.constants.O_WRONLY | fs.constants.O_CREAT | fs.constants.O_EXCL;

/** What a change to the disk needs of its call. */
export type ChangeContext = Pick<CallContext, "signal" | "recorder">;

export interface WholeFile {
  folder: PinnedFolder;
  name: string;
  shown: string;
  /** If this throws, say on a wrong checksum at its end, nothing is committed. */
  content: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** Of the content. Given this, a very large file is written faster, and may not be left in the system's cache. */
  size?: number;
  /** Of the content, once all of that has been taken. By it undo knows that the file has not changed since. */
  sha256?: () => string;
  /** The real path of the file that this is a copy of, and that will then be removed. */
  movedFrom?: string;
  /** What the caller saw under this name. Anything else there at the last moment gives `FileChanged`. */
  replaces?: fs.Stats;
  /** Default: the mode of the file replaced, else what the umask gives. */
  mode?: number;
  mtime?: Date;
  /** Default: only when a file is replaced, since only then could a power cut lose anything. */
  flush?: boolean;
  /** Where it lies until it is whole, on the same disk. Default: `folder`. */
  filledIn?: PinnedFolder;
  /** As in `EntryChange`. */
  isInRun?: boolean;
  /** After a failure, it may move away what has been written, which is at `at`. */
  salvage?: (at: string) => void;
}

/** Enough of a file's stats to tell later that it is still the same. */
export type Seen = Pick<fs.Stats, "dev" | "ino" | "mode" | "size" | "mtimeMs">;

export function isUnchanged(before: Seen | undefined, now: fs.Stats | undefined): boolean {
  if (!before || !now) return before === now;
  return (["dev", "ino", "mode", "size", "mtimeMs"] as const).every((key) => before[key] === now[key]);
}

/** A rename would replace a read-only file without complaint. */
export function requireWritable(folder: PinnedFolder, name: string, stats: fs.Stats, shown: string): void {
  if ((stats.mode & 0o222) === 0) {
    throw new ToolHostError(
      "FileIoError",
      `${shown} is read-only and was left as it is. If it is meant to change, make it writable first.`,
    );
  }
  fs.accessSync(folder.at(name), fs.constants.W_OK);
}

/** The nearest folder above `real` that exists. */
export function folderAbove(real: string): string {
  const folder = dirname(real);
  return folder === real || fs.existsSync(folder) ? folder : folderAbove(folder);
}

/** Throws what the system would say to making, replacing or removing the entry at `real`. */
export function requireWritableFolder(real: string): void {
  fs.accessSync(folderAbove(real), fs.constants.W_OK);
}

function keepOwner(fd: number, { uid, gid }: fs.Stats, shown: string): void {
  const made = fs.fstatSync(fd);
  try {
    if (made.uid !== uid || made.gid !== gid) fs.fchownSync(fd, uid, gid);
  } catch {
    throw new ToolHostError(
      "FileIoError",
      `${shown} was left as it is: replacing it would change its owner or group. Change it with a command.`,
    );
  }
}

async function writeContent(
  fd: number,
  { content, size = 0 }: WholeFile,
  mustFlush: boolean,
  signal: AbortSignal,
): Promise<void> {
  const steps = new DiskSteps();
  const behind = size >= WRITE_BEHIND_BYTES ? new WriteBehind(fd) : undefined;
  let unflushed = 0;
  // One that fails stays here, since the system tells of a lost write only once.
  let flushing: Promise<unknown> | undefined;
  try {
    for await (const chunk of content) {
      throwIfAborted(signal);
      await (behind?.add(chunk) ??
        steps.take(
          chunk.length,
          () => fs.writeFileSync(fd, chunk),
          () => write(fd, chunk),
        ));
      unflushed += chunk.length;
      if (!mustFlush || flushing || unflushed < EARLY_FLUSH_BYTES) continue;
      unflushed = 0;
      flushing = flush(fd).then(() => (flushing = undefined));
      flushing.catch(() => undefined);
    }
    await behind?.finish();
  } finally {
    await Promise.resolve(behind?.close()).finally(() => flushing);
  }
}

async function fill(fd: number, at: string, file: WholeFile, signal: AbortSignal): Promise<Version> {
  const { replaces, movedFrom, mtime, mode = replaces?.mode } = file;
  const mustFlush = file.flush ?? replaces !== undefined;
  await writeContent(fd, file, mustFlush, signal);
  // In this order, because a write and a change of owner each clear the set-id bits.
  if (replaces) keepOwner(fd, replaces, file.shown);
  const model = movedFrom ?? (replaces && file.folder.at(file.name));
  if (model !== undefined && !writeAttributes(at, readAttributes(model)))
    throw new ToolHostError(
      "FileIoError",
      `${file.shown} was left as it is: its access control list could not be kept. Change it with a command.`,
    );
  if (mode !== undefined && (fs.fstatSync(fd).mode ^ mode) & 0o7777) fs.fchmodSync(fd, mode & 0o7777);
  if (mtime) fs.futimesSync(fd, new Date(), mtime);
  if (mustFlush) await flush(fd);
  const version = versionOf(at, fs.fstatSync(fd), { isPlain: model === undefined });
  version.sha256 = file.sha256?.();
  return version;
}

const changed = (shown: string) =>
  new ToolHostError(
    "FileChanged",
    `Another program changed ${shown} just now, and its version was kept. Read it and try again.`,
  );

/** Writes beside the destination and renames, so that a kill at any moment leaves it whole or untouched. */
export async function writeWhole(
  lease: LeaseContext,
  file: WholeFile,
  { signal, recorder }: ChangeContext,
): Promise<void> {
  const { folder, name, shown, replaces, filledIn = folder } = file;
  if (replaces) requireWritable(folder, name, replaces, shown);
  const temporary = lease.use(TemporaryFiles).nameIn(folder);
  // A new file is born with its mode. One that replaces another stays private until it has that one's owner.
  const fd = filledIn.openEntry(temporary, CREATE, replaces ? 0o600 : (file.mode ?? 0o666) & 0o777);
  try {
    let after: Version;
    try {
      if (recorder.beforeFill) {
        await recorder.beforeFill(under(folder.real, name), under(filledIn.real, temporary));
        folder.verify();
        if (!isUnchanged(fs.fstatSync(fd), filledIn.look(temporary))) throw changed(shown);
      }
      after = await fill(fd, filledIn.at(temporary), file, signal);
    } finally {
      fs.closeSync(fd);
    }
    const rename = () => {
      if (!isUnchanged(replaces, folder.look(name))) throw changed(shown);
      folder.verify();
      fs.renameSync(filledIn.at(temporary), folder.at(name));
    };
    const { real, at } = folder.pinnedPath(name);
    await recorder.change(
      { real, at, after, isNew: !replaces, isInRun: file.isInRun, from: file.movedFrom },
      () => retryWhileInUse(shown, signal, rename),
    );
  } catch (error) {
    file.salvage?.(filledIn.at(temporary));
    fs.rmSync(filledIn.at(temporary), { force: true });
    throw error;
  }
}

export interface WholeLink extends Pick<WholeFile, "folder" | "name" | "shown" | "movedFrom"> {
  target: string | Buffer;
  replaces?: Seen;
}

/** As `writeWhole`, for a symbolic link. */
export async function writeLink(
  lease: LeaseContext,
  { folder, name, shown, target, replaces, movedFrom: from }: WholeLink,
  { signal, recorder }: ChangeContext,
): Promise<void> {
  const at = folder.at(lease.use(TemporaryFiles).nameIn(folder));
  fs.symlinkSync(target, at);
  const rename = () => {
    if (!isUnchanged(replaces, folder.look(name))) throw changed(shown);
    folder.verify();
    fs.renameSync(at, folder.at(name));
  };
  try {
    const change = { ...folder.pinnedPath(name), after: versionOf(at, fs.lstatSync(at)), from };
    await recorder.change(change, () => retryWhileInUse(shown, signal, rename));
  } finally {
    fs.rmSync(at, { force: true });
  }
}
