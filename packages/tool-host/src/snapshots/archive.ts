import { parseState, SealedFile, writeSealed } from "@tool-host/platform";
import { hasCode, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { HostState } from "../state/host-state.ts";
import { recordDeed } from "./owner.ts";
import { openVisit, Snapshot, Visit } from "./store/catalog.ts";
import { neededBy } from "./store/collect.ts";
import { snapshotOf, type Use, withStore } from "./store/store.ts";

// An export is a sealed file. Its first record is the manifest, and each other is one object that the snapshots need.

const KIND = "snapshots";
const MANIFEST = {
  version: 1,
  schema: z.strictObject({ root: z.string(), snapshots: z.array(Snapshot), visits: z.array(Visit) }),
};

/** The ended visits whose two snapshots are both among `snapshots`. */
function visitsWithin(visits: readonly Visit[], snapshots: readonly Snapshot[]): Visit[] {
  const ids = new Set(snapshots.map(({ id }) => id));
  return visits.filter(({ before, end }) => end && ids.has(before) && ids.has(end.after));
}

export interface Exporting extends Use {
  file: string;
  passphrase: string;
  overwrite?: boolean;
  /** Default: all. */
  ids?: readonly string[];
}

export function exportSnapshots(state: HostState, asked: Exporting) {
  return withStore(state, asked, async (store) => {
    const { objects, root } = store;
    const catalog = store.catalog.read();
    const chosen = asked.ids?.map((id) => snapshotOf(store, id).id);
    const snapshots = catalog.snapshots.filter(({ id }) => chosen?.includes(id) ?? true);
    const needed = await neededBy(objects, snapshots);
    function* records() {
      const visits = visitsWithin(catalog.visits, snapshots);
      yield Buffer.from(JSON.stringify({ version: MANIFEST.version, root, snapshots, visits }));
      for (const [object, mark] of needed.entries())
        if (mark !== 0) yield objects.get(objects.index.hashOf(object));
    }
    const bytes = await writeSealed(asked.file, records(), { ...asked, kind: KIND });
    await recordDeed(store, `exported snapshots to ${asked.file}: ${snapshots.length}`);
    const open = openVisit(catalog);
    if (open && snapshots.some(({ id }) => id === open.before))
      state.notify(
        `Warning: the latest visit is still open, so it is left out, and undo will not know of it after an import. To go back to before it: tool-host snapshot restore ${open.before}`,
      );
    return { snapshots: snapshots.map(({ id }) => id), bytes };
  });
}

export interface Importing extends Omit<Use, "root"> {
  file: string;
  passphrase: string;
  /** Says which folder the snapshots are to belong to, given the one that they were taken of. */
  rootFor: (exported: string) => string;
}

/** Adds an export's snapshots to a store. The file is checked whole first, and the workspace is not touched. */
export async function importSnapshots(state: HostState, asked: Importing) {
  const sealed = await SealedFile.open(asked.file, { ...asked, kind: KIND });
  try {
    const records = sealed.records();
    const manifest = parseState(asked.file, (await records.next()).value ?? Buffer.alloc(0), MANIFEST);
    const root = asked.rootFor(manifest.root);
    return await withStore(state, { ...asked, root }, async (store) => {
      const { objects, catalog } = store;
      await catalog.update(() => undefined);
      for await (const object of records) {
        objects.put(object);
        await objects.breathe();
      }
      await objects.flush();
      await neededBy(objects, manifest.snapshots).catch((error: unknown) => {
        if (!hasCode(error, "ChecksumMismatch")) throw error;
        throw new ToolHostError(error.code, `${asked.file} lacks part of its snapshots. None was imported.`);
      });
      const added = await catalog.update((draft) => {
        const known = new Set([...draft.snapshots, ...draft.visits].map(({ id }) => id));
        const isNew = ({ id }: { id: string }) => !known.has(id);
        const [fresh, importedAt] = [manifest.snapshots.filter(isNew), new Date().toISOString()];
        draft.snapshots.push(...fresh.map((snapshot) => ({ ...snapshot, importedAt })));
        draft.snapshots.sort((a, b) => a.time.localeCompare(b.time));
        draft.visits.push(...visitsWithin(manifest.visits, manifest.snapshots).filter(isNew));
        draft.visits.sort((a, b) => Number(!a.end) - Number(!b.end) || a.began.localeCompare(b.began));
        return fresh.length;
      });
      await recordDeed(store, `imported snapshots from ${asked.file}: ${added}`);
      return { root, snapshots: manifest.snapshots.map(({ id }) => id), added };
    });
  } finally {
    await sealed.close();
  }
}
