import type { Version } from "@tool-host/core";
import { hasCode } from "@tool-host/protocol";
import type { Author, Checkpoint, Journal, JournalLine } from "@tool-host/system";
import { childPath } from "../disk/names.ts";
import { CHUNK_BYTES } from "../store/content.ts";
import { type FileFinder, fileFinder } from "../store/find-file.ts";
import type { Objects } from "../store/objects.ts";
import { omissionOf, readTree, topEntry, type TreeEntry } from "../store/tree.ts";
import { type Contents, isFolder, type VersionRef } from "./contents.ts";

/** One path that differs between two snapshots, if only in its time. */
interface Difference {
  path: string;
  before: VersionRef | undefined;
  after: VersionRef | undefined;
  /** When `after` came to be there, in microseconds. Moving a folder changes no time of what is in it. */
  touchedAt: number;
}

/** A file that is too large for a snapshot is a file all the same, whose content may be found elsewhere. */
function versionOfEntry(entry: TreeEntry | undefined): VersionRef | undefined {
  if (!entry) return undefined;
  const { mode, uid, gid, size, mtime, inode, born, attributes } = entry;
  const kind = entry.kind === "large" ? "file" : entry.kind;
  const hash = entry.hash === "" || kind === "folder" ? undefined : entry.hash;
  const sha256 = size <= CHUNK_BYTES ? hash : undefined;
  return { kind, mode, uid, gid, size, mtime, inode, born, attributes, hash, sha256 };
}

function differ(a: TreeEntry | undefined, b: TreeEntry | undefined): boolean {
  if (!a || !b) return a !== b;
  if (a.kind !== b.kind || a.mode !== b.mode) return true;
  if (a.attributes && b.attributes && JSON.stringify(a.attributes) !== JSON.stringify(b.attributes))
    return true;
  return a.kind !== "folder" && (a.hash !== b.hash || a.mtime !== b.mtime || a.size !== b.size);
}

/** The entries of two folders, side by side. */
function* pairsOf(
  objects: Objects,
  ...folders: (TreeEntry | undefined)[]
): Generator<(TreeEntry | undefined)[]> {
  const trees = folders.map((folder) => readTree(objects, folder));
  for (const heads = trees.map((tree) => tree.next().value); heads.some(Boolean);) {
    const [name] = heads.flatMap((head) => head?.name ?? []).sort();
    yield heads.map((head, at) => {
      if (head?.name !== name) return undefined;
      heads[at] = trees[at]?.next().value;
      return head;
    });
  }
}

/** It passes over each folder that is the same in both. A damaged one counts as one that could not be read. */
async function* differences(
  objects: Objects,
  [before, after]: (TreeEntry | undefined)[],
  path = "",
  arrivedAt = 0,
): AsyncGenerator<Difference> {
  const touchedAt = Math.max(arrivedAt, after?.ctime ?? 0);
  if (differ(before, after))
    yield { path, before: versionOfEntry(before), after: versionOfEntry(after), touchedAt };
  const isSeen = [before, after].every((entry) => entry?.kind === "large" || !omissionOf(entry));
  const holdsSame = before?.kind === after?.kind && before?.hash === after?.hash;
  if (!isSeen || holdsSame || !(isFolder(before) || isFolder(after))) return;
  try {
    for (const pair of pairsOf(objects, before, after)) {
      await objects.pace();
      const [one, other] = pair;
      if (!differ(one, other) && one?.hash === other?.hash) continue;
      const inner = childPath(path, (one ?? other)?.name ?? "");
      yield* differences(objects, pair, inner, isFolder(before) ? 0 : touchedAt);
    }
  } catch (error) {
    if (!hasCode(error, "ChecksumMismatch")) throw error;
    const known = versionOfEntry(before ?? after);
    const unreadable = known && { ...known, kind: "unreadable" as const, mtime: -1 };
    yield { path, before: unreadable, after: versionOfEntry(after), touchedAt };
  }
}

