import type { ServerSharing, SharedServer } from "@tool-host/core";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import { tellHost } from "./control.ts";
import { dropAllowing } from "./rules.ts";

const serviceOf = (state: HostState) => state.services.find(({ servers }) => servers)?.servers;

export const sharedServers = (state: HostState): SharedServer[] => serviceOf(state)?.list() ?? [];

/** What the owner can do about shared MCP servers. A running host follows each change before it resolves. */
export async function serverSharing(state: HostState): Promise<Omit<ServerSharing, "list" | "isAbout">> {
  const sharing = await serviceOf(state)?.load();
  if (!sharing) throw new ToolHostError("InvalidInput", "This build shares no MCP servers.");
  const told = <T>(change: Promise<T>) => change.finally(() => tellHost(state, "reload"));
  return {
    find: () => sharing.find(),
    review: (name) => sharing.review(name),
    share: (servers, signal) => told(sharing.share(servers, signal)),
    check: (name, signal) => told(sharing.check(name, signal)),
    accept: (name, fingerprint) => told(sharing.accept(name, fingerprint)),
    async remove(name) {
      await told(sharing.remove(name));
      // They would otherwise allow whatever is next shared under that name.
      await dropAllowing(state, (rule) => sharing.isAbout(rule, name)).catch((error: unknown) =>
        state.notify(`The rules that allow ${name} could not be removed: ${messageOf(error)}`),
      );
    },
  };
}
