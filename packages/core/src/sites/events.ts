import { defineEvent, type StoredReason } from "../event.ts";

const OUTCOMES = new Map([
  ...["PolicyDenied", "ApprovalDeclined", "ApprovalExpired", "HostPaused"].map(
    (code) => [code, code] as const,
  ),
  ["Cancelled", "withdrawn"],
]);

/** The entry itself names the command. `by` is who said yes, if anyone was asked. */
export const siteReached = defineEvent<{ site: string; by?: string }>("site", "site-allowed", {
  en: ({ site, by }) => `let a command reach ${site}${by ? `, approved by the ${by}` : ""}`,
  row: ({ site, by }) => ({
    title: { en: "Site allowed", zh: "已允许访问网站" },
    subject: site,
    action: "connect",
    approvedBy: by,
  }),
});

/** `code` is an error code, `by` who said no, and `reason` why policy did. */
type Refused = { site: string; code: string; by?: string; reason?: StoredReason };

export const siteRefused = defineEvent<Refused>("site", "site-refused", {
  en: ({ site, code }) => `kept a command from reaching ${site} (${code})`,
  row: ({ site, code, by, reason }) => ({
    title: { en: "A command tried to reach a site", zh: "命令试图访问网站" },
    subject: site,
    action: "connect",
    outcome: OUTCOMES.get(code) ?? "refused",
    error: code,
    declinedBy: by,
    reason,
  }),
});

/** A command has had as many entries of one of the kinds above as it gets. */
export const sitesOmitted = defineEvent<{ wereReached: boolean }>("site", "sites-omitted", {
  en: ({ wereReached }) =>
    `${wereReached ? "let a command reach" : "refused a command"} more sites than are recorded`,
  row: ({ wereReached }, { command }) => ({
    title: wereReached
      ? { en: "A command reached more sites than are listed", zh: "命令还访问了更多网站，未逐一记录" }
      : { en: "A command tried more sites than are listed", zh: "命令还试图访问更多网站，未逐一记录" },
    subject: command,
    action: "connect",
    outcome: wereReached ? undefined : "refused",
  }),
});
