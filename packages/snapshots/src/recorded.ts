import { join } from "node:path";
import type { JournalLine } from "@tool-host/system";
import { linesOf } from "./record.ts";
import type { SnapshotDirectory, Visit } from "./store/catalog.ts";
import { Objects } from "./store/objects.ts";
import { NEVER } from "./store/store.ts";
import { Contents } from "./undo/contents.ts";

/**
 * Runs `work` on a visit as its journal stands. It takes no lock, so no call waits for it. In return it can fail while old
 * snapshots are being collected.
 */
export async function readVisit<T>(
  directory: SnapshotDirectory,
  visit: Visit,
  work: (lines: JournalLine[], contents: Contents) => Promise<T>,
): Promise<T> {
  // Before the packs, so that they hold every checkpoint that is named.
  const lines = [...linesOf(directory, visit)];
  const objects = await Objects.open(join(directory.folder, "packs"), NEVER, { isLocked: false });
  return work(lines, new Contents(NEVER, objects)).finally(() => objects.close());
}
