import { createHash } from "node:crypto";

const MAX_NAME_CHARACTERS = 64;

/** Without `__`, so that `mcp__SERVER__TOOL` can be read in only one way. */
export const MCP_SERVER_NAME = /^(?=.{1,32}$)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/;

/** What a host offers of all its servers together, and an agent takes from one host. */
export const MAX_SHARED_TOOLS = 512;
export const MAX_SHARED_TOOL_CHARACTERS = 32 * 1024;

/** `mcp__SERVER__TOOL`. A name that had to be changed ends in a hash of the true one, so that no two become one. */
export function mcpToolName(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (name.length <= MAX_NAME_CHARACTERS && /^[\w-]+$/.test(name)) return name;
  const hash = createHash("sha256").update(tool).digest("hex").slice(0, 6);
  return `${name.replace(/[^\w-]/g, "_").slice(0, MAX_NAME_CHARACTERS - 7)}_${hash}`;
}

/** Undefined for a name of another form. */
export function splitMcpToolName(name: string): { server: string; tool: string } | undefined {
  const [, server, tool] = /^mcp__(.+?)__(.*)/i.exec(name) ?? [];
  return server === undefined || tool === undefined ? undefined : { server, tool };
}
