import { HIDDEN } from "@tool-host/protocol";
import { type Question, questionOf } from "../approvals/question.ts";
import { defineCard } from "../cards/card.ts";
import { NO_TOOL } from "../policy/decide.ts";
import type { PolicyContext } from "../policy/effect.ts";
import { clipped } from "../wording.ts";
import { siteName } from "./address.ts";
import { judgeSite } from "./authorizer.ts";
import { type Site, siteEffect } from "./effect.ts";

const MAX_COMMAND_CHARACTERS = 500;

const SENDS_ANYTHING = {
  code: "command-site",
  en: "The command can send this site whatever it can read, such as the files in the shared folder. Allowing it once lasts until the command ends.",
  zh: "这条命令可以把它能读到的任何内容（例如共享文件夹里的文件）发送给这个网站。“允许一次”在这条命令结束前一直有效。",
};

/** `via`: the name that the command gave, where that leads to `site`. */
export const siteCard = defineCard<{ site: string; via?: string; command: string }>(
  "command-site",
  ({ site, via, command }) => ({
    action: "connect",
    wish: { en: `runs a command that wants to reach ${site}`, zh: `运行的命令想访问 ${site}` },
    title: { en: `Reach ${site}`, zh: `访问 ${site}` },
    command,
    facts: via === undefined ? [] : [{ name: { en: "Asked for as", zh: "请求的名称" }, value: via }],
    cautions: [SENDS_ANYTHING],
    // The command comes with its secrets masked.
    only: command.includes(HIDDEN) ? undefined : "site",
    shows: ["site", "name", "command"],
  }),
);

/** For a command that is running, and waits for the answer. */
export function siteQuestion(site: Site, tool: string, command: string, policy: PolicyContext): Question {
  const [reach, line] = [siteEffect.describe(site), clipped(command, MAX_COMMAND_CHARACTERS)];
  const question = questionOf({
    subject: NO_TOOL,
    card: siteCard.of({ site: siteName(site), via: site.via, command }),
    summary: `Let this command ${reach.en}, until it ends: ${line}`,
    arguments: { site: siteName(site), ...(site.via && { name: site.via }), command },
    effects: [[siteEffect.of(site)]],
    open: [judgeSite(site, policy)],
    policy,
  });
  return { ...question, tool };
}
