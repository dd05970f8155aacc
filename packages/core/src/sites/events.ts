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

/** A command has had as many entries of one of the kinds above as it gets. */
export const sitesOmitted = defineEvent<{ wereReached: boolean }>("site", "sites-omitted", {
  en: ({ wereReached }) =>
    `${wereReached ? "let a command reach" : "refused a command"} more sites than are recorded`,
  zh: ({ wereReached }) => `一条命令${wereReached ? "访问了" : "被拒绝访问"}更多网站，这些网站未逐一记录`,
});
