import {
  type Bundle,
  type DeclaredTool,
  isBundleMissing,
  PLUGIN_GROUP,
  pluginTool,
  remoteToolsOf,
} from "@tool-host/capabilities/plugins";
import type { Registry, Tool } from "@tool-host/core";
import { type Outcome, throwIfAborted, ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import type { RemoteLease } from "../remote/lease.ts";
import { RemotePlace } from "../remote/remote-place.ts";
import { type Caller, type Place, PlacedError } from "../routed-call.ts";
import type { AgentContext, AgentTool } from "../tools/agent-tool.ts";
import { schemaOf } from "../tools/custom.ts";
import { AddedPlugins } from "./added.ts";
import { Catalog, type Plugin } from "./catalog.ts";
import { conceal } from "./conceal.ts";
import { Preparation, type Prepared } from "./preparation.ts";
import { Watcher } from "./watcher.ts";

/** A Disconnect does not hang on a host that has gone silent. */
const DISPOSE_MS = 3_000;

/** One process's plugins: their tools, and getting them to where calls go. With none added, it asks no host anything. */
export class Plugins {
  readonly added: AddedPlugins;
  readonly catalog: Catalog;

  private watcher: Watcher | undefined;
  private isFollowed = false;
  /** Goes up whenever a plugin may have changed. */
  private generation = 0;
  private readonly preparations = new WeakMap<RemoteLease, Preparation>();
  /** The places where each conversation may have state. */
  private readonly used = new Map<string, Set<Place>>();
  private told = new Set<string>();

  constructor(
    private readonly state: AgentState,
    private readonly registry: Registry<Tool | AgentTool>,
    /** The process ends with its one call, so it watches nothing and prepares only what that call needs. */
    private readonly oneCall: boolean,
  ) {
    this.added = new AddedPlugins(state);
    this.catalog = new Catalog(this.added, registry, (plugin, declared) => this.toolOf(plugin, declared));
    const changed = () => (this.generation++, this.update());
    this.watcher = oneCall ? undefined : new Watcher(changed);
  }

  /** Makes the registry agree with the disk, and tells the person of each new problem once. */
  update(): void {
    const paths = this.catalog.update().map(({ path }) => path);
    if (paths.length > 0 || this.isFollowed) void this.watcher?.watch([this.added.file.path, ...paths]);
    const problems = [...this.catalog.problems].map(
      ([name, problem]) =>
        `${name === "" ? "No plugin can" : `The plugin ${name} cannot`} be used: ${problem}`,
    );
    for (const problem of problems) if (!this.told.has(problem)) this.state.notify(problem);
    this.told = new Set(problems);
  }

  /** As `update`, unless `name` is a tool that no plugin could change. */
  updateFor(name: string): void {
    if ((this.registry.find(name)?.group ?? PLUGIN_GROUP) === PLUGIN_GROUP) this.update();
  }

  /** From now on the registry also learns by itself of the first plugin to be added. */
  follow(): void {
    this.isFollowed = true;
    this.update();
  }

  /** Prepares every plugin that can run remotely. It never waits for an owner, and rejects only when cancelled. */
  async prepare(
    lease: RemoteLease,
    { signal, progress }: Caller,
    { again = false } = {},
  ): Promise<Prepared[]> {
    const [preparation, { generation }] = [this.preparationOf(lease), this];
    this.update();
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

  /** What must be done under `lease` before a call, if anything. */
  before(lease: RemoteLease, caller: Caller): Promise<unknown> | undefined {
    const isDue = !this.oneCall && this.preparationOf(lease).generation !== this.generation;
    return isDue ? this.prepare(lease, caller) : undefined;
  }

  /** Has plugins drop what they hold for a conversation: on other machines, and with `here` on this one too. */
  async dispose(conversationId: string, { here }: { here: boolean }): Promise<void> {
    const places = this.used.get(conversationId) ?? new Set();
    const left = [...places].filter(
      (place) => (here || place instanceof RemotePlace) && places.delete(place),
    );
    if (places.size === 0) this.used.delete(conversationId);
    if (left.length > 0)
      await within(DISPOSE_MS, Promise.allSettled(left.map((place) => place.disposeOf(conversationId))));
  }

  async close(): Promise<void> {
    const { watcher } = this;
    this.watcher = undefined;
    await watcher?.watch([]);
  }

  private preparationOf(lease: RemoteLease): Preparation {
    const known = this.preparations.get(lease) ?? new Preparation(lease, this.added.store);
    this.preparations.set(lease, known);
    return known;
  }

  private toolOf(plugin: Plugin, declared: DeclaredTool): AgentTool {
    const { name, description, readOnly, deferred, remote } = declared;
    const run = async (input: unknown, context: AgentContext) => {
      const { route, target, signal } = context;
      const place = remote ? await route.resolve(target, signal) : route.local;
      await context.admit(place);
      route.local.admitted.add(plugin.added.fingerprint);
      const outcome = await this.call(plugin, name, input as Record<string, unknown>, place, context);
      if (outcome.ok) return { ...outcome, target: place.target };
      const where = place === route.local ? "" : `${place.label}: `;
      throw new PlacedError(place.target, { ...outcome.error, message: where + outcome.error.message });
    };
    const about = { group: PLUGIN_GROUP, plugin: plugin.manifest.name, input: schemaOf(declared) };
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
      const before = (lease: RemoteLease) => this.beforeOwnCall(lease, bundle, caller, again);
      return place.run({ ...caller, tool, input, plugin, before });
    };
    let outcome = await attempt(false);
    if (!outcome.ok && isBundleMissing(outcome.error)) outcome = await attempt(true);
    const secretKeys = Object.keys(settings).filter((key) => typeof added.settings[key] === "object");
    return conceal(outcome, settings, secretKeys);
  }

  /** With `again`, the host has just said that it lacks the bundle, so why it is not taken is the call's error. */
  private async beforeOwnCall(
    lease: RemoteLease,
    bundle: Bundle,
    caller: Caller,
    again: boolean,
  ): Promise<void> {
    await this.before(lease, caller);
    const delivery = this.preparationOf(lease).deliver([bundle], caller.progress, again);
    // If the host could not be asked, the call itself finds out why, and may outlast it.
    const [standing] = await unlessAborted(
      delivery.catch(() => []),
      caller.signal,
    );
    if (again && standing?.error) throw ToolHostError.from(standing.error);
  }
}
