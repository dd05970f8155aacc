import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { builtinTools } from "@tool-host/capabilities";
import {
  type Bundle,
  BundleStore,
  type Manifest,
  MANIFEST_FILE,
  MAX_PLUGINS,
  parseManifest,
} from "@tool-host/capabilities/plugins";
import { isWithin, realPath } from "@tool-host/core";
import { expandHome, fileError, parseTyped, StateFile } from "@tool-host/platform";
import { Fingerprint, randomId, suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { AgentState } from "../machines/agent-state.ts";
import { schemaOf } from "../tools/custom.ts";
import { PluginFolder } from "./folder.ts";

const MAX_SETTING_CHARACTERS = 64 * 1024;

const SettingKey = z.string().regex(/^[A-Za-z][\w.-]{0,63}$/);

/** A value, or the name under which the credential store has it. */
const Setting = z.union([z.string(), z.strictObject({ credential: z.string() })]);
type Setting = z.infer<typeof Setting>;

const Added = z.object({
  name: z.string(),
  path: z.string(),
  /** As it was when a person added it. */
  fingerprint: Fingerprint,
  settings: z.record(SettingKey, Setting),
});
export type Added = z.infer<typeof Added>;

const Package = z.object({ dependencies: z.record(z.string(), z.unknown()) });

const Stored = z.object({ plugins: z.array(Added) });

/** The manifest in `folder` as it is now, with schemas that can be used. */
export function readManifest(folder: string, known?: { bytes: Buffer; manifest: Manifest }) {
  const path = join(folder, MANIFEST_FILE);
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw fileError(error, path);
  }
  if (known?.bytes.equals(bytes)) return known;
  const manifest = parseManifest(bytes, builtinTools, path);
  manifest.tools.forEach(schemaOf);
  return { bytes, manifest };
}

function toolsIn(folder: string): string[] {
  try {
    return readManifest(folder).manifest.tools.map(({ name }) => name);
  } catch {
    return [];
  }
}

/** Dependencies that Node would find only above the folder, if at all, where a host does not have them. */
export function uninstalledIn(folder: string): string[] {
  try {
    const { dependencies } = parseTyped(readFileSync(join(folder, "package.json")), Package);
    return Object.keys(dependencies).filter((name) => !existsSync(join(folder, "node_modules", name)));
  } catch {
    return [];
  }
}

function named(plugins: Added[], name: string): Added {
  const found = plugins.find((plugin) => plugin.name === name);
  if (found) return found;
  const names = plugins.map((plugin) => plugin.name);
  const next = names.length > 0 ? suggest(name, names) : "Add one with tool-host plugin add.";
  throw new ToolHostError("InvalidInput", `No plugin is called ${name}. ${next}`);
}

/** The plugins that a person has admitted on this machine, and their settings. Their files stay where they are. */
export class AddedPlugins {
  readonly file: StateFile<z.infer<typeof Stored>>;
  readonly store: BundleStore;
  /** A credential's name is new for each value, so what was read once stays true. */
  private readonly secrets = new Map<string, string | undefined>();

  constructor(private readonly state: AgentState) {
    this.file = new StateFile(join(state.folder, "plugins.json"), { version: 1, schema: Stored }, () => ({
      plugins: [],
    }));
    this.store = new BundleStore(join(state.folder, "bundles"), state.config, builtinTools);
  }

  list(): Added[] {
    return this.file.read().plugins;
  }

  get(name: string): Added {
    return named(this.list(), name);
  }

  /** Whether a real path is in a plugin's folder. */
  holds(real: string): boolean {
    try {
      return this.list().some(({ path }) => isWithin(path, real));
    } catch {
      // No plugin runs while the list is damaged, and the other tools go on.
      return false;
    }
  }

