// The host's own events. Each export is one kind: the reader of the log lists them all.
import {
  type CommandEnding,
  defineEvent,
  describeRule,
  grouped,
  type Mode,
  MODE_NAMES,
  outcomeOfEnding,
  type Rule,
  ruleInWords,
  type Words,
} from "@tool-host/core";
import { describeJobState } from "@tool-host/protocol";
import { LEASE_ENDINGS, type LeaseEndReason } from "../serving/lease-endings.ts";
import type { Approver } from "../state/pairing.ts";

export const connected = defineEvent("lease", "connected", {
  en: () => "connected",
  row: () => ({ title: { en: "Connected", zh: "已连接" }, isRoutine: true }),
});

const WHY_DISCONNECTED: Record<LeaseEndReason, Words | undefined> = {
  released: undefined,
  died: { en: "The assistant’s program had ended.", zh: "助手的程序已经退出。" },
  "link-down": { en: "The connection was down for too long.", zh: "连接中断的时间太长。" },
  taken: {
    en: "Another assistant took the folder while the connection was down.",
    zh: "连接中断期间，另一个助手接手了这个文件夹。",
  },
  stopped: { en: "tool-host was stopped on this computer.", zh: "这台电脑上的 tool-host 已退出。" },
  owner: { en: "You disconnected it.", zh: "你断开了它的连接。" },
  unshared: { en: "The folder is no longer shared.", zh: "这个文件夹已不再共享。" },
  moved: { en: "The folder was moved.", zh: "这个文件夹被移动了。" },
  restoring: { en: "You were undoing changes.", zh: "你当时正在撤回改动。" },
};

export const disconnected = defineEvent<{ reason: LeaseEndReason }>("lease", "disconnected", {
  en: ({ reason }) => `disconnected: ${LEASE_ENDINGS[reason].join(" ")}`,
  brief: ({ reason }) => `disconnected: ${LEASE_ENDINGS[reason][0]}`,
  row: ({ reason }) => ({
    title: { en: "Disconnected", zh: "已断开连接" },
    why: WHY_DISCONNECTED[reason],
    isRoutine: reason === "released",
  }),
});

/** `error` is an error code. The entry's `workspace` is the one that was asked for. */
export const connectionRefused = defineEvent<{ error: string }>("refusal", "connection-refused", {
  en: ({ error }) => `was refused a connection (${error})`,
  row: ({ error }) => ({
    title: { en: "Connect to this computer", zh: "连接这台电脑" },
    action: "connect",
    outcome: error === "HostPaused" ? error : "refused",
    error,
  }),
});

/** Of any other request, or of one that could not be read. */
export const requestRefused = defineEvent<{ error: string }>("refusal", "request-refused", {
  en: ({ error }) => `was refused a request (${error})`,
  row: ({ error }) => ({
    title: { en: "Send a request", zh: "发来一个请求" },
    outcome: error === "HostPaused" ? error : "refused",
    error,
  }),
});

/** The entry itself names the call that began the command, and repeats what that call's entry says of it. */
export const commandEnded = defineEvent<CommandEnding>("command", "command-ended", {
  en: (ending) => `command ended: ${describeJobState(ending)}`,
  row: (ending, { command }) => ({
    title: { en: "A command ended", zh: "命令已结束" },
    subject: command,
    action: "run",
    outcome: outcomeOfEnding(ending),
  }),
});

export const paused = defineEvent("pause", "paused", {
  en: () => "paused",
  row: () => ({ title: { en: "Paused", zh: "已暂停" } }),
});

export const resumed = defineEvent("pause", "resumed", {
  en: () => "resumed",
  row: () => ({ title: { en: "Pause ended", zh: "已结束暂停" } }),
});

export const inviteAccepted = defineEvent<{ hub: string }>("pairing", "invite-accepted", {
  en: ({ hub }) => `accepting an invite through ${hub}`,
  row: ({ hub }) => ({ title: { en: "Invite accepted", zh: "已接受邀请" }, subject: hub, isRoutine: true }),
});

