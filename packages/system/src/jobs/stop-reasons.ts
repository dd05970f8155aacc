import type { Words } from "@tool-host/core";

/** Why a job was killed or lost: for its agent, and in both languages for its owner. Once released, a code never changes. */
export const STOP_REASONS = {
  owner: { reason: "the owner ended it", en: "You ended it.", zh: "你结束了它。" },
  agent: { reason: "the agent ended it", en: "The assistant ended it.", zh: "助手结束了它。" },
  "mode-changed": {
    reason: "the owner changed the mode",
    en: "You changed what the assistant may do.",
    zh: "你更改了助手的权限。",
  },
  "rules-changed": {
    reason: "the owner changed the rules that its sandbox was made by",
    en: "You changed the rules while it ran.",
    zh: "它运行期间，你更改了规则。",
  },
  revoked: {
    reason: "its pairing was revoked",
    en: "The assistant’s access was revoked.",
    zh: "助手的访问权限已被撤销。",
  },
  unshared: {
    reason: "its workspace is no longer shared",
    en: "The folder is no longer shared.",
    zh: "这个文件夹已不再共享。",
  },
  restoring: {
    reason: "the owner restored files from a snapshot",
    en: "You were undoing changes.",
    zh: "你当时正在撤回改动。",
  },
  "sandbox-ended": {
    reason: "its sandbox was ended",
    en: "Its sandbox was closed.",
    zh: "它所在的沙盒已关闭。",
  },
  unprotected: {
    reason: "a protected file could not be kept from it",
    en: "A protected file could not be kept from it.",
    zh: "无法阻止它接触一个受保护的文件。",
  },
  lost: {
    reason: "the machine restarted, or its supervisor was killed",
    en: "This computer restarted, or what watched over it was ended.",
    zh: "这台电脑重启了，或看管它的程序被结束了。",
  },
  signal: {
    reason: "its supervisor got a signal, as at shutdown or logout",
    en: "It was told to stop, as when this computer shuts down or you log out.",
    zh: "它收到了停止的通知，例如关机或退出登录时。",
  },
  uninstalled: {
    reason: "tool-host was uninstalled",
    en: "tool-host was uninstalled.",
    zh: "tool-host 已被卸载。",
  },
  "key-ended": {
    reason: "its API key has ended",
    en: "The key that started it is no longer valid.",
    zh: "启动它所用的密钥已失效。",
  },
  "record-damaged": {
    reason: "its record was damaged, and could not be written anew",
    en: "The file that kept track of it was damaged.",
    zh: "用来跟踪它的文件已损坏。",
  },
  "record-deleted": {
    reason: "its record was deleted",
    en: "The file that kept track of it was deleted.",
    zh: "用来跟踪它的文件已被删除。",
  },
} satisfies Record<string, Words & { reason: string }>;

export type StopCode = keyof typeof STOP_REASONS;

/** The part of a job's ending that says why. */
export const stoppedFor = (reasonCode: StopCode) => ({ reasonCode, reason: STOP_REASONS[reasonCode].reason });

/** Undefined for a code of a later version. */
export function whyStopped(code = ""): Words | undefined {
  if (!Object.hasOwn(STOP_REASONS, code)) return undefined;
  const { en, zh } = STOP_REASONS[code as StopCode];
  return { en, zh };
}
