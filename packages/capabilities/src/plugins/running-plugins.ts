import { join } from "node:path";
import {
  type CallContext,
  clipped,
  confineAlike,
  isAmong,
  type ProgramFilter,
  type LeaseContext,
  type LivePolicy,
  propertiesOf,
  type Resource,
  type RunningProgram,
  timeLimited,
  type Tool,
} from "@tool-host/core";
import { type Output, type PluginUse, throwIfAborted, ToolHostError, within } from "@tool-host/protocol";
import { withPathLock } from "@tool-host/system";
import * as z from "zod";
import { pluginCallCard, pluginEffect, standingOf } from "./effect.ts";
import { type DeclaredTool, PLUGIN_GROUP } from "./manifest.ts";
import { requireOwnBuild } from "./native.ts";
import { GRACE_MS, PluginProcess } from "./plugin-process.ts";
import type { CallRequest, RunnerReply } from "./runner-messages.ts";
import { pluginTimeoutSeconds } from "./settings.ts";
import type { BundleStore } from "./store.ts";
import type { Bundle } from "./unpack.ts";

export const MAX_PLUGINS = 32;
const MAX_FAULT_CHARACTERS = 4_000;

/** One plugin under one lease. Its calls take turns, so that a crash or a hang costs only the call that caused it. */
class PluginSlot {
  process: PluginProcess | undefined;
  private takers = 0;

  /** `key` is a path that no other slot or file has. */
  constructor(private readonly key: string) {}

  inTurn<T>(signal: AbortSignal, work: (waited: boolean) => Promise<T>): Promise<T> {
    const waited = this.takers++ > 0;
    return withPathLock([this.key], signal, () => work(waited)).finally(() => this.takers--);
  }
}

/** The plugins that one lease has loaded, by name. */
export class RunningPlugins implements Resource {
  private readonly slots = new Map<string, PluginSlot>();

  constructor(private readonly lease: LeaseContext) {}

  /** `permit` judges the call again, which matters when it has had to wait for its turn. */
  call(
    bundle: Bundle,
    store: BundleStore,
    request: CallRequest,
    context: CallContext,
    permit: () => Promise<void>,
  ): Promise<Output> {
    const slot = this.slotOf(bundle.manifest.name);
    return slot.inTurn(context.signal, async (waited) => {
      if (waited) await permit();
      if (
        slot.process?.isOver !== false ||
        slot.process.bundle.fingerprint !== bundle.fingerprint ||
        !confineAlike(slot.process.confinement, context.confinement())
      ) {
        await slot.process?.retire();
        throwIfAborted(context.signal);
        context.recheck([pluginEffect.of({ bundle })]);
        slot.process = new PluginProcess(bundle, store, this.lease, context.confinement());
      }
      const reply = await this.askInTime(slot.process, request, context.signal);
      if (!("fault" in reply)) return reply;
      if (reply.fault === "load") await slot.process.end();
      throw faultOf(bundle.manifest.name, request.tool, reply);
    });
  }

  /** Has every plugin forget a conversation. One that is busy does so when its turn comes, and is not waited for. */
  async dispose(conversationId: string): Promise<void> {
    const forget = (slot: PluginSlot) =>
      slot.inTurn(new AbortController().signal, async () => {
        if (slot.process?.isOver === false)
          await slot.process.ask({ type: "dispose", conversationId }, AbortSignal.timeout(GRACE_MS));
      });
    await within(GRACE_MS, Promise.allSettled([...this.slots.values()].map(forget)));
  }

  async policyChanged(now: LivePolicy): Promise<void> {
    const ends = this.processes().flatMap((process) => {
      if (process.isOver) return [];
      const isApproved = standingOf(now, process.bundle) === "approved";
      if (isApproved && (process.confinement || !now.confines())) return [];
      const how = isApproved ? " outside the sandbox" : "";
      const problem = `The owner no longer lets the plugin ${process.bundle.manifest.name} run${how}, so it was ended.`;
      return process.end(new ToolHostError("PolicyDenied", problem));
    });
    await Promise.all(ends);
  }

  programs(): RunningProgram[] {
    const what = { en: "A plugin", zh: "插件" };
    return this.processes().flatMap(({ isOver, bundle, confinement }) =>
      isOver ? [] : { what, name: bundle.manifest.name, confined: !!confinement },
    );
  }

