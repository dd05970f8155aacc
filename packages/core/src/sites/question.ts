import { type Question, questionOf } from "../approvals/question.ts";
import type { Fact } from "../fact.ts";
import { NO_TOOL } from "../policy/decide.ts";
import type { PolicyContext } from "../policy/effect.ts";
import { clipped } from "../wording.ts";
import { siteName } from "./address.ts";
import { judgeSite } from "./authorizer.ts";
import { type Site, siteEffect } from "./effect.ts";

const MAX_COMMAND_CHARACTERS = 500;

/** For a command that is running, and waits for the answer. */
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
