import type { CapabilityCheck } from "@tool-host/core";
import { fault, fine } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { PluginApprovals } from "./host/approvals.ts";
import { requireOwnBuild } from "./native.ts";

/** A bundle that is not here is sent again, so only one that cannot run on this machine is at fault. */
const approvedPlugins: CapabilityCheck = {
  id: "plugin",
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

export const checks = [approvedPlugins];
