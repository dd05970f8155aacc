// How a shared server is started. All of that is kept in the credential store.
import { homedir } from "node:os";
import type { HostEnvironment } from "@tool-host/core";
import { type Definition, filledIn, McpEndpoint } from "@tool-host/system";
import type { StoredServer } from "./store.ts";

/** A server of the owner's, ready to start for the workspace at `root`. */
export const forWorkspace = (
  definition: Definition,
  variables: NodeJS.ProcessEnv,
  root: string | undefined,
) =>
  filledIn({ ...definition, isShared: true }, { ...variables, workspaceFolder: root, userHome: homedir() });

export async function definitionOf(
  { credentials }: HostEnvironment,
  { name, id, values, variables, filter }: StoredServer,
  root: string | undefined,
): Promise<Definition> {
  const secret = async (stored: string) => {
    const value = await credentials.get(stored);
    if (value === undefined)
      throw new Error("its settings are gone from the credential store; share it again");
    return value;
  };
  const secrets = async (names: Record<string, string>) => {
    const found: Record<string, string> = {};
    for (const [key, stored] of Object.entries(names)) found[key] = await secret(stored);
    return found;
  };
  const endpoint = McpEndpoint.parse(JSON.parse(await secret(id)));
  return forWorkspace(
    { name, endpoint, values: await secrets(values), filter },
    await secrets(variables),
    root,
  );
}
