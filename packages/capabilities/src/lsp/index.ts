export * from "./servers.ts";
