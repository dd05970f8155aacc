import { HIDDEN } from "@tool-host/protocol";
import { type Question, questionOf } from "../approvals/question.ts";
import { defineCard } from "../cards/card.ts";
import { headlines } from "../cards/words.ts";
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

/** `via`: the name that was given, where that leads to the site. */
const askedAs = (via: string | undefined) =>
  via === undefined ? [] : [{ name: { en: "Asked for as", zh: "请求的名称" }, value: via }];

export const siteCard = defineCard<{ site: string; via?: string; command: string }>(
  "command-site",
  ({ site, via, command }) => ({
    action: "connect",
    wish: { en: `runs a command that wants to reach ${site}`, zh: `运行的命令想访问 ${site}` },
    title: { en: `Reach ${site}`, zh: `访问 ${site}` },
    command,
    facts: askedAs(via),
    cautions: [SENDS_ANYTHING],
    // The command comes with its secrets masked.
    only: command.includes(HIDDEN) ? undefined : "site",
    shows: ["site", "name", "command"],
  }),
);

const VISITS = {
  browser: {
    code: "browser-site",
    en: "The assistant can read this site, act there with any login that its browser has, and send it whatever it can read here.",
    zh: "助手可以阅读这个网站，用它的浏览器里已有的登录身份在那里操作，并把它在这里能读到的任何内容发送过去。",
  },
  web: {
    code: "web-site",
    en: "The assistant can read this site's pages, and put whatever it can read here into their addresses.",
    zh: "助手可以阅读这个网站的网页，并把它在这里能读到的任何内容放进网址里发送过去。",
  },
};

export const visitCard = defineCard<{ site: string; via?: string; use: keyof typeof VISITS }>(
  "site",
  ({ site, via, use }) => ({
    action: "connect",
    ...headlines(
      use === "browser"
        ? { en: `reach ${site} with its browser`, zh: `用它的浏览器访问 ${site}` }
        : { en: `fetch a page from ${site}`, zh: `从 ${site} 获取网页` },
    ),
    facts: askedAs(via),
    cautions: [VISITS[use]],
    only: "site",
    shows: ["site", "name"],
  }),
);

/** `command` is what waits for the answer in a sandbox. */
export function siteQuestion(
  site: Site,
  tool: string,
  command: string | undefined,
  policy: PolicyContext,
): Question {
  const [reach, { use, via }, name] = [siteEffect.describe(site), site, siteName(site)];
  const line = command ?? "";
  const question = questionOf({
    subject: NO_TOOL,
    ...(use === "sandbox"
      ? {
          card: siteCard.of({ site: name, via, command: line }),
          summary: `Let this command ${reach.en}, until it ends: ${clipped(line, MAX_COMMAND_CHARACTERS)}`,
        }
      : { card: visitCard.of({ site: name, via, use }), summary: `Let ${tool} ${reach.en}` }),
    arguments: { site: name, ...(via && { name: via }), ...(command !== undefined && { command }) },
    effects: [[siteEffect.of(site)]],
    open: [judgeSite(site, policy)],
    policy,
  });
  return { ...question, tool };
}
