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
  history({ plugin, tool }) {
    if (plugin === undefined) return undefined;
    const title = { en: "Use a plugin", zh: "使用插件" };
    return { title, subject: `${tool} (${plugin})`, note: `plugin ${plugin}`, lasts: true };
  },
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

/** In groups, so that it can be read out to whoever sent it. */
export const spaced = (fingerprint: string) => fingerprint.replace(/.{8}(?!$)/g, "$& ");

/** The question whether this very bundle may be loaded, for the sake of `tools`. */
export function pluginQuestion(bundle: Bundle, tools: string[], because: string, archive?: string): Question {
  const { manifest, fingerprint, files, bytes } = bundle;
  const { name, version } = manifest;
  const { code, en, caution } = pluginEffect.describe({ bundle });
  const reason = `${en}: ${because}`;
  const summary = {
    en: `Let the plugin ${name} ${version} run its own code here, until that code changes`,
    zh: `让插件 ${name} ${version} 在这里运行它的代码，直到代码发生变化`,
  };
  return {
    tool: PLUGIN_QUESTION,
    summary: summary.en,
    prompt: "Allow this plugin from now on?",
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
    card: {
      label: { wish: { en: "wants to use a plugin", zh: "想在这台电脑上使用一个插件" }, omitsSummary: true },
      summary,
      cautions: caution ? [{ ...caution, code }] : [],
      lasting: {
        intro: {
          en: "A plugin is a program from the assistant’s computer that gives it new tools. None of it runs until you allow it.",
          zh: "插件是来自助手所在电脑的程序，能为助手增加新的工具。在你允许之前，它完全不会运行。",
        },
        properties: [
          { name: { en: "Name", zh: "名称" }, value: name },
          { name: { en: "Version", zh: "版本" }, value: version },
          { name: { en: "Tools", zh: "工具" }, value: tools.join(", ") },
          { name: { en: "Fingerprint", zh: "指纹" }, value: spaced(fingerprint) },
        ],
        allow: { en: "Allow this plugin", zh: "允许此插件" },
        note: {
          en: "The fingerprint stands for this exact program: if it changes at all, you are asked again. Until then it stays allowed, unless you remove it under Rules.",
          zh: "指纹对应的就是这一份程序：只要有任何改动，都会重新询问你。在此之前它会一直被允许，除非你在“规则”中将它移除。",
        },
      },
    },
  };
}
