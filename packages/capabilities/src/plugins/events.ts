// What the audit log records of plugins. Each export is one kind of event.
import { defineEvent, type Words } from "@tool-host/core";

const aboutPlugin = (category: string, code: string, verb: string, title: Words, outcome?: string) =>
  defineEvent<{ name: string; version: string; fingerprint: string }>(category, code, {
    en: ({ name, version, fingerprint }) => `${verb} the plugin ${name} ${version} (${fingerprint})`,
    row: ({ name, version }) => ({ title, subject: `${name} ${version}`, outcome }),
  });

export const sent = aboutPlugin("plugin", "plugin-sent", "sent", { en: "Plugin received", zh: "已收到插件" });

export const approved = aboutPlugin("policy", "plugin-approved", "approved", {
  en: "Plugin allowed",
  zh: "已允许插件",
});

export const declined = aboutPlugin(
  "policy",
  "plugin-declined",
  "declined",
  {
    en: "Plugin declined",
    zh: "已拒绝插件",
  },
  "ApprovalDeclined",
);

export const withdrawn = aboutPlugin("policy", "plugin-withdrawn", "withdrew the approval of", {
  en: "Plugin no longer allowed",
  zh: "已不再允许插件",
});

export const rejected = defineEvent<{ error: string }>("plugin", "plugin-rejected", {
  en: ({ error }) => `sent a plugin that was not taken: ${error}`,
  row: () => ({
    title: { en: "Send a plugin", zh: "发来一个插件" },
    outcome: "refused",
    why: {
      en: "It was damaged, too large or not allowed just then.",
      zh: "插件已损坏、过大，或当时不被允许。",
    },
  }),
});
