export { mcpServerFactory } from "./service.ts";
export { serveMcpOnStdio } from "./stdio.ts";
