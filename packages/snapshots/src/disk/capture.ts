import type { Stats } from "node:fs";
import { fileError, RACY_MS } from "@tool-host/platform";
import { orUndefined, systemCode } from "@tool-host/protocol";
import {
  fileIdentity,
  isTemporary,
  PinnedFolder,
  type RawFolder,
  readAttributes,
  type TopFolder,
  TrustedDisks,
  under,
  type Touched,
  type Watcher,
} from "@tool-host/system";
import { latestSnapshot, openVisit, type Snapshot } from "../store/catalog.ts";
import { ContentWriter, isStored } from "../store/content.ts";
import type { Store } from "../store/store.ts";
import { formatEntry, rewriteTree, topEntry, type TreeEntry, treeLookup } from "../store/tree.ts";
import { entryOf, isAsRecorded, readFileEntry, readLinkEntry, type SeenFile } from "./entries.ts";
import { namesIn, removeTemporaries, replacedRoot } from "./folders.ts";
import {
  Budget,
  type BudgetRule,
  budgetRule,
  type ByMaker,
  byMaker,
  type IsToolsWork,
  makerOf,
  type OmissionCheck,
  omissionCheck,
} from "./limits.ts";
import { childPath } from "./names.ts";
import { loosen, modeOf, READ, tighten } from "./permissions.ts";
import { Prescan } from "./prescan.ts";

/** The workspace as it is now, in the store. */
export type Captured = Pick<Snapshot, "top" | "files" | "bytes" | "excluded" | "uncovered"> & {
  /** How many more bytes of the owner's files would fit. */
  room: number;
  isGone?: true;
};

type Totals = Pick<Snapshot, "files" | "bytes" | "excluded" | "uncovered">;

/** Adds an entry to the totals, or takes it out. What a folder holds is counted by itself. */
export function count(totals: Totals, { kind, size, hash }: TreeEntry, sign: 1 | -1 = 1): void {
  if (kind === "file") {
    totals.files += sign;
    totals.bytes += sign * size;
  } else if (kind === "excluded" || kind === "special") totals.excluded += sign;
  else if (hash === "") totals.uncovered += sign;
}

export interface CaptureOptions {
  /** Also reads what has been made unreadable since the base: see permissions.ts. */
  force?: boolean;
  /** Only what differs from this is read. Default: the latest snapshot. */
  base?: TopFolder;
  /** Is made to watch each folder before that is read. */
  watcher?: Watcher;
  /** Nothing else has changed since `base`. The totals then count only what was read. */
  touched?: Touched;
  /** With this, a full disk is no failure: a file is left out if there is no room for it, or if this refuses it. */
  isWanted?: (file: TreeEntry, old: TreeEntry | undefined) => boolean;
  /** For the snapshot from before a visit in which tools have been at work. */
  isToolsWork?: IsToolsWork;
  /** Whether a file is a tool's own work, and so large that it is only described. */
  isOnlyDescribed?: (file: TreeEntry) => boolean;
}

/** How often an entry is read while it keeps changing. A large file is read once. */
const [ATTEMPTS, MAX_REREAD_BYTES] = [3, 8 * 1024 * 1024];

/** What the system says of an entry that was swapped for another kind since it was looked at. */
const SWAPPED = ["ENOENT", "ELOOP", "ENOTDIR", "EINVAL", "ENXIO"];
/** These say nothing about the entry, so the snapshot must not go on without it. */
const EXHAUSTED = ["EMFILE", "ENFILE", "ENOMEM"];

interface WalkOptions extends CaptureOptions {
  omissionAt: OmissionCheck;
  budgets: ByMaker<Budget>;
  /** See `makerOf`. */
  visitSince: number;
  budgetOf: BudgetRule;
  prescan: Prescan;
  /** How far the disk's times may be behind. */
  lagMs: number;
  /** Whether a file whose stats are as before is taken to hold the same. */
  goesByStamps: boolean;
  /** Whether the earlier snapshot is known to be all there. */
  isBaseWhole: boolean;
}

function inChild<T>(parent: RawFolder, name: string, work: (folder: RawFolder) => Promise<T>): Promise<T> {
  const folder = parent.child(name);
  return work(folder).finally(() => folder.close());
}

/** A pass over the folders that differ from an earlier snapshot. It holds only the names of those that it is in. */
class CaptureWalk {
  readonly totals = { files: 0, bytes: 0, excluded: 0, uncovered: 0 };

  /** Half is left, so that the disk is never filled by copies. */
  private room: number;

  constructor(
    private readonly store: Store,
    private readonly options: WalkOptions,
  ) {
    this.room = options.isWanted ? store.objects.room() / 2 : Infinity;
  }

