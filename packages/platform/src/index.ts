export * from "./config.ts";
export * from "./credentials.ts";
export * from "./desktop.ts";
export * from "./disks.ts";
export * from "./doctor.ts";
export * from "./enrolled-agents.ts";
export * from "./file-errors.ts";
export * from "./handover.ts";
export * from "./home.ts";
export * from "./local-hub.ts";
export * from "./local-socket.ts";
export * from "./lock.ts";
export * from "./log.ts";
export * from "./peer-user.ts";
export * from "./process-identity.ts";
export * from "./sealed-file.ts";
export * from "./setting.ts";
export * from "./settings-faults.ts";
export * from "./settings-text.ts";
export { descriptorOf, withOnRead } from "./socket-handles.ts";
export * from "./state-file.ts";
export { isSwapping, swapState } from "./state-swap.ts";
export * from "./version.ts";

/** The checks that `doctor` makes for more than one role. */
export const loadPlatformChecks = () => import("./checks.ts");

export const loadPrivatePage = () => import("./private-page.ts");