/** One change at one path that may be the agent's. The owner's are the gaps between these. */
export interface PathEdit {
  /** `tool`: a file tool, a transfer or a restore, which are known exactly. */
  by: "tool" | Exclude<Author, "owner">;
  /** No later than when it happened, in milliseconds. */
  time: number;
  before: VersionRef | undefined;
  after: VersionRef | undefined;
  /** Where `after` first was, if it was moved here. */
  from?: string;
  /** `before` lives on under another name. */
  isMoved?: boolean;
  /**
   * For a file that came from where no snapshot looks, and so may be the only copy. `moved-in`: the very file is older than
   * the visit. `old`: only its times suggest that it is not the command's own work.
   */
  origin?: "moved-in" | "old";
}

/** By path, oldest first. */
export type PathHistory = Map<string, PathEdit[]>;

/** A disk's clock ticks seldom, so a file's times can be this many milliseconds early. */
const TICK_MS = 10;

/** Elsewhere a new file can have an early birth time: macOS lowers it with the mtime, and Windows hands it on by name. */
const IS_BIRTH_SURE = process.platform === "linux";

const inodeOf = (version: Version | undefined) =>
  version && version.kind !== "folder" && version.inode !== 0
    ? `${version.inode} ${version.born}`
    : undefined;

/** A process has put another file at the path, or none. */
const isSwap = ({ by, before, after }: PathEdit) => by !== "tool" && inodeOf(before) !== inodeOf(after);

type Arrival = Pick<Difference, "path" | "touchedAt"> & { edit: PathEdit };

/** Turns a journal's lines into each path's edits. */
class HistoryReader {
  readonly history: PathHistory = new Map();

  /** The tools' edits since the last checkpoint. */
  private exact: PathHistory = new Map();
  /** The paths that a tool changed while a checkpoint was read, so that it may show either state: the next checkpoint, and the last. */
  private racing: Set<string> | undefined;
  private raced = new Set<string>();
  private first: Checkpoint | undefined;
  private last: Checkpoint | undefined;
  private findInLast: FileFinder | undefined;
  private readonly authorChanges: { during: Author; time: number }[] = [];
  private readonly origins = new Map<string, string>();

  constructor(
    private readonly contents: Contents,
    private readonly journal: Journal | undefined,
    private readonly isForeign: boolean,
  ) {}

  async take(line: JournalLine): Promise<void> {
    if ("during" in line) this.authorChanges.push(line);
    else if ("scanning" in line) this.racing = new Set();
    else if ("top" in line) await this.compare(line);
    else if (line.isVoid) {
      const edits = this.exact.get(line.path);
      if (edits?.pop() && edits.length === 0) this.racing?.delete(line.path);
    } else {
      const { path, time, from } = line;
      const [before, after] = [line.before, line.after].map((version) => version && this.withFile(version));
      const { findInLast } = this;
      if (before?.kind === "file" && before.kept === undefined)
        before.findHash = () => findInLast?.(path, before)?.hash;
      const edits = this.exact.get(path) ?? [];
      this.exact.set(path, edits);
      edits.push({ by: "tool", time, before, after, from: this.trace(path, from) });
      this.racing?.add(path);
    }
  }

  /** Ends the run of tools' edits. */
  flush(): void {
    for (const [path, edits] of this.exact) this.add(path, edits);
    this.exact = new Map();
  }

  private withFile(version: VersionRef): VersionRef {
    if (version.kept !== undefined) version.file = this.journal?.keptAt(version.kept);
    return version;
  }

  private add(path: string, edits: PathEdit[]): void {
    const all = this.history.get(path);
    if (all) for (const edit of edits) all.push(edit);
    else if (edits.length > 0) this.history.set(path, edits);
  }

  private trace(path: string, from: string | undefined): string | undefined {
    const origin = from === undefined ? undefined : (this.origins.get(from) ?? from);
    if (origin !== undefined) this.origins.set(path, origin);
    return origin;
  }

