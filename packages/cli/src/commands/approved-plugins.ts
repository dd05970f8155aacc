import { PluginApprovals } from "@tool-host/capabilities/plugins";
import type { Command } from "commander";
import { dataCommand } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { type JsonFlag, localTime, notice, report, table } from "../terminal/output.ts";

const SHOWN_DIGITS = 16;

async function list(flags: JsonFlag): Promise<void> {
  const plugins = new PluginApprovals((await loadHost()).state).list();
  const rows = table([
    ["PLUGIN", "VERSION", "FINGERPRINT", "FOR", "SINCE", "TOOLS"],
    ...plugins.map(({ name, version, fingerprint, agent, approvedAt, tools }) => [
      name,
      version,
      fingerprint.slice(0, SHOWN_DIGITS),
      agent,
      localTime(approvedAt),
      tools.join(", "),
    ]),
  ]);
  report(flags, { plugins }, plugins.length > 0 ? rows : ["No plugin is approved on this machine."]);
}

async function withdraw(plugin: string, flags: JsonFlag): Promise<void> {
  const { host, state } = await loadHost();
  const withdrawn = await new PluginApprovals(state).withdraw(plugin);
  await host.tellHost(state, "reload");
  if (state.livePairings().some(({ mode }) => mode === "full"))
    notice(
      "Warning: in full mode a plugin needs no approval. To stop plugins: tool-host policy set group:plugin deny.",
    );
  const lines = withdrawn.map(
    ({ name, version, fingerprint, agent }) =>
      `${name} ${version} (${fingerprint.slice(0, SHOWN_DIGITS)}) is no longer approved for ${agent}.`,
  );
  report(flags, { withdrawn }, lines);
}

export function declareApprovedPlugins(approvals: Command): void {
  dataCommand(approvals, "plugins", "Show the plugins that the owner has approved").action(list);
  dataCommand(approvals, "withdraw", "Take back a plugin's approval, and end it", "counter")
    .argument("<plugin>", "its name, for every version, or the start of one fingerprint")
    .action(withdraw);
}
