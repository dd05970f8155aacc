import { createHash } from "node:crypto";
import { existsSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileError, StateFile } from "@tool-host/platform";
import { orUndefined, systemCode } from "@tool-host/protocol";
import { type Job, Journal, TopFolder } from "@tool-host/system";
import * as z from "zod";

const Id = z.string().regex(/^[0-9a-f]{8}$/);
const Time = z.iso.datetime();
const Count = z.int().nonnegative();

export const Snapshot = z.strictObject({
  id: Id,
  time: Time,
  reason: z.enum(["shared", "visit-began", "visit-ended", "before-restore", "manual", "repair"]),
  top: TopFolder,
  files: Count,
  bytes: Count,
  /** Entries that the owner's list leaves out, and sockets, pipes and devices. */
  excluded: Count,
  /** Entries that should be in it and are not. */
  uncovered: Count,
  importedAt: Time.optional(),
  /** Of format 1, where a restore began with a snapshot: see `Restore`. */
  isKept: z.literal(true).optional(),
});
export type Snapshot = z.infer<typeof Snapshot>;

export const ChangeCounts = z.strictObject({ added: Count, changed: Count, deleted: Count });
export type ChangeCounts = z.infer<typeof ChangeCounts>;

/** One agent's run of work in a workspace. It is open until it has an `end`. */
export const Visit = z.strictObject({
  id: Id,
  agent: z.strictObject({ id: z.string(), name: z.string() }),
  began: Time,
  lastActive: Time,
  before: Id,
  /** The snapshot `before` is yet to be taken: see rewind.ts. A visit that ends so, as on a full disk, has no snapshots. */
  lacksSnapshot: z.literal(true).optional(),
  /** Unset for a visit of format 1, which is known only by its snapshots: see `linesOf`. */
  hasJournal: z.literal(true).optional(),
  importedAt: Time.optional(),
  end: z
    .strictObject({
      after: Id,
      changes: ChangeCounts.optional(),
      /** When the visit was really over, in format 1, if no host ran then and `after` was taken later. */
      dueAt: Time.optional(),
    })
    .optional(),
  /** `safety` is what reverses the undo: its restore, or in format 1 the snapshot that it took first. */
  undone: z.strictObject({ time: Time, safety: Id }).optional(),
});
export type Visit = z.infer<typeof Visit>;

/** One undo or restore. Its journal has what it replaced, and taking that back reverses it. */
export const Restore = z.strictObject({
  id: Id,
  time: Time,
  /** The visit, snapshot or restore that it took back. */
  of: Id,
  /** Unset until it has run to its end. */
  restored: Count.optional(),
  isReversed: z.literal(true).optional(),
  /** It removed what may have been the only copy of a file, so it never grows too old. */
  isKept: z.literal(true).optional(),
  importedAt: Time.optional(),
});
export type Restore = z.infer<typeof Restore>;

/** What is known about one folder's snapshots. The lists are oldest first. */
const StoreCatalog = z.strictObject({
  root: z.string(),
  snapshots: z.array(Snapshot),
  visits: z.array(Visit),
  restores: z.array(Restore).default([]),
  /** Tells the folder from any other, under whatever path: see moves.ts. */
  identity: z.string().optional(),
  /** The paths that the folder has had, and until when. */
  formerly: z.array(z.strictObject({ root: z.string(), until: Time })).optional(),
  /** Folders whose mode is loosened just now, outermost first, with the mode to put back. */
  loosened: z.array(z.strictObject({ path: z.string(), mode: Count })),
  /** While all of these can be read, the newest snapshot is whole, and its parts can be reused unseen. */
  packs: z.array(z.string()).optional(),
  /** A pack that has been written to since then is read through before it is relied on. */
  checkedAt: Time.optional(),
  /** The objects that were found damaged, until they are stored anew or no longer needed. */
  damaged: z.array(z.string()).optional(),
  collectedAt: Time.optional(),
});
export type StoreCatalog = z.infer<typeof StoreCatalog>;

export const openVisit = ({ visits }: StoreCatalog) => visits.find(({ end }) => end === undefined);

/** Of those that were taken here. */
export const latestSnapshot = ({ snapshots }: Pick<StoreCatalog, "snapshots">) =>
  snapshots.findLast(({ importedAt }) => importedAt === undefined);

/** A journal only grows, so this tells whether anything has been recorded. */
export const journalBytes = ({ path }: Journal) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Kept, because each remembers what it has parsed, and the owner's window looks every second. */
const catalogs = new Map<string, StateFile<StoreCatalog>>();

export function catalogIn(folder: string, root: string): StateFile<StoreCatalog> {
  const empty = () => ({ root, snapshots: [], visits: [], restores: [], loosened: [] });
  const key = `${folder}\0${root}`;
  const file =
    catalogs.get(key) ??
    new StateFile<StoreCatalog>(join(folder, "catalog.json"), { version: 2, schema: StoreCatalog }, empty);
  catalogs.set(key, file);
  return file;
}

/** Where the snapshots of the folder at `root` are kept. They outlast its being shared, and follow it when it moves. */
export class SnapshotDirectory {
  readonly key: string;
  readonly folder: string;
  /** It may be read at any time. Its snapshots change only under the store's lock. */
  readonly catalog: StateFile<StoreCatalog>;
  /** Set while it is read without that lock. Whatever would have to change something then fails. */
  isOnlyRead = false;

  constructor(
    snapshotsFolder: string,
    readonly root: string,
  ) {
    this.key = createHash("sha256").update(root).digest("hex").slice(0, 12);
    this.folder = join(snapshotsFolder, this.key);
    this.catalog = catalogIn(this.folder, root);
  }

  /** Whether a job runs in this folder, under whatever path that had when the job began. */
  readonly holds = ({ root, startedAt }: Job): boolean => {
    if (root === this.root) return true;
    const formerly = orUndefined(() => this.catalog.read().formerly) ?? [];
    return formerly.some((each) => each.root === root && startedAt < each.until);
  };

  get journalsFolder(): string {
    return join(this.folder, "journals");
  }

  /** Of a visit or a restore. Whoever adds to it closes it. */
  journal(id: string): Journal {
    return new Journal(join(this.journalsFolder, id));
  }

  /** Every store in `snapshotsFolder`, but for those whose catalog cannot be read: `onError` is told of them. */
  static all(
    snapshotsFolder: string,
    onError: (error: unknown, folder: string) => void = () => undefined,
  ): SnapshotDirectory[] {
    let keys: string[] = [];
    try {
      keys = readdirSync(snapshotsFolder).filter((name) => /^[0-9a-f]{12}$/.test(name));
    } catch (error) {
      if (systemCode(error) !== "ENOENT") onError(fileError(error, snapshotsFolder), snapshotsFolder);
    }
    return keys.flatMap((key) => {
      const folder = join(snapshotsFolder, key);
      try {
        const stored = catalogIn(folder, "").readStored();
        const directory = stored && new SnapshotDirectory(snapshotsFolder, stored.root);
        // A store moves by taking its new root and then the name that goes with that. This is the second step.
        if (directory && directory.key !== key && !existsSync(directory.folder))
          renameSync(folder, directory.folder);
        return directory ? [directory] : [];
      } catch (error) {
        onError(error, folder);
        return [];
      }
    });
  }
}