  private async compare(checkpoint: Checkpoint): Promise<void> {
    const [{ objects }, last, arrivals] = [this.contents, this.last, [] as Arrival[]];
    if (objects && last && (checkpoint.by !== "owner" || checkpoint.isRecheck))
      for await (const difference of differences(objects, [topEntry(last.top), topEntry(checkpoint.top)])) {
        const by = this.authorOf(difference, checkpoint);
        if (by === "owner") continue;
        const [{ path, touchedAt }, edits] = [difference, this.around(difference, by, checkpoint.since)];
        this.exact.set(path, edits);
        for (const edit of edits)
          if (isSwap(edit) && inodeOf(edit.after) !== undefined) arrivals.push({ path, touchedAt, edit });
      }
    this.findMoves(arrivals, checkpoint);
    this.flush();
    [this.first, this.last] = [this.first ?? checkpoint, checkpoint];
    this.findInLast = objects && fileFinder(objects, checkpoint.top);
    [this.raced, this.racing] = [this.racing ?? new Set(), undefined];
  }

  private authorOf(
    { before, after, touchedAt }: Difference,
    { by, since, until, isRecheck }: Checkpoint,
  ): Author {
    const time = touchedAt / 1000;
    // Only format 1 has a command with an `until`. Its visits may have come here in a copy, where every ctime is new.
    if (after && until !== undefined && (by === "command" ? after.mtime / 1000 : time) > until)
      return "owner";
    const isInPlace = inodeOf(after) !== undefined && inodeOf(before) === inodeOf(after);
    if (!isRecheck || !isInPlace || time + TICK_MS >= since) return by;
    const [early, late] = [time, time + TICK_MS].map(
      (at) => this.authorChanges.findLast((authorChange) => authorChange.time <= at)?.during ?? "owner",
    );
    return early === late && early ? early : "unsure";
  }

  /** The edits at one path between two checkpoints: the tools', and whatever else it takes to get from one state to the other. */
  private around({ path, before, after }: Difference, by: PathEdit["by"], time: number): PathEdit[] {
    const edits: PathEdit[] = [];
    let state = this.raced.has(path) ? this.history.get(path)?.at(-1)?.after : before;
    for (const edit of this.exact.get(path) ?? []) {
      edits.push({ by, time, before: state, after: edit.before }, edit);
      state = edit.after;
    }
    // An array that was pushed to has spare room, which adds up over a large folder.
    return edits.concat(this.racing?.has(path) ? [] : { by, time, before: state, after });
  }

  /** A process's rename shows as one file that has gone and one that has come, with the same inode. */
  private findMoves(arrivals: Arrival[], { since }: Checkpoint): void {
    if (arrivals.length === 0) return;
    const left = new Map<string | undefined, { path: string; edit: PathEdit }>();
    for (const [path, edits] of this.exact)
      for (const edit of edits) if (isSwap(edit)) left.set(inodeOf(edit.before), { path, edit });
    for (const { path, touchedAt, edit } of arrivals) {
      const source = left.get(inodeOf(edit.after));
      if (source) [source.edit.isMoved, edit.from] = [true, this.trace(path, source.path)];
      else edit.origin = this.originOf(edit, touchedAt, since);
    }
  }

  private originOf({ before, after }: PathEdit, touchedAt: number, since: number): PathEdit["origin"] {
    if (!after || inodeOf(after) === undefined) return undefined;
    const early = (time: number) => (time - 2 * TICK_MS) * 1000;
    const [began, lately] = [early(this.first?.since ?? since), early(since)];
    // A move sets a ctime. Without that sign, early times only mean that the disk's clock is behind.
    if (touchedAt < lately) return undefined;
    const isBornBy = (time: number) => after.born > 0 && after.born < time;
    // Some disks number their inodes anew at each mount, and a file with two names has no birth time here.
    const mayBeSame = before && (before.born === after.born || before.inode === after.inode);
    if (mayBeSame) return undefined;
    if (isBornBy(began) && IS_BIRTH_SURE && !this.isForeign) return "moved-in";
    return isBornBy(lately) || after.mtime < began ? "old" : undefined;
  }
}

/** `journal` has the files that `lines` name. With `isForeign`, their inodes and times are another machine's. */
export async function readHistory(
  lines: Iterable<JournalLine>,
  contents: Contents,
  journal?: Journal,
  { isForeign = false } = {},
): Promise<PathHistory> {
  const reader = new HistoryReader(contents, journal, isForeign);
  for (const line of lines) {
    await reader.take(line);
    await contents.pace();
  }
  reader.flush();
  return reader.history;
}
