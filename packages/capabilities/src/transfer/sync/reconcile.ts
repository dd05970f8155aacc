// The three-way comparison: which side's state each path is to get.
import { folded, foldersAbove, nameOf, parentOf } from "../names.ts";
import type { SideName } from "./base.ts";
import {
  ABSENT,
  EXCLUDED,
  HIDDEN_NAME,
  IGNORED,
  isFolder,
  isSame,
  isUnseen,
  modeOf,
  type State,
  type Step,
  withoutMode,
} from "./states.ts";
import { otherOf, SIDES, type Views } from "./views.ts";

export interface Reconciled {
  /** For each side, each folder's before those of its entries. */
  steps: Record<SideName, Step[]>;
  /** What each side did, by path. */
  conflicts: Map<string, string>;
  /** Why, by path. */
  skipped: Map<string, string>;
}

const TWINS = "each side has made this name, in another case or spelling. Rename one";
const ONCE_IGNORED = "it was ignored before. To send it, use git add, push or --forget-ignored";

/** Of the same content in two modes, the local one is taken, unless that would let more people read it. */
const byMode = (local: State, remote: State): SideName =>
  (modeOf(local) ?? 0) & ~(modeOf(remote) ?? 0) & 0o044 ? "remote" : "local";

function deedOf(base: State, now: State): string {
  if (base === ABSENT || now === ABSENT) return base === ABSENT ? "made" : "deleted";
  if (base[0] !== now[0]) return "replaced";
  return withoutMode(base) === withoutMode(now) && base !== now ? "given another mode" : "changed";
}

class Reconciliation {
  readonly conflicts = new Set<string>();
  readonly skipped = new Map<string, string>();
  /** By path, the side whose state the other is to get. */
  readonly winners = new Map<string, SideName>();
  private readonly unseen = new Set<string>();

  constructor(
    private readonly views: Views,
    private readonly prefer: SideName | undefined,
  ) {}

  judge(path: string): void {
    const { views, prefer, winners } = this;
    const [base, local, remote] = [
      views.base.states.get(path),
      views.get("local", path),
      views.get("remote", path),
    ];
    if (isUnseen(local) || isUnseen(remote)) return this.leave(path, [local, remote]);
    if (isSame(local, remote)) return views.agree(path, local.length > remote.length ? local : remote);
    const onlyModes = withoutMode(local) === withoutMode(remote) ? byMode(local, remote) : undefined;
    const winner = isSame(remote, base) ? "local" : isSame(local, base) ? "remote" : (prefer ?? onlyModes);
    if (winner) winners.set(path, winner);
    else this.conflicts.add(path);
  }

  /** What is copied needs its folders, which the other side may have removed or replaced. */
  keepFolders(): void {
    const { views, prefer, winners, conflicts } = this;
    for (const [path, winner] of winners) {
      if (views.get(winner, path) === ABSENT) continue;
      const loser = otherOf(winner);
      const lost = [...foldersAbove(path)].filter(
        (each) => winners.get(each) === loser && !isFolder(views.get(loser, each)),
      );
      const replaced = lost.find((each) => views.get(loser, each) !== ABSENT);
      if (replaced === undefined || prefer === winner) for (const folder of lost) winners.set(folder, winner);
      else if (prefer) winners.set(path, loser);
      else conflicts.add(replaced);
    }
    for (const folder of [...conflicts].flatMap((path) => [...foldersAbove(path)])) {
      const winner = winners.get(folder);
      if (!winner || isFolder(views.get(winner, folder))) continue;
      winners.delete(folder);
      if (views.get(winner, folder) !== ABSENT) conflicts.add(folder);
    }
  }

  /** Each side would otherwise end up with two names that many disks, and people, take for one. */
  spareTwins(): void {
    const { views, winners } = this;
    const madeBy = (side: SideName) =>
      [...winners]
        .filter(([path, winner]) => winner === side && views.get(otherOf(side), path) === ABSENT)
        .map(([path]) => path);
    const [local, remote] = [madeBy("local"), madeBy("remote")];
    const byFold = new Map(local.length > 0 ? remote.map((path) => [folded(path), path]) : []);
    for (const path of byFold.size > 0 ? local : []) {
      const twin = byFold.get(folded(path));
      if (twin !== undefined && parentOf(twin) === parentOf(path))
        this.skipped.set(path, TWINS).set(twin, TWINS);
    }
  }

  /** The other side, or a change of branch, can edit an ignore file. Neither means to send what that had kept back. */
  spareOnceIgnored(isTracked: (path: string) => boolean): void {
    const { views, winners, skipped } = this;
    const { ignored } = views.base;
    for (const [path, winner] of ignored.size > 0 ? winners : []) {
      if (winner !== "local" || !views.isNew(path)) continue;
      const chain = [path, ...foldersAbove(path)];
      if (
        chain.some((each) => ignored.has(each)) &&
        !chain.some((each) => skipped.has(each)) &&
        !isTracked(path)
      )
        skipped.set(path, ONCE_IGNORED);
    }
  }

  stepsFor(side: SideName): Step[] {
    const [{ views, conflicts, skipped, unseen }, steps] = [this, [] as Step[]];
    const isHeld = (path: string) => conflicts.has(path) || skipped.has(path) || unseen.has(path);
    const holdsAny = conflicts.size + skipped.size + unseen.size > 0;
    for (const [path, winner] of this.winners)
      if (winner !== side && !(holdsAny && [path, ...foldersAbove(path)].some(isHeld)))
        steps.push([path, views.get(side, path), views.get(winner, path)]);
    return steps;
  }

  /** Nothing is done to a path that one side cannot see, or to what is below it. */
  private leave(path: string, states: State[]): void {
    const reason = states.find((state) => isUnseen(state) && state !== IGNORED && state !== EXCLUDED);
    if (reason && !this.unseen.has(parentOf(path))) this.skipped.set(path, reason.slice(1));
    this.unseen.add(path);
    // What is only excluded keeps its base, since the next sync may be without that flag.
    if (states.every((state) => state === IGNORED || state === ABSENT)) this.views.agree(path, ABSENT);
  }
}

/** It also moves the base wherever the sides agree. `isTracked` is by the local repository. */
export function reconcile(
  views: Views,
  prefer: SideName | undefined,
  isTracked: (path: string) => boolean,
): Reconciled {
  const work = new Reconciliation(views, prefer);
  for (const path of views.paths) work.judge(path);
  work.keepFolders();
  work.spareTwins();
  work.spareOnceIgnored(isTracked);
  const [local = [], remote = []] = SIDES.map((side) => work.stepsFor(side));
  const shown = (path: string) => (nameOf(path) === HIDDEN_NAME ? `${parentOf(path) || "."}/` : path);
  const skipped = new Map([...work.skipped].map(([path, why]) => [shown(path), why]));
  const deeds = (path: string) => {
    const [here, there] = SIDES.map((side) => deedOf(views.base.states.get(path), views.get(side, path)));
    return here === there ? `${here} on both sides` : `${here} here, ${there} there`;
  };
  const conflicts = new Map([...work.conflicts].sort().map((path) => [path, deeds(path)]));
  return { steps: { local, remote }, conflicts, skipped };
}
