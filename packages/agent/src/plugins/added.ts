import { builtinTools } from "@tool-host/capabilities";
import * as plugins from "@tool-host/capabilities/plugins";
import type { AgentState } from "../machines/agent-state.ts";

export { type Added, uninstalledIn } from "@tool-host/capabilities/plugins";

export const readManifest = (folder: string) => plugins.readManifest(folder, builtinTools);

export class AddedPlugins extends plugins.AddedPlugins {
  constructor(state: AgentState) {
    super(state, builtinTools);
  }
}
