import { existsSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesIn } from "@tool-host/core";
import { randomId } from "@tool-host/protocol";
import { folderIdentity } from "@tool-host/system";
import { sharedFolders, type SnapshotHost } from "./host.ts";
import { SnapshotDirectory } from "./store/catalog.ts";

// A store belongs to its folder, and not to the folder's path. It is named after the path, so it is renamed to follow.

/** Where the store's folder is now, if it has moved and is shared there, or has made way for another beside it. */
function newPlaceOf({ root, catalog }: SnapshotDirectory, shared: readonly string[]): string | undefined {
  const [{ identity }, here] = [catalog.read(), folderIdentity(root)];
  if (identity === undefined || identity === here) return undefined;
  const beside =
    here === undefined ? [] : entriesIn(dirname(root)).map(({ name }) => join(dirname(root), name));
  return [...shared, ...beside].find((path) => folderIdentity(path) === identity);
}

async function move(state: SnapshotHost, directory: SnapshotDirectory, root: string): Promise<void> {
  const { withDirectory } = await import("./store/store.ts");
  const { askHost } = await import("./owner.ts");
  await withDirectory(directory, {}, async () => {
    if (!directory.catalog.readStored()) return;
    await askHost(state, directory, "moved");
    await directory.catalog.update((draft) => {
      (draft.formerly ??= []).push({ root: draft.root, until: new Date().toISOString() });
      draft.root = root;
    });
    SnapshotDirectory.all(state.snapshotsFolder);
  });
}

/** Gives each store whose folder has moved to that folder's new path. */
export async function followMoves(state: SnapshotHost): Promise<void> {
  const shared = sharedFolders(state).map(({ path }) => path);
  const nextMove = () => {
    for (const directory of SnapshotDirectory.all(state.snapshotsFolder)) {
      const root = newPlaceOf(directory, shared);
      const taken = root === undefined ? undefined : new SnapshotDirectory(state.snapshotsFolder, root);
      if (taken && taken.catalog.readStored()?.identity !== directory.catalog.read().identity)
        return { directory, taken };
    }
    return undefined;
  };
  if (!nextMove()) return;
  const { withDirectory } = await import("./store/store.ts");
  // One task at a time, or the second would clear away the store that the first has just put in its place.
  await withDirectory({ folder: join(state.snapshotsFolder, "moves") }, {}, async () => {
    for (let next, left = 2 * shared.length + 8; left > 0 && (next = nextMove()); left--) {
      const { directory, taken } = next;
      // The store of the folder that was there before waits under a path that is nobody's, until its own turns up.
      if (existsSync(taken.catalog.path)) await move(state, taken, `${taken.root} (replaced ${randomId(2)})`);
      if (existsSync(taken.catalog.path)) return;
      rmSync(taken.folder, { recursive: true, force: true });
      await move(state, directory, taken.root);
    }
  });
}
