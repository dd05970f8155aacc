import { spaced } from "@tool-host/capabilities/plugins";
import type { HostState } from "../state/host-state.ts";
import { approvedPlugins, withdrawPlugin } from "./plugins.ts";

/** What the owner has approved from now on, by capability. */
export const lastingApprovals = (state: HostState) => [
  {
    capability: "plugins",
    title: { en: "Allowed plugins", zh: "已允许的插件" },
    approvals: approvedPlugins(state).map(({ agent, name, version, tools, fingerprint }) => ({
      id: fingerprint,
      agent,
      name: `${name} ${version}`,
      detail: `${tools.join(", ")} · ${spaced(fingerprint.slice(0, 16))}`,
    })),
  },
];

export async function withdrawApproval(state: HostState, capability: string, id: string): Promise<void> {
  if (capability === "plugins") await withdrawPlugin(state, id);
}
