import type { Language } from "@tool-host/core";
import { visible } from "@tool-host/protocol";

/** Text from the other side as one short line, in which every character shows and none steers. */
export function oneLine(text: string, most = 48): string {
  const characters = Array.from(visible(text.slice(0, most * 4)));
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : characters.join("");
}

const en = {
  states: {
    offline: "Offline: no assistant can reach this computer",
    paused: "Paused: new requests are refused",
    connected: "Connected: an assistant is working here",
    standby: "Ready: no assistant is connected",
  },
  unpaired: "Nothing is shared: paste an invite to begin",
  visitor: (agent: string, workspace: string) => `${agent} is using ${workspace}`,
  running: (command: string) => `Running: ${command}`,
  more: (count: number) => `${count} more…`,
  waiting: (count: number) =>
    count === 1 ? "1 request needs your answer" : `${count} requests need your answer`,
  open: "Open tool-host",
  pause: "Pause",
  resume: "Resume",
  disconnect: "Disconnect",
  invite: "Paste an invite…",
  folder: "Open folder",
  revoke: "Revoke access",
  quit: "Quit",
  arrived: "An assistant connected",
  left: "An assistant disconnected",
  gone: (agent: string) => `${agent} is no longer using this computer.`,
  attention: "tool-host needs your attention",
  failed: "That did not work",
  notOpened: "tool-host could not open",
};

const zh: typeof en = {
  states: {
    offline: "离线：助手无法连接这台电脑",
    paused: "已暂停：新的请求会被拒绝",
    connected: "已连接：助手正在这里工作",
    standby: "待命：没有助手连接",
  },
  unpaired: "未共享任何内容：请先粘贴邀请",
  visitor: (agent, workspace) => `${agent} 正在使用 ${workspace}`,
  running: (command) => `正在运行：${command}`,
  more: (count) => `还有 ${count} 项…`,
  waiting: (count) => `有 ${count} 个请求等待你答复`,
  open: "打开 tool-host",
  pause: "暂停",
  resume: "恢复",
  disconnect: "断开连接",
  invite: "粘贴邀请…",
  folder: "打开文件夹",
  revoke: "撤销访问权限",
  quit: "退出",
  arrived: "助手已连接",
  left: "助手已断开",
  gone: (agent) => `${agent} 已不再使用这台电脑。`,
  attention: "tool-host 需要你留意",
  failed: "操作没有成功",
  notOpened: "tool-host 无法打开",
};

export const WORDS: Record<Language, typeof en> = { en, zh };
