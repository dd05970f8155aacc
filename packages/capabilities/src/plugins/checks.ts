import { join } from "node:path";
import { type CapabilityCheck, type CheckedAgent, posixLine } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { type Added, AddedPlugins, readManifest, uninstalledIn } from "./agent/added.ts";
import { PluginApprovals } from "./host/approvals.ts";
import { MANIFEST_FILE } from "./manifest.ts";
import { requireOwnBuild } from "./native.ts";
import { listPlugin } from "./pack.ts";
import { maxPluginBytes } from "./settings.ts";

function inspect({ config }: DoctorRun, { builtinTools }: CheckedAgent, { name, path }: Added): CheckResult {
  const forget = posixLine(["tool-host", "plugin", "remove", name]);
  try {
    const { manifest } = readManifest(path, builtinTools);
    if (manifest.name !== name)
      return fault(`It is now called ${manifest.name}.`, posixLine(["tool-host", "plugin", "add", path]));
    const { files } = listPlugin(path, config.get(maxPluginBytes));
    if (!files.some((file) => file.path === manifest.main))
      throw new Error(`${join(path, MANIFEST_FILE)} names ${manifest.main}, which is not there.`);
    const missing = uninstalledIn(path).join(", ");
    if (missing)
      return fault(`Its own node_modules lacks ${missing}.`, posixLine(["npm", "install", "--prefix", path]));
    return fine(`Version ${manifest.version} is whole.`);
  } catch (error) {
    return fault(messageOf(error), `Correct it, or forget it: ${forget}`);
  }
}

const pluginCheck: CapabilityCheck = {
  id: "plugin",
  before: "skill",
  // Longer than the deadline that each plugin has by itself.
  seconds: 20,

  /** Looks at each plugin's files and secrets. It runs none of their code. */
  async onAgent(doctor, _, agent) {
    const plugins = new AddedPlugins(agent.state, agent.builtinTools);
    const each = (doctor.read(plugins.file.path, () => plugins.list()) ?? []).map((added) => {
      const fix = posixLine(["tool-host", "plugin", "set", added.name, "KEY"]);
      return doctor.check({ id: "plugin", subject: added.name, fix }, async () => {
        if (agent.hasSecrets) await plugins.settingsOf(added);
        return inspect(doctor, agent, added);
      });
    });
    await Promise.all(each);
    return [];
  },

  /** A bundle that is not here is sent again, so only one that cannot run on this machine is at fault. */
  onHost(doctor, _, { state, pairings }) {
    const { file, bundles } = new PluginApprovals(state);
    const approved = (doctor.read(file.path, () => file.read().approved) ?? []).filter((approval) =>
      pairings.some(({ pairingId }) => pairingId === approval.pairingId),
    );
    return approved.map(({ name: subject, version, fingerprint }) => {
      try {
        requireOwnBuild(subject, bundles.find(fingerprint)?.builds ?? []);
        return { subject, ...fine(`Version ${version} is approved.`) };
      } catch (error) {
        const fix = `tool-host approvals withdraw ${fingerprint.slice(0, 12)}`;
        return { subject, ...fault(messageOf(error), fix) };
      }
    });
  },
};

export const checks = [pluginCheck];
