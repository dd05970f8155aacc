// Where a shared server's program lies and starts. It runs outside any sandbox, so an agent must not get to change it.
import { homedir } from "node:os";
import { isAbsolute, resolve } from "node:path";
import { isWithin, look, type McpServerDefinition, realPath, type Words } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";

const withoutFlag = (word: string) => word.replace(/^--?[\w-]+=/, "");

/**
 * The folder in which a server is added is often shared, and `npx`, `uvx` and Python run code that they find where they
 * start. So it starts in the home folder instead, unless its command names a path from the `current` one.
 */
export function withStartFolder(definition: McpServerDefinition, current: string): McpServerDefinition {
  const { endpoint } = definition;
  if (endpoint.type !== "stdio" || endpoint.cwd !== current) return definition;
  const isFromHere = (word: string) =>
    word !== "" && !isAbsolute(word) && orUndefined(() => look(resolve(current, word))) !== undefined;
  const needsIt = [endpoint.command, ...endpoint.args].map(withoutFlag).some(isFromHere);
  return needsIt ? definition : { ...definition, endpoint: { ...endpoint, cwd: homedir() } };
}

/** A warning if the server starts in one of the `shared` folders, or is given a file there. */
export function exposureOf({ name, endpoint }: McpServerDefinition, shared: string[]): Words[] {
  if (endpoint.type !== "stdio") return [];
  const folder = resolve(expandHome(endpoint.cwd));
  const files = [endpoint.command, ...endpoint.args]
    .map((word) => resolve(folder, withoutFlag(word)))
    .filter((path) => orUndefined(() => look(realPath(path))?.isFile()));
  const path = [...files, folder].find((each) => shared.some((root) => isWithin(root, realPath(each))));
  if (path === undefined) return [];
  return [
    {
      en: `${name} uses ${path}, which is shared. An assistant that changes files there may change what ${name} does, outside any sandbox.`,
      zh: `${name} 会用到已共享的 ${path}。助手改动那里的文件，就可能改变 ${name} 在沙盒之外所做的事。`,
    },
  ];
}
