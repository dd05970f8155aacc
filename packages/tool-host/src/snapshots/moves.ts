import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { randomId } from "@tool-host/protocol";
import { entriesIn, folderIdentity } from "@tool-host/tools";
import type { HostState } from "../state/host-state.ts";
import { Shelf } from "./store/catalog.ts";

// A store belongs to its folder, and not to the folder's path. It is named after the path, so it is renamed to follow.

/** Where the store's folder is now, if it has moved and is shared there, or has made way for another beside it. */
function newPlaceOf({ root, catalog }: Shelf, shared: readonly string[]): string | undefined {
  const [{ identity }, here] = [catalog.read(), folderIdentity(root)];
  if (identity === undefined || identity === here) return undefined;
  const beside =
    here === undefined ? [] : entriesIn(dirname(root)).map(({ name }) => join(dirname(root), name));
  return [...shared, ...beside].find((path) => folderIdentity(path) === identity);
}

async function move(state: HostState, shelf: Shelf, root: string): Promise<void> {
  const [{ withShelf }, { askHost }] = await Promise.all([import("./store/store.ts"), import("./owner.ts")]);
  await withShelf(shelf, {}, async () => {
    if (!shelf.catalog.readStored()) return;
    await askHost(state, shelf, "moved");
    await shelf.catalog.update((draft) => {
      (draft.formerly ??= []).push({ root: draft.root, until: new Date().toISOString() });
      draft.root = root;
    });
    Shelf.all(state.snapshotsFolder, () => undefined);
  });
}

/** Gives each store whose folder has moved to that folder's new path. */
export async function followMoves(state: HostState): Promise<void> {
  const shared = state.livePairings().flatMap(({ workspaces }) => workspaces.map(({ path }) => path));
  const nextMove = () => {
    for (const shelf of Shelf.all(state.snapshotsFolder, () => undefined)) {
      const root = newPlaceOf(shelf, shared);
      const taken = root === undefined ? undefined : new Shelf(state.snapshotsFolder, root);
      if (taken && taken.catalog.readStored()?.identity !== shelf.catalog.read().identity)
        return { shelf, taken };
    }
    return undefined;
  };
  if (!nextMove()) return;
  const { withShelf } = await import("./store/store.ts");
  // One task at a time, or the second would clear away the store that the first has just put in its place.
  await withShelf({ folder: join(state.snapshotsFolder, "moves") }, {}, async () => {
    for (let next, left = 2 * shared.length + 8; left > 0 && (next = nextMove()); left--) {
      const { shelf, taken } = next;
      // The store of the folder that was there before waits under a path that is nobody's, until its own turns up.
      if (existsSync(taken.catalog.path)) await move(state, taken, `${taken.root} (replaced ${randomId(2)})`);
      if (existsSync(taken.catalog.path)) return;
      rmSync(taken.folder, { recursive: true, force: true });
      await move(state, shelf, taken.root);
    }
  });
}
