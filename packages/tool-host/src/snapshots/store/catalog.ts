import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileError, StateFile } from "@tool-host/platform";
import { systemCode } from "@tool-host/protocol";
import * as z from "zod";

const Id = z.string().regex(/^[0-9a-f]{8}$/);
const Time = z.iso.datetime();
const Count = z.int().nonnegative();

export const Snapshot = z.strictObject({
  id: Id,
  time: Time,
  reason: z.enum(["shared", "visit-began", "visit-ended", "before-restore", "manual"]),
  top: z.strictObject({ hash: z.string().regex(/^[0-9a-f]{64}$/), size: Count, mode: Count, stamp: Count }),
  files: Count,
  bytes: Count,
  /** Entries that the owner's list leaves out, and sockets, pipes and devices. */
  excluded: Count,
  /** Entries that should be in it and are not. */
  uncovered: Count,
  importedAt: Time.optional(),
  /** A restore removed what may have been the only copy of a file, so this one never grows too old. */
  isKept: z.literal(true).optional(),
});
export type Snapshot = z.infer<typeof Snapshot>;

export const Tally = z.strictObject({ added: Count, changed: Count, deleted: Count });
export type Tally = z.infer<typeof Tally>;

/** One agent's run of work in a workspace. It is open until it has an `end`. */
export const Visit = z.strictObject({
  id: Id,
  agent: z.strictObject({ id: z.string(), name: z.string() }),
  began: Time,
  lastActive: Time,
  before: Id,
  end: z
    .strictObject({
      after: Id,
      changes: Tally.optional(),
      /** When the visit was really over, if no host ran then and `after` was taken later. */
      dueAt: Time.optional(),
    })
    .optional(),
  /** `safety` is the snapshot that the undo took first. */
  undone: z.strictObject({ time: Time, safety: Id }).optional(),
});
export type Visit = z.infer<typeof Visit>;

/** What is known about one folder's snapshots. Both lists are oldest first. */
const Catalog = z.strictObject({
  root: z.string(),
  snapshots: z.array(Snapshot),
  visits: z.array(Visit),
  /** Folders whose mode is loosened just now, outermost first, with the mode to put back. */
  loosened: z.array(z.strictObject({ path: z.string(), mode: Count })),
  /** While all of these can be read, the newest snapshot is whole, and its parts can be reused unseen. */
  packs: z.array(z.string()).optional(),
  collectedAt: Time.optional(),
});
export type Catalog = z.infer<typeof Catalog>;

export const openVisit = ({ visits }: Catalog) => visits.find(({ end }) => end === undefined);

/** Kept, because each remembers what it has parsed, and the owner's window looks every second. */
const catalogs = new Map<string, StateFile<Catalog>>();

export function catalogIn(folder: string, root: string): StateFile<Catalog> {
  const empty = () => ({ root, snapshots: [], visits: [], loosened: [] });
  const key = `${folder}\0${root}`;
  const file =
    catalogs.get(key) ??
    new StateFile<Catalog>(join(folder, "catalog.json"), { version: 1, schema: Catalog }, empty);
  catalogs.set(key, file);
  return file;
}

/** Where the snapshots of the folder at `root` are kept. They belong to its path, and outlast its being shared. */
export class Shelf {
  readonly key: string;
  readonly folder: string;
  /** It may be read at any time. Its snapshots change only under the store's lock. */
  readonly catalog: StateFile<Catalog>;

  constructor(
    snapshotsFolder: string,
    readonly root: string,
  ) {
    this.key = createHash("sha256").update(root).digest("hex").slice(0, 12);
    this.folder = join(snapshotsFolder, this.key);
    this.catalog = catalogIn(this.folder, root);
  }

  /** Every shelf in `snapshotsFolder`, but for those whose catalog cannot be read: `onError` is told of them. */
  static all(snapshotsFolder: string, onError: (error: unknown, folder: string) => void): Shelf[] {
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
        return stored ? [new Shelf(snapshotsFolder, stored.root)] : [];
      } catch (error) {
        onError(error, folder);
        return [];
      }
    });
  }
}
