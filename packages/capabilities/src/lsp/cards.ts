import { basename } from "node:path";
import { defineCard, headlines } from "@tool-host/core";

export const codeCard = defineCard<{ path: string }>("code", ({ path }) => ({
  action: "read",
  ...headlines({ en: `look at the code in ${basename(path)}`, zh: `分析 ${basename(path)} 里的代码` }),
  facts: [{ name: { en: "File", zh: "文件" }, value: path }],
  undo: "needless",
  shows: ["filePath"],
}));

export const serverCard = defineCard<{ command: string }>("language-server", ({ command }) => ({
  action: "run",
  ...headlines({ en: "start a program that reads code", zh: "启动一个分析代码的程序" }),
  command,
  undo: "unknown",
}));
