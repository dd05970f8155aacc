import { appendFileSync, openSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesIn } from "@tool-host/core";
import { makePrivateFolder, parseState, SealedFile, writeSealed } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import * as events from "./events.ts";
import type { SnapshotHost } from "./host.ts";
import { auditOwner, settleVisit } from "./owner.ts";
import { openVisit, Restore, Snapshot, Visit } from "./store/catalog.ts";
import { neededBy } from "./store/collect.ts";
import { CHUNK_BYTES, readChunks } from "./store/content.ts";
import { forgetRepaired, snapshotOf, type StoreOptions, withStore } from "./store/store.ts";

// An export is a sealed file. Its first record is the manifest. Then come the journals' files, in the manifest's order and
// in records of a chunk each. Each other record is one object that the snapshots and visits need.

const KIND = "snapshots";
/** A journal's id, the name of a file in it, and its size. */
const JournalFile = z.tuple([
  z.string().regex(/^[0-9a-f]{8}$/),
  z.string().regex(/^\w[\w.-]*$/),
  z.int().nonnegative(),
]);
type JournalFile = z.infer<typeof JournalFile>;
const MANIFEST = {
  version: 2,
  schema: z.strictObject({
    root: z.string(),
    snapshots: z.array(Snapshot),
    visits: z.array(Visit),
    restores: z.array(Restore).default([]),
    files: z.array(JournalFile).default([]),
  }),
};

/** Takes one file's records, and stores it unless `path` is undefined. */
async function receiveFile(records: AsyncIterator<Buffer, void>, size: number, path: string | undefined) {
  const arriving = path && join(makePrivateFolder(dirname(path)), "arriving.part");
  if (arriving) writeFileSync(arriving, "", { mode: 0o600 });
  for (let at = 0; at < size; at += CHUNK_BYTES) {
    const { value } = await records.next();
    if (arriving && value) appendFileSync(arriving, value);
  }
  if (arriving) renameSync(arriving, path);
}

/** The ended visits whose two snapshots are both among `snapshots`, or that have none. */
function visitsWithin(visits: readonly Visit[], snapshots: readonly Snapshot[]): Visit[] {
  const ids = new Set(snapshots.map(({ id }) => id));
  return visits.filter(
    ({ before, end, lacksSnapshot }) => end && (lacksSnapshot ?? (ids.has(before) && ids.has(end.after))),
  );
}

interface SnapshotExport extends StoreOptions {
  file: string;
  passphrase: string;
  overwrite?: boolean;
  /** Default: all. */
  ids?: readonly string[];
}

export async function exportSnapshots(state: SnapshotHost, asked: SnapshotExport) {
  // Only an ended visit can be undone elsewhere, and its journal may hold the only copy of a file.
  if (!asked.ids) await settleVisit(state, asked);
  return withStore(state, asked, async (store) => {
    const { objects, root } = store;
    const catalog = store.catalog.read();
    const chosen = asked.ids?.map((id) => snapshotOf(store, id).id);
    const snapshots = catalog.snapshots.filter(({ id }) => chosen?.includes(id) ?? true);
    const visits = visitsWithin(catalog.visits, snapshots).filter((each) => !chosen || !each.lacksSnapshot);
    const restores = chosen ? [] : catalog.restores;
    const needed = await neededBy(store, { snapshots, visits }, (_, id) => {
      throw new ToolHostError(
        "ChecksumMismatch",
        `Part of ${id} is damaged. See tool-host doctor, or name the snapshots to export.`,
      );
    });
    const files = [...visits, ...restores].flatMap(({ id }) => {
      const { folder } = store.journal(id);
      return entriesIn(folder).map(({ name }): JournalFile => [id, name, statSync(join(folder, name)).size]);
    });
    const manifest = { version: MANIFEST.version, root, snapshots, visits, restores, files };
    function* records() {
      yield Buffer.from(JSON.stringify(manifest));
      for (const [id, name, size] of files)
        yield* readChunks(openSync(store.journal(id).keptAt(name), "r"), size);
      for (const [object, mark] of needed.entries())
        if (mark !== 0) yield objects.get(objects.index.hashOf(object));
    }
    const bytes = await writeSealed(asked.file, records(), { ...asked, kind: KIND });
    await auditOwner(store, events.exported.of({ file: asked.file, count: snapshots.length }));
    const open = openVisit(catalog);
    if (open && snapshots.some(({ id }) => id === open.before))
      state.notify(
        `Warning: the latest visit is still open, so it is left out, and undo will not know of it after an import. To go back to before it: tool-host snapshot restore ${open.before}`,
      );
    return { snapshots: snapshots.map(({ id }) => id), bytes };
  });
}

interface SnapshotImport extends Omit<StoreOptions, "root"> {
  file: string;
  passphrase: string;
  /** Says which folder the snapshots are to belong to, given the one that they were taken of. */
  rootFor: (exported: string) => string;
}

/** Adds an export's snapshots to a store. The file is checked whole first, and the workspace is not touched. */
export async function importSnapshots(state: SnapshotHost, asked: SnapshotImport) {
  const sealed = await SealedFile.open(asked.file, { ...asked, kind: KIND });
  try {
    const records = sealed.records();
    const manifest = parseState(asked.file, (await records.next()).value ?? Buffer.alloc(0), MANIFEST);
    const root = asked.rootFor(manifest.root);
    return await withStore(state, { ...asked, root }, async (store) => {
      const { objects, catalog } = store;
      await catalog.update(() => undefined);
      const before = catalog.read();
      const known = new Set([...before.snapshots, ...before.visits, ...before.restores].map(({ id }) => id));
      for (const [id, name, size] of manifest.files)
        await receiveFile(records, size, known.has(id) ? undefined : join(store.journal(id).folder, name));
      for await (const object of records) {
        objects.put(object);
        await objects.pace();
      }
      await objects.flush();
      await neededBy(store, manifest, () => {
        throw new ToolHostError(
          "ChecksumMismatch",
          `${asked.file} lacks part of its snapshots. None was imported.`,
        );
      });
      const added = await catalog.update((draft) => {
        const isNew = ({ id }: { id: string }) => !known.has(id);
        const [fresh, importedAt] = [manifest.snapshots.filter(isNew), new Date().toISOString()];
        const stamped = <T>(each: T) => ({ ...each, importedAt });
        draft.snapshots.push(...fresh.map(stamped));
        draft.restores.unshift(...manifest.restores.filter(isNew).map(stamped));
        forgetRepaired(draft, store);
        draft.snapshots.sort((a, b) => a.time.localeCompare(b.time));
        draft.visits.push(...visitsWithin(manifest.visits, manifest.snapshots).filter(isNew).map(stamped));
        draft.visits.sort((a, b) => Number(!a.end) - Number(!b.end) || a.began.localeCompare(b.began));
        return fresh.length;
      });
      await auditOwner(store, events.imported.of({ file: asked.file, count: added }));
      return { root, snapshots: manifest.snapshots.map(({ id }) => id), added };
    });
  } finally {
    await sealed.close();
  }
}
