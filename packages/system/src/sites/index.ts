export * from "./dial.ts";
export * from "./gate.ts";
export * from "./proxy.ts";
export * from "./sandbox-servers.ts";
