import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import {
  type AddedTools,
  type HostEnvironment,
  type HostService,
  type LastingApprovals,
  parseInput,
  type ServedLease,
  type Tool,
} from "@tool-host/core";
import {
  Allowance,
  Fingerprint,
  type Outcome,
  type Pipe,
  type PluginStanding,
  type PluginUse,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import * as z from "zod";
import { mayLoad, pluginEffect, spaced, standingOf } from "../effect.ts";
import * as events from "../events.ts";
import { isReservedName, PLUGIN_UPLOAD, PluginToolName, remoteToolsOf } from "../manifest.ts";
import { requireOwnBuild } from "../native.ts";
import { pluginTool, RunningPlugins } from "../running-plugins.ts";
import { bundleMissing } from "../store.ts";
import { type Bundle, tooLarge } from "../unpack.ts";
import { PluginApprovals, PluginQuestions } from "./approvals.ts";

const MAX_UPLOADS = 4;
const TOO_MANY = `An agent may send a host ${MAX_UPLOADS} plugins at once. Call again when those have arrived.`;
/** In a rule, put before the name of a tool that this host has not met yet. */
const RULE_PREFIX = "plugin:";

const UPLOAD = { name: PLUGIN_UPLOAD, input: z.object({ fingerprint: Fingerprint, bytes: z.int() }) };

/** An empty packet ends the bundle. */
async function* packetsOf(pipe: Pipe): AsyncGenerator<Buffer> {
  for (;;) {
    const packet = await pipe.receive();
    if (!packet) throw new ToolHostError("Cancelled", "The plugin's bundle was cut short.");
    if (packet.bytes.length === 0) return;
    yield packet.bytes;
  }
}

/** Serves the plugins that agents bring to this host. */
export function hostService(host: HostEnvironment): HostService {
  const approved = new PluginApprovals(host);
  const { bundles } = approved;
  const questions = new PluginQuestions(approved);
  /** By pairing. */
  const uploads = new Map<string, Allowance>();

  /** Says where a bundle stands, and puts it to the owner if it needs that. */
  function prepare(lease: ServedLease, fingerprint: string): PluginStanding {
    try {
      const bundle = bundles.find(fingerprint);
      const isApproved = mayLoad(lease, bundle);
      if (!bundle) return { fingerprint, state: "missing" };
      requireOwnBuild(bundle.manifest.name, bundle.builds);
      if (isApproved) return { fingerprint, state: "ready" };
      return { fingerprint, state: questions.offer(lease, bundle) ? "waiting" : "declined" };
    } catch (error) {
      return { fingerprint, state: "refused", error: toFailure(error) };
    }
  }

  /** Takes a bundle into the store, and runs none of it. */
  async function receive(input: unknown, pipe: Pipe | undefined, lease: ServedLease): Promise<Outcome> {
    const { pairingId } = lease.pairing;
    const room = uploads.get(pairingId) ?? new Allowance(MAX_UPLOADS, TOO_MANY);
    uploads.set(pairingId, room);
    const uploading = room.part();
    try {
      const { fingerprint, bytes } = parseInput(UPLOAD, input);
      if (!pipe) throw new ToolHostError("InvalidInput", `${PLUGIN_UPLOAD} needs a pipe.`);
      lease.refuseIfPaused();
      mayLoad(lease, undefined);
      if (bytes > bundles.maxBytes) throw tooLarge(bundles.maxBytes);
      uploading.take();
      const packets = Readable.from(packetsOf(pipe), { objectMode: false });
      // An error on the way reaches whoever reads the last stream.
      const archive = pipeline(packets, createGunzip({ chunkSize: 256 * 1024 }), () => undefined);
      const { name, version } = (await bundles.add(archive, { fingerprint })).manifest;
      await lease.record(events.sent.of({ name, version, fingerprint }));
      return { ok: true, text: "", data: prepare(lease, fingerprint) };
    } catch (error) {
      const failure = toFailure(error);
      await lease.record(events.rejected.of({ error: failure.message }));
      return { ok: false, error: failure };
    } finally {
      uploading.release();
    }
  }

  function toolOf(lease: ServedLease, name: string, use: PluginUse): Tool {
    const bundle = bundles.find(use.fingerprint);
    if (!bundle) {
      mayLoad(lease, undefined);
      throw bundleMissing();
    }
    if (remoteToolsOf(bundle.manifest).includes(name)) return pluginTool(bundles, bundle, name, use);
    throw new ToolHostError("ToolNotFound", `The plugin ${bundle.manifest.name} has no remote tool ${name}.`);
  }

  const approvals: LastingApprovals<{ bundle: Bundle }> = {
    effect: pluginEffect,
    title: { en: "Allowed plugins", zh: "已允许的插件" },
    admits: ({ bundle }, pairingId) => approved.has(pairingId, bundle),
    ask: ({ bundle }, lease, signal, progress) => questions.wait(lease, bundle, signal, progress),
    list: () =>
      approved.list().map(({ agent, name, version, tools, fingerprint }) => ({
        id: fingerprint,
        agent,
        name: `${name} ${version}`,
        detail: `${tools.join(", ")} · ${spaced(fingerprint.slice(0, 16))}`,
      })),
    withdraw: (id) => approved.withdraw(id),
  };

  return {
    files: [approved.file],
    approvals,
    describe: () => ({ plugins: true }),
    requests: {
      prepare({ fingerprints }, lease) {
        lease.refuseIfPaused();
        lease.quota.requireRoom();
        return { type: "prepared", plugins: fingerprints.map((each) => prepare(lease, each)) };
      },
      async dispose({ conversationId }, { quota, context }) {
        const call = quota.calls.part(1);
        const disposing = context.peek(RunningPlugins)?.dispose(conversationId);
        await Promise.resolve(disposing).finally(() => call.release());
        return { type: "done" };
      },
    },
    upload: { name: PLUGIN_UPLOAD, receive },
    toolFor: ({ tool, plugin }, lease) => plugin && (() => toolOf(lease, tool, plugin)),
    policyChanged: () => questions.withdraw((lease, bundle) => standingOf(lease, bundle) !== "unapproved"),
    close: () => questions.withdraw(() => true),
  };
}

export const addedTools: AddedTools = {
  names(host) {
    const approved = new PluginApprovals(host);
    const held = approved.bundles.list().flatMap(({ manifest }) => remoteToolsOf(manifest));
    return [...new Set([...held, ...approved.list().flatMap(({ tools }) => tools)])];
  },
  /** From the bundle that was sent or loaded last. */
  find(name, host) {
    const { bundles } = new PluginApprovals(host);
    const bundle = bundles.list().find(({ manifest }) => remoteToolsOf(manifest).includes(name));
    return bundle && pluginTool(bundles, bundle, name, { ...bundle, conversationId: "", settings: {} });
  },
  normalizeRule(rule, host) {
    const { match } = rule;
    if (match.startsWith(RULE_PREFIX))
      return { ...rule, match: match.slice(RULE_PREFIX.length), plugin: true };
    return host && addedTools.names(host).includes(match) ? { ...rule, plugin: true } : rule;
  },
  isAbout: ({ plugin }) => plugin === true,
  nameProblem: (name, builtin) =>
    PluginToolName.safeParse(name).success && !isReservedName(name, builtin)
      ? undefined
      : `No plugin's tool can be called ${name}.`,
};