  /** The earlier entry of the folder at `path`, if nothing below it has changed. */
  unchanged(path: string, stats: Stats, old: TreeEntry | undefined): TreeEntry | undefined {
    const { prescan, budgets, isBaseWhole, goesByStamps } = this.options;
    const summary = goesByStamps ? prescan.summaries.get(path) : undefined;
    const isSame = old?.kind === "folder" && old.stamp === summary?.stamp && summary.inode === stats.ino;
    if (!isSame || !isBaseWhole || !Budget.admitAll(budgets, summary.loads)) return undefined;
    for (const key of ["files", "excluded"] as const) this.totals[key] += summary[key];
    this.totals.bytes += summary.loads.owner.bytes + summary.loads.visit.bytes;
    return old;
  }

  async folder(pin: RawFolder, path: string, name: string, old: TreeEntry | undefined): Promise<TreeEntry> {
    const { store, totals } = this;
    const [stats, summary, { uncovered }] = [pin.stats(), this.options.prescan.summaries.get(path), totals];
    const relock = this.mayForce(old) ? await loosen(store, pin, path, READ) : undefined;
    try {
      this.options.watcher?.watch(path, pin.real, stats);
      const [tree, previous] = [new ContentWriter(store.objects), treeLookup(store.objects, old)];
      const listed = this.options.prescan.listings.get(path);
      const listing = listed?.inode === stats.ino ? listed : undefined;
      const names = listing?.names ?? (await namesIn(pin, stats));
      removeTemporaries(store, pin, names);
      for (const [index, child] of names.entries()) {
        const was = previous(child);
        const isSame = listing && was?.attributes && this.isAsStored(was, listing.seen(index));
        const entry = isSame ? this.admitted(was) : await this.entry(pin, path, child, was);
        if (entry) {
          count(totals, this.withMaker(entry, was));
          tree.addText(formatEntry(entry));
        }
        await store.objects.pace();
      }
      // The stamp is from before the reading, so a change during it shows next time.
      const isComplete = summary?.inode === stats.ino && totals.uncovered === uncovered;
      const attributes = readAttributes(pin.at("."));
      const stamp = isComplete ? summary.stamp : 0;
      return { ...entryOf(name, "folder", stats, tree.end()), attributes, stamp };
    } finally {
      await relock?.();
    }
  }

  /** The folder `old`, with only its touched entries read again. */
  async patched(pin: RawFolder, path: string, old: TreeEntry, { inside }: Touched): Promise<TreeEntry> {
    const [{ store }, mode] = [this, modeOf(pin.stats())];
    const relock = await loosen(store, pin, path, READ);
    try {
      const changes = [...inside].sort(([a], [b]) => (a < b ? -1 : 1));
      const tree = await rewriteTree(store.objects, old, changes, async (name, touched, was) => {
        const entry =
          touched.isItself || was?.kind !== "folder"
            ? await this.entry(pin, path, name, was)
            : await inChild(pin, name, (inner) => this.patched(inner, childPath(path, name), was, touched));
        return entry && this.withMaker(entry, was);
      });
      return { ...old, ...tree, mode, stamp: 0 };
    } finally {
      await relock?.();
    }
  }

  private isAsStored(old: TreeEntry, seen: SeenFile): boolean {
    const isSame = this.options.goesByStamps && old.kind === "file" && isAsRecorded(old, seen);
    return isSame && orUndefined(() => isStored(this.store.objects, old)) === true;
  }

  private admitted(file: TreeEntry): TreeEntry {
    const fits = this.options.budgets[file.maker].admits(file.size);
    return fits ? file : { ...file, kind: "large", hash: "", stamp: 0, attributes: undefined };
  }

  private withMaker(entry: TreeEntry, old: TreeEntry | undefined): TreeEntry {
    entry.maker = makerOf(old, entry.ctime / 1000, this.options.visitSince);
    return entry;
  }

  private hasRoomFor(file: TreeEntry, old: TreeEntry | undefined): boolean {
    const { isWanted, isOnlyDescribed } = this.options;
    if (isOnlyDescribed?.(file)) return false;
    if (!isWanted) return true;
    const wasLeftOut = old?.kind === "large" && fileIdentity(old) === fileIdentity(file);
    if (wasLeftOut || file.size > Math.max(0, this.room) || !isWanted(file, old)) return false;
    this.room -= file.size;
    return true;
  }

  /** What was shut before is the owner's doing, and stays shut. */
  private mayForce(old: TreeEntry | undefined): boolean {
    return this.options.force === true && old?.kind !== "unreadable";
  }

