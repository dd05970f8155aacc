import { type DeclaredTool, Plugins } from "@tool-host/capabilities/plugins";
import { describeFiles } from "@tool-host/core";
import { decodeSettings } from "@tool-host/platform";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { isInteractive, readStdin, unechoed } from "../terminal/input.ts";
import { type JsonFlag, report } from "../terminal/output.ts";

const withPlugins = <T>(work: (plugins: Plugins) => Promise<T>) =>
  withAgent((agent) => work(agent.use(Plugins)), { oneCall: true });

function toolLine({ name, remote, readOnly, deferred }: DeclaredTool): string {
  const facts = [
    remote ? "follows the route" : "runs only on this machine",
    readOnly && "read-only",
    deferred && "deferred",
  ];
  return `  ${name}: ${facts.filter(Boolean).join(", ")}`;
}

async function add(dir: string, flags: JsonFlag): Promise<void> {
  const { path, bundle } = await withPlugins(({ added }) => added.add(dir));
  const { fingerprint, manifest, files, bytes } = bundle;
  const { name, version, tools } = manifest;
  report(flags, { name, version, path, fingerprint, tools: tools.map((tool) => tool.name) }, [
    `Added ${name} ${version} from ${path}: ${describeFiles(files, bytes)}.`,
    `  fingerprint: ${fingerprint}`,
    ...tools.map(toolLine),
  ]);
}

/** No setting's value is shown, since any may be a secret. */
async function survey({ added, catalog }: Plugins) {
  catalog.update();
  const surveyed = added.list().map(async ({ name, path, settings }) => {
    const plugin = catalog.all().find((each) => each.added.name === name);
    const packed = await plugin?.folder.bundle().then(
      ({ fingerprint }) => ({ fingerprint }),
      (error: unknown) => ({ problem: messageOf(error) }),
    );
    const { version, tools = [] } = plugin?.manifest ?? {};
    const keys = Object.entries(settings).map(([key, value]) => ({ key, secret: typeof value === "object" }));
    const state: { fingerprint?: string; problem?: string } = packed ?? {
      problem: catalog.problems.get(name),
    };
    return { name, version, path, ...state, tools, settings: keys };
  });
  return Promise.all(surveyed);
}

async function list(flags: JsonFlag): Promise<void> {
  const plugins = await withPlugins(survey);
  const lines = plugins.flatMap(({ name, version = "", path, fingerprint, problem, tools, settings }) => [
    `${`${name} ${version}`.trim()} in ${path}`,
    problem === undefined ? `  fingerprint: ${fingerprint ?? ""}` : `  It cannot be used: ${problem}`,
    ...tools.map(toolLine),
    ...settings.map(({ key, secret }) => `  ${secret ? "secret" : "setting"} ${key} is set`),
  ]);
  const data = plugins.map((plugin) => ({ ...plugin, tools: plugin.tools.map(({ name }) => name) }));
  const none = "There are no plugins. Add one with tool-host plugin add.";
  report(flags, { plugins: data }, lines.length > 0 ? lines : [none]);
}

async function readSecret(): Promise<string> {
  const secret = isInteractive()
    ? await unechoed((ask) => ask("The secret value (it is not shown): "))
    : decodeSettings(await readStdin()).replace(/\r?\n$/, "");
  if (secret !== "") return secret;
  throw new ToolHostError("InvalidInput", "No value was given. Type it at the prompt, or pipe it in.");
}

type SetFlags = JsonFlag & { unset?: boolean };

async function set(name: string, typed: string, given: string | undefined, flags: SetFlags): Promise<void> {
  const [, key = typed, value = given] = (given === undefined && /^(.*?)=(.*)$/s.exec(typed)) || [];
  if (flags.unset && value !== undefined) throw new ToolHostError("InvalidInput", "--unset takes no value.");
  const secret = !flags.unset && (value ?? "-") === "-";
  await withPlugins(async ({ added }) => {
    added.get(name);
    await added.set(name, key, secret ? await readSecret() : value, { secret });
  });
  const state = flags.unset ? "is not set" : secret ? "is set, as a secret" : "is set";
  report(flags, { name, key, secret }, [`${key} of ${name} ${state}.`]);
}

async function remove(name: string, flags: JsonFlag): Promise<void> {
  await withPlugins(({ added }) => added.remove(name));
  report(flags, { name }, [`${name} is removed, with its settings. Its folder was not touched.`]);
}

export function declarePlugin(program: Command): void {
  const plugin = command(program, "plugin", "Add tools of your own that follow the route", "add ./counter");
  dataCommand(plugin, "add <dir>", "Admit the plugin in a folder", "./counter").action(add);
  dataCommand(plugin, "list", "Show the plugins, with their fingerprints and tools").action(list);
  dataCommand(plugin, "set", "Change one of a plugin's settings", "counter skipBlank yes")
    .argument("<name>", "the plugin")
    .argument("<key>", "the setting")
    .argument("[value]", "leave it out for a secret, which is read from a prompt or standard input")
    .option("--unset", "remove the setting")
    .action(set);
  dataCommand(plugin, "remove <name>", "Forget a plugin and its settings", "counter").action(remove);
}
