export { exportMachine, requireExportable } from "./export.ts";
export * from "./import.ts";
export { holdsState, REPLACED } from "./layout.ts";
export { splitPair } from "./path-map.ts";
