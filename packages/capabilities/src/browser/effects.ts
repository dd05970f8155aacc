import { byMode, defineCard, defineEffect, HAND_BACK, headlines, type Words } from "@tool-host/core";
import type { ActionName } from "./input.ts";

/** Using the browser at all. Each site is judged by itself, as it is reached. */
export const browseEffect = defineEffect<{ actions?: string }>({
  kind: "browse",
  classify: () => ({ changes: true, usually: "allow" }),
  describe: () => ({ code: "browse", en: "use the browser", zh: "使用浏览器" }),
  audit: ({ actions }) => ({ browserActions: actions }),
  history: ({ browserActions }) =>
    typeof browserActions === "string" ? { note: browserActions } : undefined,
});

/** `script` keeps a yes to one script from covering the next. */
export const scriptEffect = defineEffect<{ site: string; script?: string }>({
  kind: "page-script",
  classify: () => ({ changes: true, usually: "needs-approval" }),
  refine({ site }, ruling, { mode, granted }) {
    const visit = `page-script ${site}`;
    if (ruling.decision === "allow" && mode === "full") return ruling;
    if (granted?.has(visit))
      return {
        decision: "allow",
        reason: {
          code: "visit",
          en: "the owner allowed it for this visit",
          zh: "电脑主人已允许在本次来访期间这样做",
        },
      };
    const choice = {
      id: "visit",
      label: { en: "Allow for this visit", zh: "本次来访期间允许" },
      covers: {
        en: `For this visit: the assistant may run any script on ${site} until it disconnects.`,
        zh: `本次来访期间：在断开连接之前，助手可以在 ${site} 上运行任何脚本。`,
      },
      grants: { visit },
    };
    // A rule that lets the agent browse does not let it run scripts.
    return {
      decision: "needs-approval",
      reason: ruling.decision === "allow" ? byMode(mode) : ruling.reason,
      choices: [choice],
    };
  },
  describe: ({ site }) => ({
    code: "page-script",
    fields: { site },
    en: `run a script on ${site}`,
    zh: `在 ${site} 上运行脚本`,
    caution: {
      en: "A script can read all that the page holds, such as a login, and do whatever the page can.",
      zh: "脚本可以读取网页里的所有内容（例如登录凭据），并做网页能做的任何事。",
    },
  }),
});

const STEPS: Record<ActionName, Words> = {
  navigate: { en: "Open", zh: "打开" },
  back: { en: "Go back", zh: "后退" },
  click: { en: "Click", zh: "点击" },
  hover: { en: "Point", zh: "指向" },
  type: { en: "Type", zh: "输入" },
  select: { en: "Choose", zh: "选择" },
  press: { en: "Press a key", zh: "按键" },
  scroll: { en: "Scroll", zh: "滚动" },
  wait: { en: "Wait", zh: "等待" },
  outline: { en: "Look at the page", zh: "查看网页" },
  read: { en: "Read the page", zh: "阅读网页" },
  find: { en: "Search the page", zh: "在网页中查找" },
  screenshot: { en: "Take a picture of the page", zh: "给网页截图" },
  tabs: { en: "Use tabs", zh: "使用标签页" },
  upload: { en: "Upload", zh: "上传" },
  download: { en: "Download", zh: "下载" },
  evaluate: { en: "Run a script", zh: "运行脚本" },
  ask: { en: "Ask about", zh: "申请访问" },
  handover: { en: "Hand over to a person", zh: "交给人来操作" },
  close: { en: "Close", zh: "关闭" },
};

/** `subject` is a site or files. No text that was typed, no key and no script is here, since any may be a password. */
export interface Step {
  action: ActionName;
  subject?: string;
}

/** `site` is where the batch ended, or is bound for. */
export const batchCard = defineCard<{ steps: Step[]; site?: string }>("browse", ({ steps, site }) => ({
  action: steps.some(({ action }) => action === "upload") ? "copy-out" : "connect",
  ...headlines(
    site
      ? { en: `use its browser at ${site}`, zh: `用它的浏览器操作 ${site}` }
      : { en: "use its browser", zh: "使用它的浏览器" },
  ),
  lists: [
    {
      name: { en: "Steps", zh: "步骤" },
      items: steps.map(({ action, subject }) => {
        const { en, zh } = STEPS[action];
        return subject ? { en: `${en} ${subject}`, zh: `${zh} ${subject}` } : { en, zh };
      }),
    },
  ],
  shows: ["actions"],
}));

export const scriptCard = defineCard<{ site: string; script?: string }>(
  "page-script",
  ({ site, script }) => ({
    action: "run",
    ...headlines({ en: `run a script on ${site}`, zh: `在 ${site} 上运行脚本` }),
    facts:
      script === undefined ? [] : [{ name: { en: "Script", zh: "脚本" }, value: script, isSensitive: true }],
    shows: ["actions"],
  }),
  ["script"],
);

export const handoverCard = defineCard<{ site: string; reason: string; isShown: boolean }>(
  "browser-handover",
  ({ site, reason, isShown }) => ({
    action: "other",
    wish: { en: `asks you to take over its browser at ${site}`, zh: `请你接手它的浏览器，网站是 ${site}` },
    title: { en: `Hand over the browser at ${site}`, zh: `交出浏览器，网站是 ${site}` },
    facts: [
      { name: { en: "Its reason", zh: "它的理由" }, value: reason },
      {
        name: { en: "What to do", zh: "怎么做" },
        value: isShown
          ? {
              en: "Use the browser window that has come to the front. Then hand it back here.",
              zh: "请在弹到最前面的浏览器窗口里操作，完成后在这里交还。",
            }
          : {
              en: "The browser has no window here. The person who runs the assistant can use it from their computer, with tool-host browser view.",
              zh: "浏览器在这里没有窗口。运行助手的人可以在他们的电脑上操作它。",
            },
      },
    ],
    cautions: [
      {
        code: "login-lasts",
        en: "The assistant sees nothing until you hand it back. If you sign in, it can act as you on that site until you sign it out, under Sharing.",
        zh: "在你交还之前，助手什么也看不到。如果你登录，它就能以你的身份在该网站操作，直到你在“共享”里让它退出登录。",
      },
    ],
    allow: HAND_BACK,
    shows: ["actions"],
  }),
);
