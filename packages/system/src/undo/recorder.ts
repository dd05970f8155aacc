import { hash } from "node:crypto";
import { constants, existsSync, lstatSync, type Stats, statSync } from "node:fs";
import { sep } from "node:path";
import {
  type EntryChange,
  isWithin,
  look,
  mayAccess,
  type PinnedPath,
  privateTmpAround,
  type Recorder,
  type Recording,
  shownPath,
  type TreeMove,
  type Version,
} from "@tool-host/core";
import { hasCode, orUndefined } from "@tool-host/protocol";
import { bytesOf, withCursor } from "../disk/pinned-folder.ts";
import { pacer } from "../disk/walk.ts";
import { folderAbove } from "../disk/whole-file.ts";
import { hasRoomIn, type Journal, type JournalLine, roomToKeep } from "./journal.ts";
import { ANY_MODE, fileIdentity, plainVersion, versionOf } from "./version.ts";

/** A move destroys nothing, so one call copies only this much. A larger file is found again by its inode. */
const MOVED_COPY_BYTES = 16 * 1024 * 1024;

/** So much is kept of the versions in one run, each counting as a block at least. A log would otherwise fill the disk. */
const KEPT_RUN_BYTES = 16 * 1024 * 1024;
const BLOCK_BYTES = 4096;

const UNCANCELLED = new AbortController().signal;

/** Whether a journal in `folder`, which need not exist yet, could keep all the entries at these real paths. */
export async function canKeep(
  folder: string,
  reals: Iterable<string>,
  signal: AbortSignal,
): Promise<boolean> {
  const [disk, pace] = [existsSync(folder) ? folder : folderAbove(folder), pacer(signal)];
  const { dev } = statSync(disk);
  let bytes = 0;
  for (const real of reals) {
    const stats = look(real);
    if (!stats || stats.isDirectory() || stats.isSymbolicLink() || privateTmpAround(real)) continue;
    const room = stats.isFile() ? roomToKeep(stats, dev) : Infinity;
    if (room > 0 && !mayAccess(real, constants.R_OK)) return false;
    bytes += room;
    await pace();
  }
  return hasRoomIn(disk, bytes);
}

/** A folder that a tool has just made. */
export const newFolderAt = (at: string): Version => ({ ...versionOf(at, lstatSync(at)), mode: ANY_MODE });

/** Records a call's changes in a visit's journal. Nothing in a sandbox's temporary folder is the owner's, or is kept. */
export class JournalRecorder implements Recorder {
  hasLost = false;

  private losing: Promise<void> | undefined;
  private copyRoom = MOVED_COPY_BYTES;

  /** `journal` gives none if the owner has switched undo off. */
  constructor(
    private readonly call: Recording,
    private readonly journal: () => Journal | undefined,
  ) {}

  async foresee(reals: Iterable<string>): Promise<void> {
    const journal = this.journal();
    if (journal && !(await canKeep(journal.folder, reals, this.call.signal))) await this.permitLoss();
  }

  async change(
    { real, at, after, isNew, isInRun, from }: EntryChange,
    act: () => Promise<void>,
  ): Promise<void> {
    const journal = this.journal();
    if (!journal || privateTmpAround(real)) return act();
    const run = isInRun ? runAt(journal, real, at) : undefined;
    const interim = run && run.bytes > KEPT_RUN_BYTES ? run.last : undefined;
    const before = interim ?? (isNew ? undefined : await this.keep(journal, at));
    const origin = from !== undefined && privateTmpAround(from) ? undefined : from;
    await this.recorded(journal, [{ real, before, after, from: origin }], act);
    if (isInRun && after?.kind === "file")
      journal.runs.set(real, { last: after, bytes: (run?.bytes ?? 0) + Math.max(after.size, BLOCK_BYTES) });
    this.hasLost ||= !interim && isLost(before);
  }

  readonly addAll: NonNullable<Recorder["addAll"]> = async (entries, act) => {
    const journal = this.journal();
    if (!journal) return act(() => undefined);
    const changes = entries.filter(({ real }) => !privateTmpAround(real));
    if (!(await this.addOrLose(journal, changes))) return act(() => undefined);
    let made = 0;
    try {
      await act(() => made++);
    } catch (error) {
      for (const { real } of entries.slice(made))
        if (!privateTmpAround(real)) this.tryAdd(journal, { real, isVoid: true });
      throw error;
    }
  };

