// What the owner's commands and window do with snapshots. It loads the store and undo: see `loadSnapshots`.
export { exportSnapshots, importSnapshots } from "./archive.ts";
export { chooseDestination, chooseFolder, chooseId, choosePaths, folderAt, knownFolders } from "./choose.ts";
export { diffSnapshots } from "./diff.ts";
export { LocalUndo } from "./local.ts";
export { followMoves } from "./moves.ts";
export {
  collectSnapshots,
  completeSnapshots,
  createSnapshot,
  deleteSnapshots,
  settleVisit,
  showSnapshot,
} from "./owner.ts";
export { listVersions, previewRestore, recordLatest, restore } from "./restore.ts";
export { withStore } from "./store/store.ts";
export { summarizeVisit } from "./summary.ts";
