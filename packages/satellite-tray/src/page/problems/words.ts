import type { Phrase } from "../../view/common.ts";
import { defineWords } from "../language.ts";

export const NO_ANSWER: Phrase = {
  en: "tool-host has stopped, so this may not have been done. Start tool-host again, and check.",
  zh: "tool-host 已停止运行，此操作可能没有完成。请重新启动 tool-host 后再检查。",
};

export const PAGE_FAULT: Phrase = {
  en: "Something unexpected went wrong in this window. Reload it, and try again.",
  zh: "这个窗口出现了意外的错误。请刷新后重试。",
};

export const words = defineWords(
  {
    title: "Needs your attention",
    since: (time: string) => `Since ${time}`,
    meant: "Leave it as it is",
    confirm: (cure: string) => `${cure}?`,
    copy: "Copy details for whoever helps you",
    copied: "Copied. Paste it into a message",
    notCopied: "The browser did not allow copying",
  },
  {
    title: "需要你留意",
    since: (time) => `从 ${time} 开始`,
    meant: "保持现状",
    confirm: (cure) => `要${cure}吗？`,
    copy: "复制详情，发给帮你的人",
    copied: "已复制，可以粘贴到消息里",
    notCopied: "浏览器不允许复制",
  },
);
