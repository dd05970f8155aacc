import { constants, lstatSync, type Stats } from "node:fs";
import { sep } from "node:path";
import { isWithin, look, mayAccess, shownPath } from "@tool-host/core";
import { hasCode } from "@tool-host/protocol";
import { withCursor } from "../disk/cursor.ts";
import { pacer } from "../disk/pace.ts";
import type { Journal } from "./journal.ts";
import { ANY_MODE, bytesOf, type Version, versionOf } from "./version.ts";

/** A move destroys nothing, so one call copies only this much. A larger file is found again by its inode. */
const MOVED_COPY_BYTES = 16 * 1024 * 1024;

export const LOST_FOR_GOOD =
  "No copy could be kept of some of what this replaced or deleted, so that cannot be undone.";

/** An entry, by its real path and by a path through its pinned folder. */
export interface Spot {
  real: string;
  at: string;
}

export interface Change extends Spot {
  /** What is going to take its place. Without it, the entry is going to be removed. */
  after?: Version;
  /** `act` fails if anything is there, so there is nothing to keep. */
  isNew?: boolean;
  /** The real path that `after` is moved from. */
  from?: string;
}

export interface Moving {
  source: string;
  /** The real paths of the source and then of all that is in it. */
  inside: Iterable<string>;
  destination: Spot;
  replaces: boolean;
}

export interface Recording {
  root: string;
  signal: AbortSignal;
  /** Gives none if the owner has switched undo off. */
  journal: () => Journal | undefined;
  /** Resolves once the call may destroy what cannot be brought back. */
  permitLoss: () => Promise<void>;
}

/** Every change of one call goes through here. It keeps what the change destroys, or asks first. */
export class Recorder {
  /** Whether something was destroyed of which no copy is kept. */
  hasLost = false;

  private losing: Promise<void> | undefined;
  private copyRoom = MOVED_COPY_BYTES;

  constructor(private readonly call: Recording) {}

  /** For what takes back its own half-done work, and so destroys nothing. */
  static readonly NONE = new Recorder({
    root: "",
    signal: new AbortController().signal,
    journal: () => undefined,
    permitLoss: () => Promise.resolve(),
  });

  /** Asks now, and not half way, if any of the entries at these real paths cannot be kept. */
  async foresee(reals: Iterable<string>): Promise<void> {
    const [journal, pace] = [this.call.journal(), pacer(this.call.signal)];
    if (!journal) return;
    let [bytes, isKeepable] = [0, true];
    for (const real of reals) {
      const stats = look(real);
      if (!stats || stats.isDirectory() || stats.isSymbolicLink()) continue;
      const room = stats.isFile() ? journal.roomFor(stats) : Infinity;
      isKeepable &&= room === 0 || mayAccess(real, constants.R_OK);
      bytes += room;
      await pace();
    }
    if (!isKeepable || !journal.hasRoom(bytes)) await this.permitLoss();
  }

  /** Runs `act`, which replaces, makes or removes one entry. The record comes first, so that a kill loses nothing. */
  async change({ real, at, after, isNew, from }: Change, act: () => Promise<void>): Promise<void> {
    const journal = this.call.journal();
    if (!journal) return act();
    const { before, isLost } = isNew ? NOTHING : await this.keep(journal, at);
    await this.recorded(journal, [{ real, before, after, from }], act);
    this.hasLost ||= isLost;
  }

  /** Runs `act`, which is a rename. */
  async move({ source, destination, inside, replaces }: Moving, act: () => Promise<void>): Promise<void> {
    const [journal, pace] = [this.call.journal(), pacer(this.call.signal)];
    if (!journal) return act();
    const changes: Recorded[] = [];
    await withCursor(async (cursor) => {
      for (const real of inside) {
        const at = cursor.at(real);
        const stats = lstatSync(at);
        const version = versionOf(at, stats);
        const kept = await this.copyIfSmall(journal, at, stats);
        const moved = destination.real + real.slice(source.length);
        changes.push(
          { real, before: { ...version, kept } },
          { real: moved, after: { ...version, kept }, from: real },
        );
        await pace();
      }
    });
    const { before, isLost } = replaces ? await this.keep(journal, destination.at) : NOTHING;
    if (changes[1]) changes[1].before = before;
    await this.recorded(journal, changes, act);
    this.hasLost ||= isLost;
  }

  /** Told of each folder that the call has made. */
  readonly madeFolder = ({ real, at }: Spot): void => {
    const journal = this.call.journal();
    if (journal) this.tryAdd(journal, { real, after: { ...versionOf(at, lstatSync(at)), mode: ANY_MODE } });
  };

  private async keep(journal: Journal, at: string): Promise<{ before?: Version; isLost: boolean }> {
    const stats = lstatSync(at, { throwIfNoEntry: false });
    if (!stats) return NOTHING;
    const before = versionOf(at, stats);
    try {
      if (before.kind === "file") before.kept = await journal.keep(at, stats);
    } catch (error) {
      if (hasCode(error, "FileChanged")) throw error;
    }
    const isLost = before.kind === "special" || (before.kind === "file" && before.kept === undefined);
    if (isLost) await this.permitLoss();
    return { before, isLost };
  }

  private async copyIfSmall(journal: Journal, at: string, stats: Stats): Promise<string | undefined> {
    const blocks = Math.max(stats.size, stats.blksize);
    if (!stats.isFile() || blocks > this.copyRoom) return undefined;
    this.copyRoom -= blocks;
    return journal.keep(at, stats, { isLiving: true }).catch(() => undefined);
  }

  private async recorded(journal: Journal, changes: Recorded[], act: () => Promise<void>): Promise<void> {
    const added = changes.filter((change) => this.tryAdd(journal, change));
    try {
      if (added.length < changes.length) {
        await this.permitLoss();
        this.hasLost = true;
      }
      await act();
    } catch (error) {
      for (const { real } of added) this.tryAdd(journal, { real, isVoid: true });
      for (const { before } of changes) journal.drop(before?.kept);
      throw error;
    }
  }

  private tryAdd(journal: Journal, { real, from, before, after, isVoid }: Recorded): boolean {
    try {
      const origin = from === undefined ? undefined : this.pathOf(from);
      journal.add({ path: this.pathOf(real), time: Date.now(), before, after, from: origin, isVoid });
      return true;
    } catch {
      return false;
    }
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

interface Recorded {
  real: string;
  before?: Version;
  after?: Version;
  from?: string;
  isVoid?: true;
}

const NOTHING = { before: undefined, isLost: false };