  private async entry(
    pin: RawFolder,
    folder: string,
    name: string,
    old?: TreeEntry,
  ): Promise<TreeEntry | undefined> {
    const [{ objects }, { omissionAt, budgets }, path] = [this.store, this.options, childPath(folder, name)];
    let [stats, fits]: [Stats?, boolean?] = [];
    for (let attempt = 1; ; attempt++) {
      try {
        if (isTemporary(name) || !(stats = pin.look(name))) return undefined;
        const omission = omissionAt(path, under(pin.real, name), stats);
        if (omission) return entryOf(name, omission);
        if (stats.isDirectory())
          return (
            this.unchanged(path, stats, old) ??
            (await inChild(pin, name, (inner) => this.folder(inner, path, name, old)))
          );
        if (stats.isSymbolicLink()) return readLinkEntry(objects, pin, name, stats);
        const budget = budgets[this.options.budgetOf(old, stats)];
        if (!(fits ??= budget.admits(stats.size))) return entryOf(name, "large", stats);
        if (old && this.isAsStored(old, stats))
          return old.attributes ? old : { ...old, attributes: readAttributes(pin.at(name)) };
        if (attempt === 1 && !this.hasRoomFor(entryOf(name, "large", stats), old))
          return entryOf(name, "large", stats);
        const how = { force: this.mayForce(old), lagMs: this.options.lagMs };
        const { entry, isSteady } = await readFileEntry(objects, pin, name, stats, how);
        if (isSteady || attempt === ATTEMPTS || stats.size > MAX_REREAD_BYTES) return entry;
      } catch (error) {
        const code = systemCode(error);
        if (code === undefined || EXHAUSTED.includes(code)) throw error;
        if (!SWAPPED.includes(code) || attempt === ATTEMPTS) return entryOf(name, "unreadable", stats);
      }
    }
  }
}

async function captureFrom(store: Store, pin: RawFolder, options: CaptureOptions): Promise<Captured> {
  const [{ state, objects, catalog }, { base, watcher, touched }] = [store, options];
  const stats = pin.stats();
  const omissionAt = omissionCheck(state, stats);
  const [old, maxBytes] = [base && topEntry(base), state.config.get("snapshot.maxBytes")];
  const visit = openVisit(catalog.read());
  // Until the visit has its snapshot, what is new since the last one may as well be the owner's.
  const visitSince = !visit ? Infinity : visit.lacksSnapshot ? Date.parse(visit.began) : -Infinity;
  const hasTrueTimes = new TrustedDisks().has(stats.dev, store.root);
  const lagMs = hasTrueTimes ? 0 : RACY_MS;
  const began = Date.now() - lagMs;
  let prescan = new Prescan(objects, omissionAt, watcher, began);
  // Who made what matters only if not everything fits, and to learn it all of the earlier snapshot's trees are read.
  const isTight = !touched && (await prescan.folder(pin.real, "", stats)).loads.owner.bytes > maxBytes;
  const budgetOf = budgetRule(visitSince, isTight ? options.isToolsWork : undefined);
  if (isTight)
    await (prescan = new Prescan(objects, omissionAt, watcher, began, budgetOf)).folder(
      pin.real,
      "",
      stats,
      old,
    );
  const [present, { packs, checkedAt }] = [new Set(objects.packNames()), catalog.read()];
  const budgets = byMaker((maker) => new Budget(maxBytes, prescan.sizes[maker]));
  const walk = new CaptureWalk(store, {
    ...options,
    omissionAt,
    budgets,
    visitSince,
    budgetOf,
    prescan,
    lagMs,
    // On any other disk a snapshot reads every file. A checkpoint does not, since there are two for each command.
    goesByStamps: hasTrueTimes || options.isWanted !== undefined,
    isBaseWhole: checkedAt !== undefined && (packs?.every((name) => present.has(name)) ?? false),
  });
  const { hash, size, mode, stamp } =
    touched && old
      ? await walk.patched(pin, "", old, touched)
      : (walk.unchanged("", stats, old) ?? (await walk.folder(pin, "", "", old)));
  return { top: { hash, size, mode, stamp }, ...walk.totals, room: budgets.owner.room };
}

/** Stores what the workspace holds now. A workspace that is gone counts as empty. */
export async function capture(store: Store, options: CaptureOptions = {}): Promise<Captured> {
  await tighten(store);
  store.objects.mayUseReserve = options.isWanted !== undefined;
  const latest = latestSnapshot(store.catalog.read());
  const captured = await captureRoot(store, { ...options, base: options.base ?? latest?.top });
  await store.objects.flush();
  return captured;
}

async function captureRoot(store: Store, options: CaptureOptions): Promise<Captured> {
  let pin: RawFolder | undefined;
  try {
    pin = PinnedFolder.openRaw(store.root);
    return await captureFrom(store, pin, options);
  } catch (error) {
    const code = pin ? undefined : systemCode(error);
    if (code === "ELOOP" || code === "ENOTDIR") throw replacedRoot(store.root);
    if (code !== "ENOENT") throw fileError(error, store.root);
    const top = { ...new ContentWriter(store.objects).end(), mode: options.base?.mode ?? 0o755, stamp: 0 };
    return { top, files: 0, bytes: 0, excluded: 0, uncovered: 0, room: 0, isGone: true };
  } finally {
    pin?.close();
  }
}
