import { defineEvent, type StoredReason } from "../event.ts";
import type { Site } from "./effect.ts";

/** `use` is left out for the sandbox. */
type Used = { use?: Site["use"] };

const WHO = {
  sandbox: { en: "a command", zh: "命令" },
  browser: { en: "the browser", zh: "浏览器" },
  web: { en: "a web fetch", zh: "网页获取工具" },
};
const who = (use: Site["use"] = "sandbox") => WHO[use];
const titled = (use: Used["use"], en: string, zh: string) => ({
  en: `${who(use).en.replace(/^./, (first) => first.toUpperCase())} ${en}`,
  zh: who(use).zh + zh,
});

const OUTCOMES = new Map([
  ...["PolicyDenied", "ApprovalDeclined", "ApprovalExpired", "HostPaused"].map(
    (code) => [code, code] as const,
  ),
  ["Cancelled", "withdrawn"],
]);

/** The entry itself names the command. `by` is who said yes, if anyone was asked. */
export const siteReached = defineEvent<Used & { site: string; by?: string }>("site", "site-allowed", {
  en: ({ site, by, use }) => `let ${who(use).en} reach ${site}${by ? `, approved by the ${by}` : ""}`,
  row: ({ site, by, use }) => ({
    title: use ? titled(use, "reached a site", "访问了网站") : { en: "Site allowed", zh: "已允许访问网站" },
    subject: site,
    action: "connect",
    approvedBy: by,
  }),
});

/** `code` is an error code, `by` who said no, and `reason` why policy did. */
type Refused = Used & { site: string; code: string; by?: string; reason?: StoredReason };

export const siteRefused = defineEvent<Refused>("site", "site-refused", {
  en: ({ site, code, use }) => `kept ${who(use).en} from reaching ${site} (${code})`,
  row: ({ site, code, by, reason, use }) => ({
    title: titled(use, "tried to reach a site", "试图访问网站"),
    subject: site,
    action: "connect",
    outcome: OUTCOMES.get(code) ?? "refused",
    error: code,
    declinedBy: by,
    reason,
  }),
});

/** A command has had as many entries of one of the kinds above as it gets. */
export const sitesOmitted = defineEvent<Used & { wereReached: boolean }>("site", "sites-omitted", {
  en: ({ wereReached, use }) =>
    `${wereReached ? `let ${who(use).en} reach` : `refused ${who(use).en}`} more sites than are recorded`,
  row: ({ wereReached, use }, { command }) => ({
    title: wereReached
      ? titled(use, "reached more sites than are listed", "还访问了更多网站，未逐一记录")
      : titled(use, "tried more sites than are listed", "还试图访问更多网站，未逐一记录"),
    subject: command,
    action: "connect",
    outcome: wereReached ? undefined : "refused",
  }),
});
