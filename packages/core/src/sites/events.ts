import { defineEvent } from "../event.ts";

const withCommand = (site: string, command?: string) => (command ? `${site} · ${command}` : site);

/** The entry itself names the command. `by` is who said yes, if anyone was asked. */
export const siteReached = defineEvent<{ site: string; by?: string }>("site", "site-allowed", {
  en: ({ site, by }) => `let a command reach ${site}${by ? `, approved by the ${by}` : ""}`,
  row: ({ site }, { command }) => ({
    title: { en: "Site allowed", zh: "已允许访问网站" },
    subject: withCommand(site, command),
  }),
});

/** `code` is an error code. */
export const siteRefused = defineEvent<{ site: string; code: string }>("site", "site-refused", {
  en: ({ site, code }) => `kept a command from reaching ${site} (${code})`,
  row: ({ site, code }, { command }) => ({
    title: { en: "Site refused", zh: "已拒绝访问网站" },
    subject: withCommand(site, command),
    outcome: code,
  }),
});
