// What `npm run package` makes a download of.
export { filesOf, modeOf, tarOf } from "./archive.ts";
export { fetchPackages } from "./native-packages.ts";
export { nodeRuntime } from "./node-runtime.ts";
export { copyProgram, putNode, TARGETS } from "./program.ts";
