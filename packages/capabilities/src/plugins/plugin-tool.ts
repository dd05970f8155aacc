import type { Tool } from "@tool-host/core";
import { type PluginUse, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { pluginEffect } from "./effect.ts";
import { type DeclaredTool, PLUGIN_GROUP } from "./manifest.ts";
import { requireOwnBuild } from "./native.ts";
import { RunningPlugins } from "./running-plugins.ts";
import type { BundleStore } from "./store.ts";
import type { Bundle } from "./unpack.ts";

/** Any object: the plugin's own process checks it. Naming what is required keeps a `null` there from being dropped. */
function inputOf({ inputSchema: { required } }: DeclaredTool): z.ZodType {
  const names = z.array(z.string()).catch([]).parse(required);
  return z.looseObject(Object.fromEntries(names.map((name) => [name, z.unknown()])));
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
      const summary = {
        code: "call-plugin",
        fields: { tool: name, plugin: manifest.name, version: manifest.version },
        en: `Call ${name} of the plugin ${manifest.name} ${manifest.version}`,
        zh: `调用插件 ${manifest.name} ${manifest.version} 的 ${name}`,
      };
      const request = { type: "call", tool: name, inputSchema, input, settings, conversationId } as const;
      return {
        summary,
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
