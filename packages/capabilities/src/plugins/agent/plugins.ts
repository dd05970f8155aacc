import {
  type AgentContext,
  type AgentEnvironment,
  type AgentService,
  type AgentTool,
  type Caller,
  type ConnectNews,
  declaredInput,
  type Effect,
  type HostLease,
  type Place,
  PlacedError,
  type Question,
} from "@tool-host/core";
import { type Outcome, throwIfAborted, ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import { conceal } from "../concealer.ts";
import { pluginEffect, pluginQuestion } from "../effect.ts";
import { type DeclaredTool, PLUGIN_GROUP, remoteToolsOf } from "../manifest.ts";
import { pluginTool, RunningPlugins } from "../running-plugins.ts";
import { isBundleMissing } from "../store.ts";
import type { Bundle } from "../unpack.ts";
import { AddedPlugins } from "./added.ts";
import { Catalog, type Plugin, PluginWatcher } from "./catalog.ts";
import { describePrepared, Preparation, type Prepared } from "./delivery.ts";

/** A Disconnect does not hang on a host that has gone silent. */
const DISPOSE_MS = 3_000;

/** One process's plugins: their tools, and getting them to where calls go. With none added, it asks no host anything. */
export class Plugins implements AgentService {
  readonly added: AddedPlugins;
  readonly catalog: Catalog;

  private watcher: PluginWatcher | undefined;
  private isFollowed = false;
  /** Goes up whenever a plugin may have changed. */
  private generation = 0;
  private readonly preparations = new WeakMap<HostLease, Preparation>();
  /** The places where each conversation may have state. */
  private readonly used = new Map<string, Set<Place>>();
  /** The fingerprints that a person has added or approved. */
  private readonly admitted = new Set<string>();
  private told = new Set<string>();

  constructor(private readonly agent: AgentEnvironment) {
    this.added = new AddedPlugins(agent.state, agent.builtinTools);
    this.catalog = new Catalog(this.added, agent.tools, (plugin, declared) => this.toolOf(plugin, declared));
    const changed = () => (this.generation++, this.updateTools());
    // A process that ends with its one call watches nothing, and prepares only what that call needs.
    this.watcher = agent.oneCall ? undefined : new PluginWatcher(changed);
  }

  /** Makes the registry agree with the disk, and tells the person of each new problem once. */
  updateTools(called?: string): void {
    const known = called === undefined ? undefined : this.agent.tools.find(called);
    if (known && known.group !== PLUGIN_GROUP) return; // No plugin could change it.
    const paths = this.catalog.update().map(({ path }) => path);
    if (paths.length > 0 || this.isFollowed) void this.watcher?.watch([this.added.file.path, ...paths]);
    const problems = [...this.catalog.problems].map(
      ([name, problem]) =>
        `${name === "" ? "No plugin can" : `The plugin ${name} cannot`} be used: ${problem}`,
    );
    for (const problem of problems) if (!this.told.has(problem)) this.agent.state.notify(problem);
    this.told = new Set(problems);
  }

  /** From now on the registry also learns by itself of the first plugin to be added. */
  watchTools(): void {
    this.isFollowed = true;
    this.updateTools();
  }

  async onConnect({ liveLease }: Place, caller: Caller): Promise<ConnectNews> {
    const plugins = liveLease ? await this.refresh(liveLease, caller, { again: true }) : [];
    const usable = plugins.filter(({ state }) => state === "ready" || state === "waiting");
    return {
      lines: plugins.map(describePrepared),
      data: plugins.length > 0 ? { plugins } : {},
      tools: usable.flatMap(({ tools }) => tools),
    };
  }

  /** Prepares every plugin that can run remotely. It never waits for an owner, and rejects only when cancelled. */
  async refresh(lease: HostLease, { signal, progress }: Caller, { again = false } = {}): Promise<Prepared[]> {
    const [preparation, { generation }] = [this.preparationOf(lease), this];
    this.updateTools();
    const plugins = this.catalog.all().filter(({ manifest }) => remoteToolsOf(manifest).length > 0);
    try {
      const prepared = await unlessAborted(preparation.bring(plugins, progress, again), signal);
      preparation.generation = generation;
      return prepared;
    } catch {
      // What keeps the host from answering will be the next call's own error.
      throwIfAborted(signal);
      return [];
    }
  }

  beforeCall(lease: HostLease, caller: Caller): Promise<unknown> | undefined {
    const isDue = !this.agent.oneCall && this.preparationOf(lease).generation !== this.generation;
    return isDue ? this.refresh(lease, caller) : undefined;
  }

  /** Has plugins drop what they hold for the conversation. */
  async release(conversationId: string, { here }: { here: boolean }): Promise<void> {
    const { local } = this.agent;
    const places = this.used.get(conversationId) ?? new Set();
    const left = [...places].filter((place) => (here || place !== local) && places.delete(place));
    if (places.size === 0) this.used.delete(conversationId);
    const dispose = async (place: Place) => {
      if (place === local) return local.lease?.peek(RunningPlugins)?.dispose(conversationId);
      const lease = place.liveLease;
      await lease?.request({ type: "dispose", leaseId: lease.info.leaseId, conversationId }, "done");
    };
    if (left.length > 0) await within(DISPOSE_MS, Promise.allSettled(left.map(dispose)));
  }

  /** A model that can edit a plugin's files could otherwise run any command through it. */
  admits(effect: Effect): boolean {
    if (!pluginEffect.is(effect)) return false;
    return this.agent.allowLocalCommands || this.admitted.has(effect.bundle.fingerprint);
  }

  admit(effect: Effect, ask: (question: Question) => Promise<string>): Promise<string> | undefined {
    if (!pluginEffect.is(effect)) return undefined;
    const { bundle } = effect;
    const tools = bundle.manifest.tools.map(({ name }) => name);
    return ask(pluginQuestion(bundle, tools, "it has changed since tool-host plugin add")).then((by) => {
      this.admitted.add(bundle.fingerprint);
      return by;
    });
  }

  /** Changed code gets the plugin's secrets, and `call` or a host in full mode runs it unasked. */
  runsFile(real: string): boolean {
    return this.added.holds(real);
  }

  async close(): Promise<void> {
    const { watcher } = this;
    this.watcher = undefined;
    await watcher?.watch([]);
  }

  private preparationOf(lease: HostLease): Preparation {
    const known = this.preparations.get(lease) ?? new Preparation(lease, this.added.store);
    this.preparations.set(lease, known);
    return known;
  }

  private toolOf(plugin: Plugin, declared: DeclaredTool): AgentTool {
    const { name, description, readOnly, deferred, remote } = declared;
    const run = async (input: unknown, context: AgentContext) => {
      const { agent, route, target, signal } = context;
      const place = remote ? await route.resolve(target, signal) : agent.local;
      await context.admit(place);
      this.admitted.add(plugin.added.fingerprint);
      const outcome = await this.call(plugin, name, input as Record<string, unknown>, place, context);
      if (outcome.ok) return { ...outcome, target: place.target };
      const where = place === agent.local ? "" : `${place.label}: `;
      throw new PlacedError(place.target, { ...outcome.error, message: where + outcome.error.message });
    };
    const about = { group: PLUGIN_GROUP, plugin: plugin.manifest.name, input: declaredInput(declared) };
    return { name, description, readOnly, deferred, remote, admitsItself: true, ...about, run };
  }

  private async call(
    { added, folder }: Plugin,
    name: string,
    input: Record<string, unknown>,
    place: Place,
    { signal, progress, ask, stopwatch, conversationId }: AgentContext,
  ): Promise<Outcome> {
    const caller = { signal, progress, ask, stopwatch };
    const settings = await this.added.settingsOf(added);
    this.used.set(conversationId, (this.used.get(conversationId) ?? new Set<Place>()).add(place));
    const attempt = async (again: boolean) => {
      const bundle = await unlessAborted(folder.bundle(), signal);
      const plugin = { fingerprint: bundle.fingerprint, conversationId, settings };
      const tool = pluginTool(this.added.store, bundle, name, plugin);
      const before = (lease: HostLease) => this.beforeOwnCall(lease, bundle, caller, again);
      return place.run({ ...caller, tool, input, plugin, before });
    };
    let outcome = await attempt(false);
    if (!outcome.ok && isBundleMissing(outcome.error)) outcome = await attempt(true);
    const secretKeys = Object.keys(settings).filter((key) => typeof added.settings[key] === "object");
    return conceal(outcome, settings, secretKeys);
  }

  /** With `again`, the host has just said that it lacks the bundle, so why it is not taken is the call's error. */
  private async beforeOwnCall(lease: HostLease, bundle: Bundle, caller: Caller, again: boolean) {
    await this.beforeCall(lease, caller);
    const { progress, signal } = caller;
    const delivery = this.preparationOf(lease).deliver([bundle], progress, again);
    // If the host could not be asked, the call itself finds out why, and may outlast it.
    const [standing] = (await unlessAborted(delivery, signal).catch(() => throwIfAborted(signal))) ?? [];
    if (again && standing?.error) throw ToolHostError.from(standing.error);
  }
}
