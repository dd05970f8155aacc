import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type AgentEnvironment, declaredInput, isSecret, isWithin, realPath } from "@tool-host/core";
import { expandHome, parseTyped, StateFile, withFileErrors } from "@tool-host/platform";
import { Fingerprint, orUndefined, randomId, suggest, ToolHostError, visible } from "@tool-host/protocol";
import pLimit from "p-limit";
import * as z from "zod";
import {
  type BuiltinTools,
  type Manifest,
  MANIFEST_FILE,
  parseManifest,
  remoteToolsOf,
} from "../manifest.ts";
import { type Listing, listPlugin, packBundle } from "../pack.ts";
import { MAX_PLUGINS } from "../running-plugins.ts";
import { BundleStore, type KeptBundle } from "../store.ts";
import type { Bundle } from "../unpack.ts";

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

const FORMAT = { version: 1, schema: z.object({ plugins: z.array(Added) }) };

/** The manifest in `folder` as it is now, with schemas that can be used. */
export function readManifest(
  folder: string,
  builtinTools: BuiltinTools,
  known?: { bytes: Buffer; manifest: Manifest },
) {
  const path = join(folder, MANIFEST_FILE);
  const bytes = withFileErrors(path, () => readFileSync(path));
  if (known?.bytes.equals(bytes)) return known;
  const manifest = parseManifest(bytes, builtinTools, path);
  manifest.tools.forEach(declaredInput);
  return { bytes, manifest };
}

/** Dependencies that Node would find only above the folder, if at all, where a host does not have them. */
export function uninstalledIn(folder: string): string[] {
  const found = orUndefined(() => parseTyped(readFileSync(join(folder, "package.json")), Package));
  const names = Object.keys(found?.dependencies ?? {});
  return names.filter((name) => !existsSync(join(folder, "node_modules", name)));
}

function named(plugins: Added[], name: string): Added {
  const found = plugins.find((plugin) => plugin.name === name);
  if (found) return found;
  const names = plugins.map((plugin) => plugin.name);
  const next = names.length > 0 ? suggest(name, names) : "Add one with tool-host plugin add.";
  throw new ToolHostError("InvalidInput", `No plugin is called ${name}. ${next}`);
}

/** A bundle with a remote tool goes unasked to each machine that is connected. What is in a dependency is public. */
function refuseSecrets({ folder, files }: Listing): void {
  const secret = files.find(({ path }) => !path.split("/").includes("node_modules") && isSecret(path));
  if (secret)
    throw new ToolHostError(
      "PluginFailed",
      `${visible(join(folder, secret.path))} may hold a secret, and a plugin's folder is sent to other machines. Move it out, and give its value with tool-host plugin set. If it holds none, rename it.`,
    );
}

/** A plugin's folder, and the bundle that it makes. */
export class PluginFolder {
  private known: KeptBundle | undefined;
  private readonly serially = pLimit(1);

  constructor(
    readonly path: string,
    private readonly store: BundleStore,
  ) {}

  /** Of the files as they are now. It looks at each one, so it misses no change whatever a watcher says. */
  bundle(): Promise<Bundle> {
    return this.serially(async () => {
      const listing = listPlugin(this.path, this.store.maxBytes);
      const bundle = await this.bundleOf(listing);
      if (remoteToolsOf(bundle.manifest).length > 0) refuseSecrets(listing);
      return bundle;
    });
  }

  private async bundleOf(listing: Listing): Promise<Bundle> {
    const { store, known } = this;
    const { stamp } = listing;
    if (stamp !== undefined) {
      if (known?.stamp === stamp && existsSync(store.pathOf(known.fingerprint))) return known;
      this.known = store.list().find((kept) => kept.stamp === stamp);
      if (this.known) return this.known;
    }
    return (this.known = await store.add(packBundle(listing), { stamp }));
  }
}

/** The plugins that a person has admitted on this machine, and their settings. Their files stay where they are. */
export class AddedPlugins {
  readonly file: StateFile<{ plugins: Added[] }>;
  readonly store: BundleStore;
  /** A credential's name is new for each value, so what was read once stays true. */
  private readonly secrets = new Map<string, string | undefined>();

  constructor(
    private readonly state: AgentEnvironment["state"],
    builtinTools: BuiltinTools,
  ) {
    this.file = new StateFile(join(state.folder, "plugins.json"), FORMAT, () => ({ plugins: [] }));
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
    // No plugin runs while the list is damaged, and the other tools go on.
    return orUndefined(() => this.list().some(({ path }) => isWithin(path, real))) ?? false;
  }

  /** Runs none of its code. Adding a folder again admits it as it is now, and keeps its settings. */
  async add(dir: string): Promise<{ path: string; bundle: Bundle }> {
    const given = resolve(expandHome(dir));
    const path = realPath(basename(given) === MANIFEST_FILE ? dirname(given) : given);
    readManifest(path, this.store.builtin);
    const bundle = await new PluginFolder(path, this.store).bundle();
    const { fingerprint, manifest } = bundle;
    await this.file.update((stored) => {
      const others = stored.plugins.filter((plugin) => plugin.path !== path);
      for (const other of others) this.refuseClash(manifest, other);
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

  private refuseClash({ name, tools }: Manifest, other: Added): void {
    const theirs = orUndefined(() => readManifest(other.path, this.store.builtin).manifest.tools);
    const shared = theirs?.find((tool) => tools.some((own) => own.name === tool.name));
    const clash = other.name === name ? "this name" : shared && `a tool ${shared.name}`;
    if (clash)
      throw new ToolHostError(
        "InvalidInput",
        `The plugin in ${other.path} has ${clash} already. Rename one, or run tool-host plugin remove ${other.name}.`,
      );
  }

  private async discard(setting: Setting | undefined): Promise<void> {
    if (typeof setting === "object") await this.state.credentials.delete(setting.credential);
  }
}
