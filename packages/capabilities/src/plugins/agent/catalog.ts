import { relative, sep } from "node:path";
import type { AgentEnvironment, AgentTool } from "@tool-host/core";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import type { FSWatcher } from "chokidar";
import type { DeclaredTool, Manifest } from "../manifest.ts";
import { type Added, type AddedPlugins, PluginFolder, readManifest } from "./added.ts";

/** A plugin whose tools are on offer. */
export interface Plugin {
  added: Added;
  folder: PluginFolder;
  manifest: Manifest;
  /** Those of the manifest. */
  bytes: Buffer;
  removeTools: (() => void)[];
}

/** Keeps the registry's plugin tools as the list of plugins and their manifests say. It loads no plugin's code. */
export class Catalog {
  /** Why a plugin's tools are not on offer, by its name. The empty name is for the list itself. */
  problems = new Map<string, string>();
  private readonly entries = new Map<string, Plugin>();

  constructor(
    private readonly added: AddedPlugins,
    private readonly registry: AgentEnvironment["tools"],
    private readonly toolOf: (plugin: Plugin, declared: DeclaredTool) => AgentTool,
  ) {}

  all(): Plugin[] {
    return [...this.entries.values()];
  }

  /** Reads the list and each manifest again, and gives the list. A plugin that is broken costs only its own tools. */
  update(): Added[] {
    this.problems = new Map();
    const list = this.attempt("", () => this.added.list()) ?? [];
    for (const name of this.entries.keys()) if (!list.some((added) => added.name === name)) this.drop(name);
    for (const added of list) if (!this.attempt(added.name, () => this.enter(added))) this.drop(added.name);
    return list;
  }

  private enter(added: Added): Plugin {
    const known = this.entries.get(added.name);
    const same = known?.folder.path === added.path ? known : undefined;
    const { bytes, manifest } = readManifest(added.path, this.added.store.builtin, same);
    if (same?.manifest === manifest) return Object.assign(same, { added });
    this.drop(added.name);
    if (manifest.name !== added.name)
      throw new ToolHostError("PluginFailed", `It is now called ${manifest.name}. Add ${added.path} again.`);
    const folder = same?.folder ?? new PluginFolder(added.path, this.added.store);
    const entry: Plugin = { added, folder, manifest, bytes, removeTools: [] };
    this.entries.set(added.name, entry);
    // Checked first, so that a clash does not make the other tools come and go at every look.
    const taken = manifest.tools.find(({ name }) => this.registry.find(name));
    if (taken) throw new ToolHostError("PluginFailed", `There is already a tool ${taken.name}. Rename one.`);
    entry.removeTools = manifest.tools.map((declared) => this.registry.add(this.toolOf(entry, declared)));
    return entry;
  }

  private drop(name: string): void {
    const entry = this.entries.get(name);
    this.entries.delete(name);
    for (const remove of entry?.removeTools ?? []) remove();
  }

  private attempt<T>(name: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.problems.set(name, messageOf(error));
      return undefined;
    }
  }
}

/** An editor saves in several steps. */
const QUIET_MS = 50;
const ignore = () => undefined;

/**
 * Tells of changes as they happen, so that the owner is asked and a client's list is right before the next call needs
 * it. Nothing depends on it, and so it leaves out `node_modules`, which would take a system watch for each file.
 */
export class PluginWatcher {
  private readonly watched = new Map<string, Promise<FSWatcher | undefined>>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Watches these files and folders, and no others. It never keeps the process alive. */
  async watch(paths: readonly string[]): Promise<void> {
    for (const path of paths) if (!this.watched.has(path)) this.watched.set(path, this.open(path));
    const closing = [...this.watched]
      .filter(([path]) => !paths.includes(path) && this.watched.delete(path))
      .map(async ([, watcher]) => (await watcher)?.close());
    await Promise.allSettled(closing);
  }

  private open(root: string): Promise<FSWatcher | undefined> {
    const ignored = (path: string) =>
      relative(root, path)
        .split(sep)
        .some((name) => name === "node_modules" || /^\.(?!\.$)/.test(name));
    const options = { persistent: false, ignoreInitial: true, followSymlinks: false, ignored };
    const soon = () => this.soon();
    return import("chokidar")
      .then(({ watch }) => watch(root, options).on("ready", soon).on("all", soon).on("error", ignore))
      .catch(ignore);
  }

  private soon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.watched.size > 0 && this.onChange(), QUIET_MS).unref();
  }
}
