import {
  decide,
  defineCard,
  defineEffect,
  describeFiles,
  type EffectKind,
  headlines,
  type LivePolicy,
  type Question,
  sizeInWords,
  sliceWhole,
} from "@tool-host/core";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { PLUGIN_GROUP, PLUGIN_QUESTION } from "./manifest.ts";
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
  describe: ({ bundle: { manifest } }) => ({
    code: "plugin",
    fields: { name: manifest.name, version: manifest.version },
    en: `load the plugin ${manifest.name} ${manifest.version}`,
    zh: `加载插件 ${manifest.name} ${manifest.version}`,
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

const SHOWN_INPUT_CHARACTERS = 2000;

/** Only the plugin knows what its `input` means, or whether that holds a secret. */
export const pluginCallCard = defineCard<{ tool: string; plugin: string; version: string; input?: unknown }>(
  "plugin-call",
  ({ tool, plugin, version, input }) => {
    const given = JSON.stringify(input ?? {});
    const value =
      given.length > SHOWN_INPUT_CHARACTERS ? `${sliceWhole(given, 0, SHOWN_INPUT_CHARACTERS)}…` : given;
    return {
      action: "run",
      ...headlines({ en: `use ${tool}, from the plugin ${plugin}`, zh: `使用插件 ${plugin} 的 ${tool}` }),
      facts: [
        { name: { en: "Version", zh: "版本" }, value: version },
        ...(given === "{}" ? [] : [{ name: { en: "With", zh: "传入的内容" }, value, isSensitive: true }]),
      ],
      undo: "unknown",
    };
  },
  ["input"],
);

/** Loading is judged as no tool in particular, so that the mode and a rule for the group count. */
const LOADING = { name: PLUGIN_QUESTION, group: PLUGIN_GROUP, readOnly: false };

/** Whether the bundle may load with no more said. Throws if no answer could allow it. */
export function mayLoad(now: LivePolicy, bundle: Bundle | undefined): boolean {
  const { findings } = decide(LOADING, bundle ? [pluginEffect.of({ bundle })] : [], now.policy());
  const denial = findings.find(({ decision }) => decision === "deny");
  if (!denial) return !findings.some(({ apart }) => apart);
  throw new ToolHostError(
    "PolicyDenied",
    `Policy denies plugins (${denial.reason.en}). Only the machine's owner can change that.`,
  );
}

export function standingOf(now: LivePolicy, bundle: Bundle): "approved" | "unapproved" | "denied" {
  return orUndefined(() => (mayLoad(now, bundle) ? "approved" : "unapproved")) ?? "denied";
}

/** In groups, so that it can be read out to whoever sent it. */
export const spaced = (fingerprint: string) => fingerprint.replace(/.{8}(?!$)/g, "$& ");

/** The question whether this very bundle may be loaded, for the sake of `tools`. */
export function pluginQuestion(bundle: Bundle, tools: string[], because: string, archive?: string): Question {
  const { manifest, fingerprint, files, bytes } = bundle;
  const { name, version } = manifest;
  const { code, en, caution } = pluginEffect.describe({ bundle });
  const reason = `${en}: ${because}`;
  return {
    tool: PLUGIN_QUESTION,
    summary: `Let the plugin ${name} ${version} run its own code here, until that code changes`,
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
      action: "run",
      wish: { en: "wants to use a plugin", zh: "想在这台电脑上使用一个插件" },
      title: { en: `Allow the plugin ${name}`, zh: `允许插件 ${name}` },
      facts: [
        { name: { en: "Name", zh: "名称" }, value: name },
        { name: { en: "Version", zh: "版本" }, value: version },
        { name: { en: "Tools", zh: "工具" }, value: tools.join(", ") },
        { name: { en: "Size", zh: "大小" }, value: sizeInWords(bytes) },
        { name: { en: "Fingerprint", zh: "指纹" }, value: spaced(fingerprint) },
      ],
      shows: ["name", "version", "tools", "fingerprint", "size"],
      isDangerous: true,
      reasons: [],
      cautions: caution ? [{ ...caution, code }] : [],
      allow: { en: "Allow this plugin", zh: "允许此插件" },
      lasting: {
        intro: {
          en: "A plugin is a program from the assistant’s computer that gives it new tools. None of it runs until you allow it.",
          zh: "插件是来自助手所在电脑的程序，能为助手增加新的工具。在你允许之前，它完全不会运行。",
        },
        note: {
          en: "The fingerprint stands for this exact program: if it changes at all, you are asked again. Until then it stays allowed, unless you remove it under Rules.",
          zh: "指纹对应的就是这一份程序：只要有任何改动，都会重新询问你。在此之前它会一直被允许，除非你在“规则”中将它移除。",
        },
      },
    },
  };
}
