// How a running command comes to reach a site: its proxy has each one judged, and may have the owner asked.
import { type Question, questionOf } from "../approvals/question.ts";
import type { Waiting } from "../approvals/queue.ts";
import { defineEvent, type RecordedEvent } from "../event.ts";
import type { Fact } from "../fact.ts";
import { decide, NO_TOOL, type PolicyFinding } from "../policy/decide.ts";
import type { PolicyContext, Ruling } from "../policy/effect.ts";
import { clipped } from "../wording.ts";
import { siteName } from "./address.ts";
import { type Site, siteEffect } from "./effect.ts";

/** The owner's say over the sites of one process. It holds for as long as that runs, which may be long after its call. */
export interface SiteAuthorizer {
  /** By the policy as it is now. It asks nobody, and rejects when everything is denied. */
  judge(site: Site): Promise<Pick<Ruling, "decision" | "reason">>;
  /** Resolves to who said yes, and rejects on any other end. Absent where a question would come out of the blue. */
  ask?(site: Site, signal: AbortSignal, onPosted: (waiting: Waiting) => void): Promise<string>;
  /** The entry names the command, unless the event says that none is known. */
  record?(event: RecordedEvent & { command?: undefined }): void;
}

/** A rule that lets a tool run says nothing of where its processes may connect. */
export function judgeSite(site: Site, policy: PolicyContext): PolicyFinding {
  const { findings } = decide(NO_TOOL, [siteEffect.of(site)], { ...policy, effectKinds: [siteEffect] });
  return findings[0] as PolicyFinding;
}

const MAX_COMMAND_CHARACTERS = 500;

export function siteQuestion(site: Site, tool: string, command: string, policy: PolicyContext): Question {
  const [reach, line] = [siteEffect.describe(site), clipped(command, MAX_COMMAND_CHARACTERS)];
  const summary: Fact = {
    code: "command-site",
    fields: { ...reach.fields, command },
    en: `Let this command ${reach.en}, until it ends: ${line}`,
    zh: `让这条命令在结束之前${reach.zh}：${line}`,
    caution: {
      en: "The command can send this site whatever it can read, such as the files in the shared folder. Allowing it once lasts until the command ends.",
      zh: "这条命令可以把它能读到的任何内容（例如共享文件夹里的文件）发送给这个网站。“允许一次”在这条命令结束前一直有效。",
    },
  };
  const question = questionOf({
    subject: NO_TOOL,
    label: {
      wish: { en: "runs a command that wants to reach a site", zh: "运行的命令想访问一个网站" },
      arguments: {
        site: { en: "Site", zh: "网站" },
        name: { en: "Asked for as", zh: "请求的名称" },
        command: { en: "Command", zh: "命令" },
      },
      omitsSummary: true,
    },
    summary,
    arguments: { site: siteName(site), ...(site.via && { name: site.via }), command },
    effects: [[siteEffect.of(site)]],
    open: [judgeSite(site, policy)],
    policy,
  });
  return { ...question, tool };
}

const withCommand = (site: string, command?: string) => (command ? `${site} · ${command}` : site);

/** The entry itself names the command. `by` is who said yes, if anyone was asked. */
export const siteReached = defineEvent<{ site: string; by?: string }>("sandbox", "site-allowed", {
  en: ({ site, by }) => `let a command reach ${site}${by ? `, approved by the ${by}` : ""}`,
  row: ({ site }, { command }) => ({
    title: { en: "Site allowed", zh: "已允许访问网站" },
    subject: withCommand(site, command),
  }),
});

/** `code` is an error code. */
export const siteRefused = defineEvent<{ site: string; code: string }>("sandbox", "site-refused", {
  en: ({ site, code }) => `kept a command from reaching ${site} (${code})`,
  row: ({ site, code }, { command }) => ({
    title: { en: "Site refused", zh: "已拒绝访问网站" },
    subject: withCommand(site, command),
    outcome: code,
  }),
});
