import { join } from "node:path";
import { listPlugin, MANIFEST_FILE, maxPluginBytes } from "@tool-host/capabilities/plugins";
import { posixLine } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import { type Added, AddedPlugins, readManifest, uninstalledIn } from "../plugins/added.ts";

function remarkOn({ config }: DoctorRun, { name, path }: Added): CheckResult {
  const forget = posixLine(["tool-host", "plugin", "remove", name]);
  try {
    const { manifest } = readManifest(path);
    if (manifest.name !== name)
      return fault(`It is now called ${manifest.name}.`, posixLine(["tool-host", "plugin", "add", path]));
    const { files } = listPlugin(path, config.get(maxPluginBytes));
    if (!files.some((file) => file.path === manifest.main))
      throw new Error(`${join(path, MANIFEST_FILE)} names ${manifest.main}, which is not there.`);
    const lacking = uninstalledIn(path).join(", ");
    if (lacking)
      return fault(`Its own node_modules lacks ${lacking}.`, posixLine(["npm", "install", "--prefix", path]));
    return fine(`Version ${manifest.version} is whole.`);
  } catch (error) {
    return fault(messageOf(error), `Correct it, or forget it: ${forget}`);
  }
}

/** Looks at each plugin's files and secrets. It runs none of their code. */
export async function checkPlugins(doctor: DoctorRun, state: AgentState, hasSecrets: boolean): Promise<void> {
  const plugins = new AddedPlugins(state);
  const checks = (doctor.read(plugins.file.path, () => plugins.list()) ?? []).map((added) => {
    const fix = posixLine(["tool-host", "plugin", "set", added.name, "KEY"]);
    return doctor.check({ id: "plugin", subject: added.name, fix }, async () => {
      if (hasSecrets) await plugins.settingsOf(added);
      return remarkOn(doctor, added);
    });
  });
  await Promise.all(checks);
}
