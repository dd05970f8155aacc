import { serversJson, type Snippet } from "./client.ts";

export const snippet: Snippet = {
  file: "~/.cursor/mcp.json, or .cursor/mcp.json in your project",
  text: (server) => serversJson({ type: "stdio", ...server }),
};
