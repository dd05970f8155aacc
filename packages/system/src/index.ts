export * from "./checks/repairs.ts";
export * from "./disk/cache.ts";
export * from "./disk/extended-attributes.ts";
export * from "./disk/file-stamp.ts";
export * from "./disk/flush.ts";
export * from "./disk/folder-stamps.ts";
export * from "./disk/glob.ts";
export * from "./disk/hash-index.ts";
export * from "./disk/in-use.ts";
export * from "./disk/listing.ts";
export * from "./disk/move.ts";
export * from "./disk/names.ts";
export * from "./disk/open-file.ts";
export * from "./disk/pinned-folder.ts";
export * from "./disk/rewrite.ts";
export * from "./disk/temporary-files.ts";
export * as trees from "./disk/tree.ts";
export * from "./disk/path-lock.ts";
export * from "./disk/walk.ts";
export * from "./disk/watcher.ts";
export * from "./disk/whole-file.ts";
export * from "./disk/writers.ts";
export * from "./documents.ts";
export * from "./images/limits.ts";
export * from "./jobs/output.ts";
export * from "./jobs/reading.ts";
export * from "./jobs/record.ts";
export * from "./jobs/stop-reasons.ts";
export * from "./jobs/store.ts";
export * from "./mcp/definition.ts";
export * from "./mcp/names.ts";
export * from "./mcp/schemas.ts";
export { describeEndpoint } from "./mcp/secrets.ts";
export * from "./processes/child.ts";
export * from "./processes/environment.ts";
export { loginEnvironment, type LoginShell, loginShell } from "./processes/login-shell.ts";
export * from "./processes/processes.ts";
export * from "./processes/shell.ts";
export * from "./processes/signals.ts";
export * from "./sandbox/causes.ts";
export * as sandboxEvents from "./sandbox/events.ts";
export * from "./sites/hubs.ts";
export * from "./sandbox/private-tmp.ts";
export * from "./sandbox/remove-folder.ts";
export { type SetAsideEntry, type SetAsideGroup, SetAsideList } from "./sandbox/set-aside.ts";
export * from "./sandbox/support.ts";
export * from "./screens/brief.ts";
export * from "./screens/decoder.ts";
export * from "./screens/emulator.ts";
export * from "./screens/overwrites.ts";
export * from "./screens/pipe-screen.ts";
export * from "./search/ripgrep.ts";
export * from "./search/tracked.ts";
export * from "./sweep.ts";
export * from "./text/detect.ts";
export * from "./text/encodings.ts";
export * from "./text/line-endings.ts";
export * from "./undo/journal.ts";
export * from "./undo/local-visits.ts";
export * from "./undo/recorder.ts";
export * from "./undo/version.ts";

export const loadImages = () => import("./images/fit.ts");

export type { McpClient, McpFailure, McpTool } from "./mcp/client.ts";
export const loadMcpClient = () => import("./mcp/client.ts");

/** Only `doctor` needs these. */
export const loadSystemChecks = () => import("./checks/index.ts");

export type { Loopback } from "./sandbox/loopback.ts";
export const loadLoopback = () => import("./sandbox/loopback.ts");

export type { DialOptions, Gate, SiteGate, SiteProxy, Target } from "./sites/index.ts";
export const loadSites = () => import("./sites/index.ts");

export type { ApprovedWrites } from "./sandbox/make-way.ts";
export const loadMakeWay = () => import("./sandbox/make-way.ts");

export type { Part } from "./sandbox/contents.ts";
export const loadPutBack = () => import("./sandbox/put-back.ts");
