import { childPath } from "./disk/names.ts";
import { GIT_INDEX, stagesTheSame } from "./git-index.ts";
import type { Origin, Origins } from "./origins.ts";
import type { Selection, Standing } from "./selection.ts";
import type { Objects } from "./store/objects.ts";
import { type Entry, omissionOf, readTree } from "./store/tree.ts";

/** One path in three snapshots. Taking back the change from `before` to `after` means turning `now` into `before`. */
export interface Versions {
  before: Entry | undefined;
  after: Entry | undefined;
  now: Entry | undefined;
}

export type Verdict =
  | "restore"
  /** It is as it was before already. */
  | "unneeded"
  /** It has changed again since, or the folder that it was in has. */
  | "later"
  /** No snapshot holds what it was or where it came from, or none could hold what would be lost. */
  | "uncovered"
  /** A folder that would go, but for something in it that stays. */
  | "occupied";

export interface Step extends Versions {
  path: string;
  verdict: Verdict;
  /** Of `now`, if that would go. */
  origin?: Origin;
}

export interface Comparison {
  objects: Objects;
  tops: Versions;
  selection: Selection;
  /** In microseconds. What `after` shows as changed past this time is not part of the change. */
  dueAt?: number;
  origins?: Origins;
}

export const isFolder = (entry: Entry | undefined) => entry?.kind === "folder";

/** Whether nothing is known to differ in the entry itself. What a folder holds is compared by itself. */
export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b) return a === b;
  const isUnread = ({ kind }: Entry) => kind === "large" || kind === "unreadable";
  if (isUnread(a) || isUnread(b)) return a.mode === b.mode && a.mtime === b.mtime && a.ctime === b.ctime;
  if (a.kind !== b.kind) return false;
  if (a.kind === "folder") return a.mode === b.mode;
  return a.hash === b.hash && a.size === b.size && (a.kind === "link" || a.mode === b.mode);
}

/** An index that git has only refreshed since counts as the version that it was made from. */
function seeThroughRefresh(objects: Objects, versions: Versions): Versions {
  const { before, after, now } = versions;
  if (!now || isSame(after, now) || isSame(before, now)) return versions;
  if (after && stagesTheSame(objects, after, now))
    return { before: isSame(before, after) ? now : before, after: { ...now, ctime: after.ctime }, now };
  return stagesTheSame(objects, before, now) ? { before: now, after, now } : versions;
}

/** The entries of the three folders at `folder`, side by side, with their paths. */
function* children(
  objects: Objects,
  folder: string,
  { before, after, now }: Versions,
): Generator<[string, Versions]> {
  const trees = [before, after, now].map((entry) => readTree(objects, entry));
  const heads = trees.map((tree) => tree.next().value);
  for (;;) {
    let name: string | undefined;
    for (const head of heads) if (head && (name === undefined || head.name < name)) name = head.name;
    if (name === undefined) return;
    const [before, after, now] = heads.map((head, at) => {
      if (head?.name !== name) return undefined;
      heads[at] = trees[at]?.next().value;
      return head;
    });
    const [path, versions] = [childPath(folder, name), { before, after, now }];
    yield [path, GIT_INDEX.test(path) ? seeThroughRefresh(objects, versions) : versions];
  }
}

function judge({ before, after, now }: Versions, isNamed: boolean, dueAt = Infinity): Verdict {
  if (isSame(before, now)) return "unneeded";
  if (omissionOf(before) ?? omissionOf(now)) return "uncovered";
  if (isNamed) return "restore";
  // A restore that was killed between removing a file and making the folder of that name, or the reverse.
  if (!now && before && after && isFolder(before) !== isFolder(after)) return "restore";
  // The owner has cleared away what no snapshot could hold.
  if (!now && omissionOf(after)) return "restore";
  return isSame(after, now) && (after?.ctime ?? 0) <= dueAt ? "restore" : "later";
}

/** Whether anything here was written after the change, other than by a restore of it. */
async function hasMovedOn(comparison: Comparison, path: string, versions: Versions): Promise<boolean> {
  const { objects, dueAt } = comparison;
  const { before, after, now } = versions;
  const isLate = !isFolder(after) && (after?.ctime ?? 0) > (dueAt ?? Infinity);
  if (!isSame(before, now) && (isLate || !isSame(after, now))) return true;
  if (!isFolder(now) || (now?.hash === after?.hash && dueAt === undefined)) return false;
  for (const [inner, child] of children(objects, path, versions)) {
    await objects.breathe();
    if (await hasMovedOn(comparison, inner, child)) return true;
  }
  return false;
}

