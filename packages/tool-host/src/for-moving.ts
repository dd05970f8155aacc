export const loadSnapshotStore = () => import("./snapshots/store/store.ts");