  /** Runs none of its code. Adding a folder again admits it as it is now, and keeps its settings. */
  async add(dir: string): Promise<{ path: string; bundle: Bundle }> {
    const given = resolve(expandHome(dir));
    const path = realPath(basename(given) === MANIFEST_FILE ? dirname(given) : given);
    readManifest(path);
    const bundle = await new PluginFolder(path, this.store).bundle();
    const { fingerprint, manifest } = bundle;
    await this.file.update((stored) => {
      const others = stored.plugins.filter((plugin) => plugin.path !== path);
      for (const other of others) {
        const shared = toolsIn(other.path).find((tool) => manifest.tools.some(({ name }) => name === tool));
        if (other.name !== manifest.name && shared === undefined) continue;
        const clash = other.name === manifest.name ? "this name" : `a tool ${shared ?? ""}`;
        throw new ToolHostError(
          "InvalidInput",
          `The plugin in ${other.path} has ${clash} already. Rename one, or run tool-host plugin remove ${other.name}.`,
        );
      }
      if (others.length >= MAX_PLUGINS)
        throw new ToolHostError(
          "LimitExceeded",
          `An agent may have ${MAX_PLUGINS} plugins. Remove one first.`,
        );
      const settings = stored.plugins.find((plugin) => plugin.path === path)?.settings ?? {};
      stored.plugins = [...others, { name: manifest.name, path, fingerprint, settings }];
    });
    const lacking = uninstalledIn(path).join(", ");
    if (lacking)
      this.state.notify(
        `Warning: the plugin's own node_modules lacks ${lacking}. Run npm install in ${path}.`,
      );
    return { path, bundle };
  }

  async remove(name: string): Promise<void> {
    const { settings } = await this.file.update((stored) => {
      const gone = named(stored.plugins, name);
      stored.plugins = stored.plugins.filter((plugin) => plugin !== gone);
      return gone;
    });
    for (const setting of Object.values(settings)) await this.discard(setting);
    for (const { manifest, fingerprint } of this.store.list())
      if (manifest.name === name) this.store.remove(fingerprint);
  }

  /** Without a value, the setting goes. No error repeats the key, which may be a misplaced secret. */
  async set(name: string, key: string, value: string | undefined, { secret = false } = {}): Promise<void> {
    if (!SettingKey.safeParse(key).success)
      throw new ToolHostError(
        "InvalidInput",
        "A setting's key is a letter, then up to 63 letters, digits, _, . or -.",
      );
    if ((value?.length ?? 0) > MAX_SETTING_CHARACTERS)
      throw new ToolHostError(
        "LimitExceeded",
        `A setting holds ${MAX_SETTING_CHARACTERS} characters at most.`,
      );
    this.get(name);
    const credential = `plugin-${randomId()}`;
    if (secret && value !== undefined) await this.state.credentials.add(credential, value);
    const old = await this.file.update(({ plugins }) => {
      const plugin = named(plugins, name);
      const settings = new Map(Object.entries(plugin.settings));
      const before = settings.get(key);
      if (value !== undefined) settings.set(key, secret ? { credential } : value);
      else if (!settings.delete(key))
        throw new ToolHostError("InvalidInput", `${name} has no such setting. See tool-host plugin list.`);
      plugin.settings = Object.fromEntries(settings);
      return before;
    });
    await this.discard(old);
  }

  async settingsOf({ name, settings }: Added): Promise<Record<string, string>> {
    const values = Object.entries(settings).map(async ([key, setting]): Promise<[string, string]> => {
      if (typeof setting === "string") return [key, setting];
      const secret =
        this.secrets.get(setting.credential) ?? (await this.state.credentials.get(setting.credential));
      this.secrets.set(setting.credential, secret);
      if (secret !== undefined) return [key, secret];
      throw new ToolHostError(
        "PluginFailed",
        `The secret ${key} is gone. Run tool-host plugin set ${name} ${key}.`,
      );
    });
    return Object.fromEntries(await Promise.all(values));
  }

  private async discard(setting: Setting | undefined): Promise<void> {
    if (typeof setting === "object") await this.state.credentials.delete(setting.credential);
  }
}
