import { existsSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotDirectory } from "./catalog.ts";

export type StoreFault =
  | { kind: "pack-missing"; pack: string }
  | { kind: "contents-lost" }
  | { kind: "uncovered"; snapshot: string; count: number };

/** What is known to be wrong with a store without reading its packs. It throws if the catalog cannot be read. */
export function storeFault({ folder, catalog }: SnapshotDirectory): StoreFault | undefined {
  const { snapshots, packs = [], damaged = [] } = catalog.read();
  const packAt = (name: string) => join(folder, "packs", name);
  // The store's lock is not held, so a pack may have been collected meanwhile.
  const lost = packs.find((name) => !existsSync(packAt(name)) && catalog.read().packs?.includes(name));
  if (lost !== undefined) return { kind: "pack-missing", pack: packAt(lost) };
  if (damaged.length > 0) return { kind: "contents-lost" };
  const { id = "", uncovered = 0 } = snapshots.at(-1) ?? {};
  return uncovered > 0 ? { kind: "uncovered", snapshot: id, count: uncovered } : undefined;
}
