export * from "./forward.ts";
export * from "./loopback.ts";
