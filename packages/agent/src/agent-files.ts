// What reads the agent's own files, for commands that need no agent.

export { History } from "./loop/history.ts";
export { ServerList } from "./mcp-servers/server-list.ts";
export { Providers } from "./providers/providers.ts";
export { skillFoldersIn } from "./skills/sources.ts";
