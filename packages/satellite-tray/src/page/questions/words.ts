import { defineWords } from "../language.ts";

export const words = defineWords(
  {
    waiting: "Waiting for your answer",
    nothingWaits: ["Nothing needs your answer", "When an assistant needs your permission, it asks here."],
    lapses: {
      away: "The assistant disconnected, so its request was withdrawn",
      withdrawn: "The request was withdrawn before you answered",
      expired: "Nobody answered in time, so this was not allowed",
    },
    earlierLapsed: "Earlier requests that went unanswered",
    inFolder: "Shared folder:",
    against: {
      file: "Lines with + are added, and lines with − are removed.",
      nothing: "This is a new file.",
      unknown: "The file could not be compared. Whatever it holds may be replaced.",
    },
    sameText: "The text stays the same.",
    leadsTo: "is a shortcut. It really leads to",
    timeLeft: (time: string) => `${time} left`,
    over: "No longer waiting",
    allowOnce: "Allow once",
  },
  {
    waiting: "等待你的答复",
    nothingWaits: ["没有需要答复的请求", "助手需要你的许可时，会在这里询问。"],
    lapses: {
      away: "助手已断开连接，它的请求已取消",
      withdrawn: "在你答复之前，请求已被取消",
      expired: "没有人及时答复，因此没有允许",
    },
    earlierLapsed: "更早的未答复请求",
    inFolder: "共享文件夹：",
    against: {
      file: "带 + 的行将被添加，带 − 的行将被删除。",
      nothing: "这是一个新文件。",
      unknown: "无法与现有文件比较，其中的内容可能会被替换。",
    },
    sameText: "文字内容不变。",
    leadsTo: "是一个链接，实际指向",
    timeLeft: (time) => `剩余 ${time}`,
    over: "已不再等待",
    allowOnce: "允许一次",
  },
);
