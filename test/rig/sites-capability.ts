// A capability whose effect has rules of its own. Its tool reaches nothing.
import { defineCapability, defineEffect, defineTool } from "@tool-host/core";
import * as z from "zod";

const siteEffect = defineEffect<{ name: string }>({
  kind: "pretend-site",
  classify: () => ({ changes: false, usually: "needs-approval" }),
  describe: ({ name }) => ({
    code: "pretend-site",
    fields: { name },
    en: `visit ${name}`,
    zh: `访问 ${name}`,
  }),
  rules: {
    about: "Set the rule for a pretend site",
    label: { en: "Sites that end in", zh: "网站结尾为" },
    example: "example.test",
    problem: (match) => (match.includes("/") ? "Give a name without a slash." : undefined),
    matches: (match, { name }) => name.endsWith(match),
  },
});

const visit = defineTool({
  name: "Visit",
  description: "Pretends to visit a site.",
  group: "read",
  readOnly: true,
  input: z.object({ name: z.string() }),
  plan: ({ name }) => ({
    summary: `Visit ${name}`,
    effects: [siteEffect.of({ name })],
    run: () => Promise.resolve({ text: name, data: {} }),
  }),
});

export const pretendSites = defineCapability({ id: "pretend-sites", tools: [visit], effects: [siteEffect] });
