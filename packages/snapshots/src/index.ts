// A host loads these values at every start. The store and undo load on first use.
export type { SnapshotFolder } from "./choose.ts";
export * as snapshotEvents from "./events.ts";
export { StoreRequest } from "./host.ts";
export { followMoves } from "./moves.ts";
export type { LeftOut } from "./owner.ts";
export { type Restore, type Snapshot, SnapshotDirectory, type Visit } from "./store/catalog.ts";
export { type StoreFault, storeFault } from "./store/health.ts";
export type { PathChange, ChangeSummary } from "./undo/changes.ts";
export type { KeptVersion, UndoOutcome, UndoPreview, UndoOptions } from "./undo/undo.ts";
export { Visits } from "./visits.ts";

export const loadSnapshots = () => import("./commands.ts");

/** The check that `doctor` makes of the stores. */
export const loadSnapshotChecks = () => import("./checks.ts");