export const paired = defineEvent<{ path: string; mode: Mode; approver: Approver }>("pairing", "paired", {
  en: ({ path, mode, approver }) => `paired: ${path} in ${mode} mode, approved by the ${approver}`,
  row: ({ path, mode }) => ({
    title: { en: `Access given: “${MODE_NAMES[mode].en}”`, zh: `已授予访问权限：“${MODE_NAMES[mode].zh}”` },
    subject: path,
  }),
});

export const revoked = defineEvent<{ by: "owner" | "agent" }>("pairing", "revoked", {
  en: ({ by }) => `revoked by the ${by}`,
  brief: ({ by }) => (by === "owner" ? "revoked the pairing" : "the pairing was revoked by the agent"),
  row: ({ by }) => ({
    title:
      by === "owner"
        ? { en: "You revoked access", zh: "你撤销了访问权限" }
        : { en: "The assistant gave up its access", zh: "助手放弃了访问权限" },
  }),
});

export const hubMoved = defineEvent<{ from: string; to: string }>("pairing", "hub-moved", {
  en: ({ from, to }) => `hub moved from ${from} to ${to}`,
  row: ({ from, to }) => ({
    title: { en: "The address for reaching the assistant changed", zh: "联系助手所用的地址已更改" },
    subject: `${from} → ${to}`,
  }),
});

export const exportBegan = defineEvent<{ file: string }>("pairing", "export-began", {
  en: ({ file }) => `began an export of this machine's keys to ${file}`,
  row: ({ file }) => ({
    title: { en: "Began a backup of this computer’s keys and settings", zh: "开始备份这台电脑的密钥和设置" },
    subject: file,
  }),
});

type Imported = { machine: string; exportedAt: string; maps: { from: string; to: string }[] };

export const imported = defineEvent<Imported>("pairing", "imported", {
  en: ({ machine, exportedAt, maps }) =>
    `imported the export of ${machine} from ${exportedAt}${maps.map(({ from, to }) => `, with ${from} as ${to}`).join("")}`,
  row: ({ machine, maps }) => ({
    title: { en: "Keys and settings restored from a backup", zh: "已从备份恢复密钥和设置" },
    subject: machine,
    lists:
      maps.length > 0
        ? [{ name: { en: "Folders", zh: "文件夹" }, items: maps.map(({ from, to }) => `${from} → ${to}`) }]
        : [],
  }),
});

export const policyBegan = defineEvent("policy", "policy-began", {
  en: () => "began with no rules",
  row: () => ({ title: { en: "Set up, with no rules yet", zh: "已完成设置，还没有规则" }, isRoutine: true }),
});

export const shared = defineEvent<{ path: string; id: string }>("policy", "shared", {
  en: ({ path, id }) => `shared ${path} as ${id}`,
  row: ({ path }) => ({ title: { en: "Folder shared", zh: "已共享文件夹" }, subject: path }),
});

export const unshared = defineEvent<{ id: string }>("policy", "unshared", {
  en: ({ id }) => `stopped sharing ${id}`,
  row: ({ id }) => ({ title: { en: "Folder no longer shared", zh: "已停止共享文件夹" }, subject: id }),
});

export const modeSet = defineEvent<{ mode: Mode }>("policy", "mode-set", {
  en: ({ mode }) => `set the mode to ${mode}`,
  row: ({ mode }) => ({
    title: { en: `Changed to “${MODE_NAMES[mode].en}”`, zh: `已改为“${MODE_NAMES[mode].zh}”` },
  }),
});

export const approverSet = defineEvent<{ approver: Approver }>("policy", "approver-set", {
  en: ({ approver }) => `set the approver to ${approver}`,
  row: ({ approver }) => ({
    title:
      approver === "owner"
        ? { en: "Requests now go to you", zh: "请求改由你来批准" }
        : { en: "Requests now go to the person who runs the assistant", zh: "请求改由助手的使用者批准" },
  }),
});

/** An earlier version cut a long rule's sentence, and with it the decision. */
const CUT_RULE = { en: "It was too long to be recorded in full", zh: "这条规则太长，未能完整记录" };

