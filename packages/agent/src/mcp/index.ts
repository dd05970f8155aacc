export { briefPlace } from "./briefing.ts";
export { mcpServerFactory } from "./service.ts";
export { serveMcpOnStdio } from "./stdio.ts";
