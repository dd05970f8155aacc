import { defineWords } from "./language.ts";

export const words = defineWords(
  {
    states: {
      unpaired: ["Nothing is shared", "No assistant has access to this computer."],
      offline: ["Offline", "No assistant can reach this computer just now."],
      paused: ["Paused", "New requests are refused until you resume."],
      connected: ["Connected", "An assistant is working here."],
      standby: ["Ready", "Nobody is connected just now."],
    },
    sections: "Sections",
    pause: "Pause",
    resume: "Resume",
    disconnect: "Disconnect",
    languageLabel: "Language",
    theme: "Appearance",
    themes: { system: "Automatic", light: "Light", dark: "Dark" },
    quit: "Quit",
    quitTitle: "Quit tool-host?",
    quitText:
      "Assistants are disconnected and their commands end, except jobs. They can come back when you start it again.",
    locked: [
      "This page is locked",
      "Open tool-host from its icon or from your list of apps to get a fresh page.",
    ],
    stopped: [
      "tool-host has stopped",
      "You can close this page. To go on, start tool-host from your list of apps.",
    ],
    waitingCount: (count: number) => (count === 1 ? "1 request is waiting" : `${count} requests are waiting`),
  },
  {
    states: {
      unpaired: ["未共享任何内容", "没有助手有权访问这台电脑。"],
      offline: ["离线", "目前没有助手能连上这台电脑。"],
      paused: ["已暂停", "恢复之前，新的请求都会被拒绝。"],
      connected: ["已连接", "有助手正在这里工作。"],
      standby: ["待命", "目前没有助手连接。"],
    },
    sections: "栏目",
    pause: "暂停",
    resume: "恢复",
    disconnect: "断开连接",
    languageLabel: "语言",
    theme: "外观",
    themes: { system: "自动", light: "浅色", dark: "深色" },
    quit: "退出",
    quitTitle: "退出 tool-host？",
    quitText: "助手会断开连接，正在运行的命令也会结束，后台任务除外。再次启动后，它们可以重新连接。",
    locked: ["此页面已锁定", "请从托盘图标或应用列表重新打开 tool-host。"],
    stopped: ["tool-host 已停止", "可以关闭此页面。如需继续，请从应用列表启动 tool-host。"],
    waitingCount: (count) => `有 ${count} 个请求在等待`,
  },
);
