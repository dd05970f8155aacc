import type { DeclaredTool, Manifest } from "@tool-host/capabilities/plugins";
import type { Registry, Tool } from "@tool-host/core";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import type { AgentTool } from "../tools/agent-tool.ts";
import { type Added, type AddedPlugins, readManifest } from "./added.ts";
import { PluginFolder } from "./folder.ts";

/** A plugin whose tools are on offer. */
export interface Plugin {
  added: Added;
  folder: PluginFolder;
  manifest: Manifest;
}

interface Entry extends Plugin {
  bytes: Buffer;
  removeTools: (() => void)[];
}

/** Keeps the registry's plugin tools as the list of plugins and their manifests say. It loads no plugin's code. */
export class Catalog {
  /** Why a plugin's tools are not on offer, by its name. The empty name is for the list itself. */
  problems = new Map<string, string>();
  private readonly entries = new Map<string, Entry>();

  constructor(
    private readonly added: AddedPlugins,
    private readonly registry: Registry<Tool | AgentTool>,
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

  private enter(added: Added): Entry {
    const known = this.entries.get(added.name);
    const same = known?.folder.path === added.path ? known : undefined;
    const { bytes, manifest } = readManifest(added.path, same);
    if (same?.manifest === manifest) return Object.assign(same, { added });
    this.drop(added.name);
    if (manifest.name !== added.name)
      throw new ToolHostError("PluginFailed", `It is now called ${manifest.name}. Add ${added.path} again.`);
    const folder = same?.folder ?? new PluginFolder(added.path, this.added.store);
    const entry: Entry = { added, folder, manifest, bytes, removeTools: [] };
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
