// What a terminal says around a question's card.
import type { Language, Waiting } from "@tool-host/core";
import { NOT_UNDERSTOOD } from "./input.ts";

const en = {
  title: (id: string, asker: string, expiry: string) => `Approval ${id}: ${asker} (expires ${expiry})`,
  asks: (from: string, tool: string, workspace: string) => `${from} asks for ${tool} in ${workspace}`,
  choice: (label: string, covers: string) => `${label}. ${covers}`,
  prompt: ({ prompt = "Allow once?" }: Waiting) => prompt,
  notUnderstood: (keys: string[]) => `${NOT_UNDERSTOOD} Type ${keys.join(", ")} or n.`,
  over: (id: string) => `Approval ${id} needs no answer any more.`,
  anotherWaits: "Another question is waiting. Press Enter to see it. ",
  nothing: "Nothing is waiting for approval.",
  setAside: ({ id, summary }: Waiting) =>
    `${summary}? To look first: tool-host approvals list. To keep: tool-host approvals allow ${id}`,
};

const zh: typeof en = {
  title: (id, asker, expiry) => `请求 ${id}：${asker}（${expiry} 过期）`,
  asks: (from, _, workspace) => `来自 ${from}，共享文件夹 ${workspace}`,
  choice: (label, covers) => `${label}。${covers}`,
  prompt: ({ prompt, isStanding }) =>
    isStanding ? "保留吗？" : prompt ? "从现在起一直允许吗？" : "允许一次吗？",
  notUnderstood: (keys) => `没有看懂这个回答。请输入 ${keys.join("、")} 或 n。`,
  over: (id) => `请求 ${id} 已不再需要答复。`,
  anotherWaits: "还有一个请求在等待。按回车键查看。",
  nothing: "没有需要答复的请求。",
  setAside: ({ id }) =>
    `有可能自动运行的文件被搁置了。先查看：tool-host approvals list。要保留：tool-host approvals allow ${id}`,
};

export const QUESTION_WORDS: Record<Language, typeof en> = { en, zh };
