import { fileURLToPath } from "node:url";

const nodeRunning = (path: string) => [process.execPath, fileURLToPath(new URL(path, import.meta.url))];

/** The command of a real third-party server, on stdio. */
export const EVERYTHING = nodeRunning(
  "../node_modules/@modelcontextprotocol/server-everything/dist/index.js",
);

/** The command of a server that misbehaves when asked to. */
export const UNRULY = nodeRunning("./unruly-mcp-server.mjs");

/** Takes the folders that it may use. */
export const FILESYSTEM = nodeRunning(
  "../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);

/** Takes a JSON file of its tools, which it reads anew for each listing. */
export const SHIFTING = nodeRunning("./shifting-mcp-server.mjs");
