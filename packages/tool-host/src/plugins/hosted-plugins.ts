import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import {
  type Bundle,
  bundleMissing,
  PLUGIN_GROUP,
  PLUGIN_QUESTION,
  PLUGIN_UPLOAD,
  pluginEffect,
  pluginEvents,
  pluginTool,
  remoteToolsOf,
  requireOwnBuild,
  RunningPlugins,
  tooLarge,
} from "@tool-host/capabilities/plugins";
import {
  type ApprovalQueue,
  decide,
  parseInput,
  type PolicyContext,
  type RecordedEvent,
  type Tool,
} from "@tool-host/core";
import {
  Fingerprint,
  type Outcome,
  type Pipe,
  type PluginStanding,
  type PluginUse,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import * as z from "zod";
import type { Lease } from "../serving/lease.ts";
import type { Pause } from "../serving/pause.ts";
import type { ServedCall } from "../serving/served-call.ts";
import type { HostState } from "../state/host-state.ts";
import { PluginQuestions } from "./questions.ts";

const upload = { name: PLUGIN_UPLOAD, input: z.object({ fingerprint: Fingerprint, bytes: z.int() }) };

/** Loading is judged as no tool in particular, so that the mode and a rule for the group count. */
const LOADING = { name: PLUGIN_QUESTION, group: PLUGIN_GROUP, readOnly: false };

/** An empty packet ends the bundle. */
async function* packetsOf(pipe: Pipe): AsyncGenerator<Buffer> {
  for (;;) {
    const packet = await pipe.receive();
    if (!packet) throw new ToolHostError("Cancelled", "The plugin's bundle was cut short.");
    if (packet.bytes.length === 0) return;
    yield packet.bytes;
  }
}

/** The plugins that agents bring to this host. */
export class HostedPlugins {
  readonly questions: PluginQuestions;

  constructor(
    private readonly state: HostState,
    private readonly pause: Pause,
    queue: ApprovalQueue,
  ) {
    this.questions = new PluginQuestions(state, queue);
  }

  /** Says where a bundle stands, and puts it to the owner if it needs that. */
  prepare(lease: Lease, fingerprint: string): PluginStanding {
    try {
      const bundle = this.state.bundles.find(fingerprint);
      const isApproved = this.judge(lease, bundle);
      if (!bundle) return { fingerprint, state: "missing" };
      requireOwnBuild(bundle.manifest.name, bundle.builds);
      if (isApproved) return { fingerprint, state: "ready" };
      return { fingerprint, state: this.questions.offer(lease, bundle) ? "waiting" : "declined" };
    } catch (error) {
      return { fingerprint, state: "refused", error: toFailure(error) };
    }
  }

  /** Takes a bundle into the store. It runs none of it, and never rejects. */
  async receive(lease: Lease, call: ServedCall, input: unknown): Promise<Outcome> {
    const { state, pause } = this;
    const record = (event: RecordedEvent) =>
      lease.quota.audit.tryAppend({
        ...event,
        agent: lease.pairing.agent.name,
        workspace: lease.workspace.id,
      });
    const uploading = lease.quota.uploads.part();
    try {
      const { fingerprint, bytes } = parseInput(upload, input);
      if (!call.pipe) throw new ToolHostError("InvalidInput", `${PLUGIN_UPLOAD} needs a pipe.`);
      pause.refuseIfOn();
      this.judge(lease, undefined);
      if (bytes > state.bundles.maxBytes) throw tooLarge(state.bundles.maxBytes);
      uploading.take();
      const packets = Readable.from(packetsOf(pause.guard(call.pipe, call.signal, () => undefined)), {
        objectMode: false,
      });
      // An error on the way reaches whoever reads the last stream.
      const archive = pipeline(packets, createGunzip({ chunkSize: 256 * 1024 }), () => undefined);
      const { manifest } = await state.bundles.add(archive, { fingerprint });
      await record(pluginEvents.sent.of({ name: manifest.name, version: manifest.version, fingerprint }));
      return { ok: true, text: "", data: this.prepare(lease, fingerprint) };
    } catch (error) {
      const failure = toFailure(error);
      await record(pluginEvents.rejected.of({ error: failure.message }));
      return { ok: false, error: failure };
    } finally {
      uploading.release();
    }
  }

  toolFor(lease: Lease, name: string, use: PluginUse): Tool {
    const bundle = this.state.bundles.find(use.fingerprint);
    if (!bundle) {
      this.judge(lease, undefined);
      throw bundleMissing();
    }
    if (remoteToolsOf(bundle.manifest).includes(name))
      return pluginTool(this.state.bundles, bundle, name, use);
    throw new ToolHostError("ToolNotFound", `The plugin ${bundle.manifest.name} has no remote tool ${name}.`);
  }

  /** Makes questions and processes agree with the policy as it is now. A plugin can work on between its calls. */
  async enforce(leases: readonly Lease[]): Promise<void> {
    const standing = (lease: Lease, bundle: Bundle) => {
      try {
        return this.judge(lease, bundle) ? "approved" : "unapproved";
      } catch {
        return "denied";
      }
    };
    this.questions.withdraw((lease, bundle) => standing(lease, bundle) !== "unapproved");
    const ended = leases.map(async (lease) =>
      lease.context.peek(RunningPlugins)?.endUnwanted(({ bundle, confinement }) => {
        const isApproved = standing(lease, bundle) === "approved";
        if (isApproved && (confinement || !this.policyOf(lease).sandbox?.works)) return undefined;
        const how = isApproved ? " outside the sandbox" : "";
        const problem = `The owner no longer lets the plugin ${bundle.manifest.name} run${how}, so it was ended.`;
        return new ToolHostError("PolicyDenied", problem);
      }),
    );
    await Promise.all(ended);
  }

  private policyOf({ pairing, context }: Lease): PolicyContext {
    return this.state.policyContext(this.state.pairing(pairing.pairingId), context);
  }

  /** Whether the bundle may load with no more said. Throws if no answer could allow it. */
  private judge(lease: Lease, bundle: Bundle | undefined): boolean {
    const policyContext = this.policyOf(lease);
    const { findings } = decide(LOADING, bundle ? [pluginEffect.of({ bundle })] : [], policyContext);
    const denial = findings.find(({ decision }) => decision === "deny");
    if (!denial) return !findings.some(({ apart }) => apart);
    throw new ToolHostError(
      "PolicyDenied",
      `Policy denies plugins (${denial.reason.en}). Only the machine's owner can change that.`,
    );
  }
}
