export { exportSnapshots, importSnapshots } from "./archive.ts";
export { chooseDestination, chooseFolder, chooseId, choosePaths, folderAt, knownFolders } from "./choose.ts";
export { diffSnapshots } from "./diff.ts";
export { collectSnapshots, createSnapshot, deleteSnapshots, settleVisit, showSnapshot } from "./owner.ts";
export { previewRestore, restore } from "./restore.ts";