const GIT_FOLDER = /(^|\/)\.git$/;
/** Where git keeps what later commits, branches and the index refer to. */
const GIT_STORE = /(^|\/)\.git\/(modules\/.+\/)?(objects|lfs|reftable|sharedindex\.\w+)$/s;
/** A repository, a submodule's or a worktree's, which works only with all of its files. */
const GIT_WHOLE = /(^|\/)\.git(\/(modules|worktrees)\/[^/]+)?$/;

interface Parent {
  standing?: Standing;
  /** Why nothing can be put into it. */
  obstacle?: Verdict;
  /** It is part of a repository that has been used since. */
  isInUse?: boolean;
  /** Later work may rest on what was added to it, though that has not changed itself. */
  isBuiltOn?: boolean;
  /** The latest ctime of it and the folders around it. */
  touchedAt?: number;
}

/** Returns whether the path will be free afterwards. */
async function* visit(
  comparison: Comparison,
  path: string,
  versions: Versions,
  parent: Parent,
): AsyncGenerator<Step, boolean> {
  const { objects, selection, dueAt } = comparison;
  const { before, after, now } = versions;
  const standing = selection.standingOf(path, parent.standing);
  const holdsChanges =
    !omissionOf(before) &&
    !(omissionOf(after) && omissionOf(now)) &&
    (isFolder(before) || isFolder(after)) &&
    (before?.kind !== after?.kind || before?.hash !== after?.hash);
  const isChange = !isSame(before, after);
  if (standing === "apart" || !(isChange || holdsChanges)) return !now;

  const isRepository = GIT_FOLDER.test(path) && isFolder(now);
  const isInUse = isRepository ? await hasMovedOn(comparison, path, versions) : parent.isInUse;
  const isBuiltOn =
    isInUse && (parent.isBuiltOn === true || GIT_STORE.test(path) || (!before && GIT_WHOLE.test(path)));

  const isWayToChosen = standing === "above" && isFolder(before) && !isFolder(now);
  const touchedAt = Math.max(parent.touchedAt ?? 0, now?.ctime ?? 0);
  let [verdict, origin]: [Verdict?, Origin?] = [];
  if (isWayToChosen || (isChange && standing !== "above")) {
    verdict = judge(versions, standing === "named" || (isWayToChosen && !now), dueAt);
    if (verdict === "restore" && isBuiltOn && !before && standing !== "named") verdict = "later";
    if (verdict === "restore") origin = await comparison.origins?.of(before, now, touchedAt);
    if (origin === "moved-in" && standing !== "named") verdict = "uncovered";
    if (verdict !== "unneeded") verdict = parent.obstacle ?? verdict;
    selection.match(path);
  }
  // A folder is made before its entries, and removed after them.
  const comesLast = isFolder(now) && !isFolder(before);
  if (verdict && !comesLast) yield { path, ...versions, verdict, origin };

  let isEmptied = holdsChanges;
  if (holdsChanges) {
    const hasRoom = isFolder(now) || !isFolder(before) || verdict === "restore";
    const obstacle = omissionOf(now) ? "uncovered" : hasRoom ? undefined : (parent.obstacle ?? "later");
    for (const [inner, child] of children(objects, path, versions)) {
      await objects.breathe();
      if (!(yield* visit(comparison, inner, child, { standing, obstacle, isInUse, isBuiltOn, touchedAt })))
        isEmptied = false;
    }
  }
  if (verdict === "restore" && comesLast && !isEmptied && now?.size !== 0) verdict = "occupied";
  if (verdict && comesLast) yield { path, ...versions, verdict };
  return verdict === "restore" ? !before : !now;
}

/** The first entry that snapshots leave out among the chosen paths and the folders that they are in. */
export function leftOutAmong(
  comparison: Comparison,
  folder = "",
  versions = comparison.tops,
): string | undefined {
  if (comparison.selection.isAll) return undefined;
  for (const [path, child] of children(comparison.objects, folder, versions)) {
    const standing = comparison.selection.standingOf(path, "above");
    if (standing === "apart") continue;
    if (omissionOf(child.before ?? child.now)) return path;
    const inner = standing === "above" ? leftOutAmong(comparison, path, child) : undefined;
    if (inner !== undefined) return inner;
  }
  return undefined;
}

/** Each chosen path that differs between `before` and `after`, with what a restore does about it. It reads no disk but the store. */
export async function* plan(comparison: Comparison): AsyncGenerator<Step> {
  yield* visit(comparison, "", comparison.tops, {});
}