  async endPrograms(which: ProgramFilter, why: string): Promise<void> {
    const meant = this.processes().filter(
      ({ isOver, confinement }) => !isOver && isAmong(which, !!confinement),
    );
    const problem = (name: string) =>
      new ToolHostError("PolicyDenied", `The plugin ${name} was ended: ${why}.`);
    await Promise.all(meant.map((process) => process.end(problem(process.bundle.manifest.name))));
  }

  async windDown(): Promise<void> {
    await Promise.all(this.processes().map((process) => process.retire()));
  }

  async close(): Promise<void> {
    await Promise.all(this.processes().map((process) => process.end()));
  }

  private processes(): PluginProcess[] {
    return [...this.slots.values()].flatMap(({ process }) => process ?? []);
  }

  private slotOf(name: string): PluginSlot {
    const slot = this.slots.get(name) ?? new PluginSlot(join(this.lease.folder, `slot-${this.slots.size}`));
    if (!this.slots.has(name) && this.slots.size >= MAX_PLUGINS)
      throw new ToolHostError("LimitExceeded", `A lease may load ${MAX_PLUGINS} plugins. Disconnect first.`);
    this.slots.set(name, slot);
    return slot;
  }

  private async askInTime(process: PluginProcess, request: CallRequest, signal: AbortSignal) {
    const seconds = this.lease.config.get(pluginTimeoutSeconds);
    let reply: RunnerReply | undefined;
    await timeLimited(seconds * 1000, signal, async (limit) => (reply = await process.ask(request, limit)));
    if (reply) return reply;
    const ended = process.isOver ? " The plugin was ended, and has lost what it held in memory." : "";
    throw new ToolHostError(
      "Timeout",
      `${request.tool} did not finish in ${seconds} s.${ended} Ask for less, or have pluginTimeoutSeconds raised on this machine.`,
    );
  }
}

function faultOf(name: string, tool: string, { fault, message }: Extract<RunnerReply, { fault: string }>) {
  const said = clipped(message, MAX_FAULT_CHARACTERS);
  if (fault === "input") return new ToolHostError("InvalidInput", `${tool} got a bad argument: ${said}`);
  const what =
    fault === "load" ? `The plugin ${name} could not be loaded` : `${tool} (plugin ${name}) failed`;
  return new ToolHostError("PluginFailed", `${what}: ${said}`);
}

/** Any object: the plugin's own process checks it. Naming the arguments keeps a `null` that is meant from being dropped. */
function inputOf({ inputSchema }: DeclaredTool): z.ZodType {
  const required = z.array(z.string()).catch([]).parse(inputSchema.required);
  const optional = Object.keys(propertiesOf(inputSchema)).map(
    (name) => [name, z.unknown().nullish()] as const,
  );
  return z.looseObject(
    Object.fromEntries([...optional, ...required.map((name) => [name, z.unknown()] as const)]),
  );
}

/**
 * One call of a plugin's tool, on either machine. The settings stay in this closure and out of the input, so no
 * question or audit entry can show them.
 */
export function pluginTool(store: BundleStore, bundle: Bundle, name: string, use: PluginUse): Tool {
  const { manifest } = bundle;
  const declared = manifest.tools.find((tool) => tool.name === name);
  if (!declared) throw new ToolHostError("ToolNotFound", `The plugin ${manifest.name} has no tool ${name}.`);
  const { description, readOnly, inputSchema } = declared;
  const { settings, conversationId } = use;
  return {
    name,
    description,
    group: PLUGIN_GROUP,
    input: inputOf(declared),
    readOnly,
    plan(input, lease) {
      requireOwnBuild(manifest.name, bundle.builds);
      const effects = [pluginEffect.of({ bundle })];
      const summary = `Call ${name} of the plugin ${manifest.name} ${manifest.version}`;
      const request = { type: "call", tool: name, inputSchema, input, settings, conversationId } as const;
      return {
        summary,
        card: pluginCallCard.of({ tool: name, plugin: manifest.name, version: manifest.version, input }),
        effects,
        awaitsProcess: true,
        run: (context) =>
          lease
            .use(RunningPlugins)
            .call(bundle, store, request, context, () => context.permit(effects, summary)),
      };
    },
  };
}
