import { defineEffect, describeFiles, type EffectKind, type Question, type Tool } from "@tool-host/core";
import { type PluginUse, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { type DeclaredTool, PLUGIN_GROUP, PLUGIN_QUESTION } from "./manifest.ts";
import { requireOwnBuild } from "./native.ts";
import { RunningPlugins } from "./running-plugins.ts";
import type { BundleStore } from "./store.ts";
import type { Bundle } from "./unpack.ts";

const UNAPPROVED = {
  code: "unapproved-plugin",
  en: "this fingerprint is not approved",
  zh: "这个指纹尚未获得批准",
};

/** Running the code of a plugin. Whatever a manifest says of a tool, its code may change things. */
export const pluginEffect: EffectKind<{ bundle: Bundle }> = defineEffect({
  kind: "plugin",
  classify: () => ({ changes: true, usually: "allow", program: "starts" }),
  refine: (effect, ruling, { mode, admits }) =>
    mode === "full" || admits?.(pluginEffect.of(effect))
      ? ruling
      : { decision: "needs-approval", reason: UNAPPROVED, apart: true },
  describe: ({
    bundle: {
      manifest: { name, version },
    },
  }) => ({
    code: "plugin",
    fields: { name, version },
    en: `load the plugin ${name} ${version}`,
    zh: `加载插件 ${name} ${version}`,
    caution: {
      en: "A plugin can do anything that you can do on this computer. If you are unsure, decline.",
      zh: "你在这台电脑上能做的事，插件都能做。如果拿不准，请拒绝。",
    },
  }),
  audit: ({ bundle: { manifest, fingerprint } }) => ({
    plugin: `${manifest.name} ${manifest.version}`,
    fingerprint,
  }),
});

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

/** The question whether this very bundle may be loaded, for the sake of `tools`. */
export function pluginQuestion(bundle: Bundle, tools: string[], because: string, archive?: string): Question {
  const { manifest, fingerprint, files, bytes } = bundle;
  const { name, version } = manifest;
  const reason = `${pluginEffect.describe({ bundle }).en}: ${because}`;
  return {
    tool: PLUGIN_QUESTION,
    summary: `Let the plugin ${name} ${version} run its own code here, until that code changes`,
    reasons: [reason],
    grounds: [{ effect: "plugin", code: UNAPPROVED.code, text: `Approval is needed to ${reason}` }],
    arguments: {
      name,
      version,
      tools,
      fingerprint,
      size: describeFiles(files, bytes),
      ...(archive && { archive }),
    },
  };
}