  async move({ source, destination, inside, replaces }: TreeMove, act: () => Promise<void>): Promise<void> {
    const [journal, pace] = [this.journal(), pacer(this.call.signal)];
    if (!journal || privateTmpAround(source)) return act();
    const changes: Recorded[] = [];
    await withCursor(async (cursor) => {
      for (const real of inside) {
        const at = cursor.at(real);
        const stats = lstatSync(at);
        const version = versionOf(at, stats);
        await this.copyIfSmall(journal, at, stats, version);
        const moved = destination.real + real.slice(source.length);
        changes.push({ real, before: version }, { real: moved, after: version, from: real });
        await pace();
      }
    });
    const before = replaces ? await this.keep(journal, destination.at) : undefined;
    if (changes[1]) changes[1].before = before;
    await this.recorded(journal, changes, act);
    this.hasLost ||= isLost(before);
  }

  readonly madeFolder = ({ real, at }: PinnedPath): void => {
    const journal = this.journal();
    if (journal && !privateTmpAround(real)) this.tryAdd(journal, { real, after: newFolderAt(at) });
  };

  private async keep(journal: Journal, at: string): Promise<Version | undefined> {
    const stats = lstatSync(at, { throwIfNoEntry: false });
    if (!stats) return undefined;
    const before = versionOf(at, stats);
    try {
      if (before.kind === "file") before.kept = await journal.keep(at, stats);
    } catch (error) {
      if (hasCode(error, "FileChanged")) throw error;
    }
    if (isLost(before)) await this.permitLoss();
    return before;
  }

  private async copyIfSmall(journal: Journal, at: string, stats: Stats, version: Version): Promise<void> {
    const blocks = Math.max(stats.size, stats.blksize);
    if (!stats.isFile() || blocks > this.copyRoom) return;
    this.copyRoom -= blocks;
    // It spares undo reading the copy, to learn whether the file has changed since.
    const onRead = (bytes: Buffer) => (version.sha256 = hash("sha256", bytes));
    version.kept = await journal.keep(at, stats, { isLiving: true, onRead }).catch(() => undefined);
  }

  private async recorded(journal: Journal, changes: Recorded[], act: () => Promise<void>): Promise<void> {
    let isAdded = false;
    try {
      isAdded = await this.addOrLose(journal, changes);
      await act();
    } catch (error) {
      for (const { real } of isAdded ? changes : []) this.tryAdd(journal, { real, isVoid: true });
      for (const { before } of changes) journal.drop(before?.kept);
      throw error;
    }
  }

  /**
   * Records all with one write. False if that failed, and the call may go on without. Nothing must be voided then: for a
   * line that was not written, that would cancel an earlier one.
   */
  private async addOrLose(journal: Journal, changes: readonly Recorded[]): Promise<boolean> {
    // What has been received is still put in place when the call is cancelled.
    const [pace, time] = [pacer(UNCANCELLED), Date.now()];
    let lines = "";
    for (const [index, change] of changes.entries()) {
      lines += journal.encode(this.lineOf(change, time));
      if (index % 256 === 255) await pace();
    }
    try {
      journal.append(lines);
      return true;
    } catch {
      await this.permitLoss();
      this.hasLost = true;
      return false;
    }
  }

  private tryAdd(journal: Journal, change: Recorded): void {
    orUndefined(() => journal.add(this.lineOf(change, Date.now())));
  }

  private lineOf({ real, from, before, after, isVoid }: Recorded, time: number): JournalLine {
    const origin = from === undefined ? undefined : this.pathOf(from);
    return { path: this.pathOf(real), time, before, after, from: origin, isVoid };
  }

  private pathOf(real: string): string {
    const { root } = this.call;
    return bytesOf(isWithin(root, real) ? shownPath(root, real) : real.replaceAll(sep, "/"));
  }

  /** One question covers the call. */
  private permitLoss(): Promise<void> {
    return (this.losing ??= this.call.permitLoss());
  }
}

/** The run of changes that put the file at `at` there, unless something else has changed it since. */
function runAt({ runs }: Journal, real: string, at: string) {
  const [run, stats] = [runs.get(real), look(at)];
  return run && stats && fileIdentity(plainVersion("file", stats)) === fileIdentity(run.last)
    ? run
    : undefined;
}

interface Recorded {
  real: string;
  before?: Version;
  after?: Version;
  from?: string;
  isVoid?: true;
}

const isLost = (before: Version | undefined) =>
  before?.kind === "special" || (before?.kind === "file" && before.kept === undefined);
