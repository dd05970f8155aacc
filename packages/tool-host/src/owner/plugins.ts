import { type Bundle, pluginEvents, pluginTool, remoteToolsOf } from "@tool-host/capabilities/plugins";
import type { Tool } from "@tool-host/core";
import { suggest, ToolHostError } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import type { PluginApproval } from "../state/plugin-approvals.ts";
import { tellHost } from "./control.ts";

const SHORTEST_PREFIX = 6;

export type ApprovedPlugin = Omit<PluginApproval, "pairingId"> & { agent: string };

/** An approval of a revoked pairing counts for nothing, since no pairing gets its id again. */
function shown(state: HostState, approvals: readonly PluginApproval[]): ApprovedPlugin[] {
  const agents = new Map(state.livePairings().map(({ pairingId, agent }) => [pairingId, agent.name]));
  return approvals.flatMap(({ pairingId, ...approval }) => {
    const agent = agents.get(pairingId);
    return agent === undefined ? [] : { ...approval, agent };
  });
}

export const approvedPlugins = (state: HostState) => shown(state, state.plugins.read().approved);

/** What cannot be recorded is not approved. */
export async function approvePlugin(
  state: HostState,
  { pairingId, agent }: Pick<Pairing, "pairingId" | "agent">,
  { fingerprint, manifest }: Bundle,
): Promise<void> {
  const { name, version } = manifest;
  await state.plugins.update(async (stored) => {
    await state.audit.append({
      ...pluginEvents.approved.of({ name, version, fingerprint }),
      agent: agent.name,
    });
    const approvedAt = new Date().toISOString();
    stored.approved.push({
      pairingId,
      fingerprint,
      name,
      version,
      tools: remoteToolsOf(manifest),
      approvedAt,
    });
  });
}

/** Withdraws every approval that `typed` names, by the plugin's name or the start of a fingerprint, and ends its processes. */
export async function withdrawPlugin(state: HostState, typed: string): Promise<ApprovedPlugin[]> {
  const isMeant = ({ name, fingerprint }: PluginApproval) =>
    name === typed || (typed.length >= SHORTEST_PREFIX && fingerprint.startsWith(typed.toLowerCase()));
  const withdrawn = await state.plugins.update((stored) => {
    const meant = shown(state, stored.approved.filter(isMeant));
    if (meant.length === 0) {
      const names = new Set(approvedPlugins(state).map(({ name }) => name));
      const next = names.size > 0 ? suggest(typed, [...names]) : "None is approved on this machine.";
      throw new ToolHostError("InvalidInput", `No approved plugin is called ${typed}. ${next}`);
    }
    stored.approved = stored.approved.filter((approval) => !isMeant(approval));
    return meant;
  });
  for (const { agent, name, version, fingerprint } of withdrawn) {
    const event = pluginEvents.withdrawn.of({ name, version, fingerprint });
    const unrecorded = await state.audit.tryAppend({ ...event, agent });
    if (unrecorded !== undefined) state.notify(`This was not recorded: ${unrecorded}`);
  }
  await tellHost(state, "reload");
  return withdrawn;
}

/** The tools of every plugin that this host has been sent or has approved. */
export function knownPluginTools(state: HostState): string[] {
  const held = state.bundles.list().flatMap(({ manifest }) => remoteToolsOf(manifest));
  return [...new Set([...held, ...approvedPlugins(state).flatMap(({ tools }) => tools)])];
}

/** A plugin's tool for `policy check`, from the bundle that was sent or loaded last. */
export function heldPluginTool(state: HostState, name: string): Tool | undefined {
  const bundle = state.bundles.list().find(({ manifest }) => remoteToolsOf(manifest).includes(name));
  if (!bundle) return undefined;
  return pluginTool(state.bundles, bundle, name, { ...bundle, conversationId: "", settings: {} });
}
