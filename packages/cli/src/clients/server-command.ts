import { resolve } from "node:path";
import { loadInstall } from "@tool-host/admin";
import { resolveHome } from "@tool-host/platform";
import type { ServerCommand } from "./client.ts";

/** `tool-host mcp FLAGS`. Every path is absolute: a client starts it in a folder, and with a PATH, of its own. */
export async function serverCommand(flags: string[]): Promise<ServerCommand> {
  const { lastingPath } = await loadInstall();
  const { TOOL_HOST_HOME, TOOL_HOST_CREDENTIALS } = process.env;
  const env = {
    ...(TOOL_HOST_HOME && { TOOL_HOST_HOME: resolveHome() }),
    ...(TOOL_HOST_CREDENTIALS && { TOOL_HOST_CREDENTIALS }),
  };
  return {
    command: lastingPath(process.execPath),
    args: [resolve(process.argv[1] ?? ""), "mcp", ...flags],
    ...(Object.keys(env).length > 0 && { env }),
  };
}