export const ruleSet = defineEvent<{ rule: Rule }>("policy", "rule-set", {
  en: ({ rule }) => `set ${describeRule(rule)}${rule.expiresAt ? ` until ${rule.expiresAt}` : ""}`,
  row: ({ rule }: { rule?: Rule }) => ({
    title: { en: "Rule added", zh: "已添加规则" },
    subject: rule === undefined ? CUT_RULE : ruleInWords(rule),
  }),
});

/** `count` also covers the rules for which the entry had no room. */
type Rules = { rules: Rule[]; count: number };

const listed = ({ rules, count }: Rules) =>
  [...rules.map(describeRule), ...(count > rules.length ? [`... (+${count - rules.length})`] : [])].join(
    ", ",
  );

function rulesRow(title: Words, { rules, count }: Rules) {
  const items = rules.map(ruleInWords);
  if (count === 1) return { title, subject: items[0] ?? CUT_RULE };
  const subject = { en: `${grouped(count)} rules`, zh: `${grouped(count)} 条规则` };
  return { title, subject, lists: [{ name: { en: "Rules", zh: "规则" }, items, total: count }] };
}

export const rulesUnset = defineEvent<Rules>("policy", "rules-unset", {
  en: (fields) => `unset ${listed(fields)}`,
  row: (fields) => rulesRow({ en: "Rule removed", zh: "已移除规则" }, fields),
});

export const rulesAdopted = defineEvent<Rules>("policy", "rules-adopted", {
  en: (fields) => `set from a policy file: ${listed(fields)}`,
  row: (fields) => rulesRow({ en: "Rules taken from a file", zh: "已按文件设置规则" }, fields),
});

export const rulesInherited = defineEvent<Rules>("policy", "rules-inherited", {
  en: (fields) => `kept for the new pairing: ${listed(fields)}`,
  row: (fields) => rulesRow({ en: "Rules kept for the new access", zh: "已为新的访问权限保留规则" }, fields),
});

export const rateLimited = defineEvent<{ refused: number; omitted: number }>("upkeep", "rate-limited", {
  en: ({ refused, omitted }) =>
    `filled its part of the audit log (requests refused: ${refused}, sandbox events left out: ${omitted})`,
  row: ({ refused, omitted }) => ({
    title: { en: "Too much to record", zh: "记录量超出限额" },
    outcome: refused > 0 ? "refused" : undefined,
    why: {
      en: `Only counted, and not listed: ${grouped(refused)} refused, and ${grouped(omitted)} from the sandbox.`,
      zh: `以下内容只计数，未逐条记录：被拒绝的请求 ${grouped(refused)} 个，沙盒事件 ${grouped(omitted)} 个。`,
    },
  }),
});

export const logBegunAnew = defineEvent<{ folder: string }>("policy", "log-begun-anew", {
  en: ({ folder }) => `began a new log, and moved the damaged one to ${folder}`,
  row: ({ folder }) => ({
    title: {
      en: "You began a new history, and the old one was put aside",
      zh: "你开始了新的记录，旧的记录已另行保留",
    },
    subject: folder,
  }),
});

export const stateFileReset = defineEvent<{ file: string; aside: string }>("policy", "state-file-reset", {
  en: ({ file, aside }) => `began again without the damaged ${file}, and moved it to ${aside}`,
  row: ({ aside }) => ({
    title: {
      en: "You put aside a damaged file of tool-host’s",
      zh: "你停用了 tool-host 的一个已损坏的文件",
    },
    subject: aside,
  }),
});

/** It is never stored: the reader puts it in place of a line that is no entry. */
export const damage = defineEvent<{ end: number }>("damage", "damage", {
  en: ({ end }) => `The line that ends at byte ${end} cannot be read.`,
  row: () => ({
    title: { en: "Part of the history cannot be read", zh: "有一部分记录无法读取" },
    why: { en: "The file that holds it is damaged here.", zh: "保存记录的文件在此处已损坏。" },
  }),
});
