import { join } from "node:path";
import type { HostEnvironment, PairedAgent } from "@tool-host/core";
import { StateFile } from "@tool-host/platform";
import { Fingerprint, PairingId, suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import * as events from "../events.ts";
import { remoteToolsOf } from "../manifest.ts";
import { BundleStore } from "../store.ts";
import type { Bundle } from "../unpack.ts";

const SHORTEST_PREFIX = 6;

/** The owner's yes to one bundle, for one pairing. */
const Approval = z.strictObject({
  pairingId: PairingId,
  fingerprint: Fingerprint,
  name: z.string(),
  version: z.string(),
  tools: z.array(z.string()),
  approvedAt: z.iso.datetime(),
});
type Approval = z.infer<typeof Approval>;

const FORMAT = { version: 1, schema: z.strictObject({ approved: z.array(Approval) }) };

/** The bundles that a host has been sent, and which of them its owner has approved. */
export class PluginApprovals {
  readonly file: StateFile<{ approved: Approval[] }>;
  readonly bundles: BundleStore;

  constructor(private readonly host: HostEnvironment) {
    this.file = new StateFile(join(host.folder, "plugins.json"), FORMAT, () => ({ approved: [] }));
    this.bundles = new BundleStore(join(host.folder, "bundles"), host.config, host.builtinTools);
  }

  /** An approval of a revoked pairing counts for nothing, since no pairing gets its id again. */
  list(approvals = this.file.read().approved) {
    const agents = new Map(this.host.livePairings().map(({ pairingId, agent }) => [pairingId, agent.name]));
    return approvals.flatMap(({ pairingId, ...approval }) => {
      const agent = agents.get(pairingId);
      return agent === undefined ? [] : { ...approval, agent };
    });
  }

  has(pairingId: string, { fingerprint }: Bundle): boolean {
    return this.file
      .read()
      .approved.some((each) => each.pairingId === pairingId && each.fingerprint === fingerprint);
  }

  /** What cannot be recorded is not approved. */
  async add({ pairingId, agent }: PairedAgent, { fingerprint, manifest }: Bundle): Promise<void> {
    const plugin = { name: manifest.name, version: manifest.version, fingerprint };
    await this.file.update(async ({ approved }) => {
      await this.host.audit.append({ ...events.approved.of(plugin), agent: agent.name });
      approved.push({
        pairingId,
        ...plugin,
        tools: remoteToolsOf(manifest),
        approvedAt: new Date().toISOString(),
      });
    });
  }

  /** Withdraws every approval that `typed` names, by the plugin's name or the start of a fingerprint. */
  async withdraw(typed: string) {
    const isMeant = ({ name, fingerprint }: Approval) =>
      name === typed || (typed.length >= SHORTEST_PREFIX && fingerprint.startsWith(typed.toLowerCase()));
    const withdrawn = await this.file.update((stored) => {
      const meant = this.list(stored.approved.filter(isMeant));
      if (meant.length === 0) {
        const names = new Set(this.list().map(({ name }) => name));
        const next = names.size > 0 ? suggest(typed, [...names]) : "None is approved on this machine.";
        throw new ToolHostError("InvalidInput", `No approved plugin is called ${typed}. ${next}`);
      }
      stored.approved = stored.approved.filter((approval) => !isMeant(approval));
      return meant;
    });
    for (const { agent, name, version, fingerprint } of withdrawn) {
      const event = events.withdrawn.of({ name, version, fingerprint });
      const unrecorded = await this.host.audit.tryAppend({ ...event, agent });
      if (unrecorded !== undefined) this.host.notify(`This was not recorded: ${unrecorded}`);
    }
    return withdrawn;
  }
}
