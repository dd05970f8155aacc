// The host's own events. Each export is one kind: the reader of the log lists them all.
import { defineEvent, describeRule, type Mode, type Rule } from "@tool-host/core";
import { LEASE_ENDINGS, type LeaseEndReason } from "../serving/lease-endings.ts";
import type { Approver } from "../state/pairing.ts";

export const connected = defineEvent("lease", "connected", { en: () => "connected" });

export const disconnected = defineEvent<{ reason: LeaseEndReason }>("lease", "disconnected", {
  en: ({ reason }) => `disconnected: ${LEASE_ENDINGS[reason].join(" ")}`,
  brief: ({ reason }) => `disconnected: ${LEASE_ENDINGS[reason][0]}`,
  row: ({ reason }) =>
    reason === "released" ? undefined : { title: { en: "Disconnected", zh: "已断开连接" } },
});

export const paused = defineEvent("pause", "paused", {
  en: () => "paused",
  row: () => ({ title: { en: "Paused", zh: "已暂停" } }),
});

export const resumed = defineEvent("pause", "resumed", {
  en: () => "resumed",
  row: () => ({ title: { en: "Resumed", zh: "已恢复" } }),
});

export const inviteAccepted = defineEvent<{ hub: string }>("pairing", "invite-accepted", {
  en: ({ hub }) => `accepting an invite through ${hub}`,
});

export const paired = defineEvent<{ path: string; mode: Mode; approver: Approver }>("pairing", "paired", {
  en: ({ path, mode, approver }) => `paired: ${path} in ${mode} mode, approved by the ${approver}`,
  row: ({ path }) => ({ title: { en: "Access given", zh: "已授予访问权限" }, subject: path }),
});

export const revoked = defineEvent<{ by: "owner" | "agent" }>("pairing", "revoked", {
  en: ({ by }) => `revoked by the ${by}`,
  brief: ({ by }) => (by === "owner" ? "revoked the pairing" : "the pairing was revoked by the agent"),
  row: () => ({ title: { en: "Access ended", zh: "访问权限已撤销" } }),
});

export const hubMoved = defineEvent<{ from: string; to: string }>("pairing", "hub-moved", {
  en: ({ from, to }) => `hub moved from ${from} to ${to}`,
  zh: ({ from, to }) => `Hub 的地址已从 ${from} 改为 ${to}`,
});

export const exportBegan = defineEvent<{ file: string }>("pairing", "export-began", {
  en: ({ file }) => `began an export of this machine's keys to ${file}`,
  zh: ({ file }) => `开始将本机的密钥导出到 ${file}`,
});

type Imported = { machine: string; exportedAt: string; maps: { from: string; to: string }[] };

export const imported = defineEvent<Imported>("pairing", "imported", {
  en: ({ machine, exportedAt, maps }) =>
    `imported the export of ${machine} from ${exportedAt}${maps.map(({ from, to }) => `, with ${from} as ${to}`).join("")}`,
  zh: ({ machine, exportedAt, maps }) =>
    `已导入 ${machine} 于 ${exportedAt} 导出的数据${maps.map(({ from, to }) => `，${from} 改为 ${to}`).join("")}`,
});

export const policyBegan = defineEvent("policy", "policy-began", { en: () => "began with no rules" });

export const shared = defineEvent<{ path: string; id: string }>("policy", "shared", {
  en: ({ path, id }) => `shared ${path} as ${id}`,
  row: ({ path }) => ({ title: { en: "Folder shared", zh: "已共享文件夹" }, subject: path }),
});

export const unshared = defineEvent<{ id: string }>("policy", "unshared", {
  en: ({ id }) => `stopped sharing ${id}`,
  row: ({ id }) => ({ title: { en: "Folder no longer shared", zh: "已停止共享文件夹" }, subject: id }),
});

const MODE_TITLES = {
  "read-only": { en: "Changed to “Look only”", zh: "已改为“只能查看”" },
  workspace: { en: "Changed to “Work in the folder”", zh: "已改为“在文件夹内工作”" },
  sandbox: { en: "Changed to “Work in a sandbox”", zh: "已改为“在沙盒中工作”" },
  full: { en: "Changed to “Do anything”", zh: "已改为“不受限制”" },
};

export const modeSet = defineEvent<{ mode: Mode }>("policy", "mode-set", {
  en: ({ mode }) => `set the mode to ${mode}`,
  row: ({ mode }) => ({ title: MODE_TITLES[mode] }),
});

export const approverSet = defineEvent<{ approver: Approver }>("policy", "approver-set", {
  en: ({ approver }) => `set the approver to ${approver}`,
  zh: ({ approver }) => `已改为由${approver === "owner" ? "电脑主人" : "助手的使用者"}批准`,
});

/** What a rule is about, without its kind and its decision. */
function targetOf(rule: Rule, onlyIn: (folder: string) => string): string {
  const limit = rule.exact ? onlyIn(rule.exact.folder) : (rule.access ?? rule.use);
  return limit ? `${rule.match} (${limit})` : rule.match;
}

const targetsOf = (rules: Rule[]) => ({
  en: rules.map((rule) => targetOf(rule, (folder) => `only this line, in ${folder}`)).join(", "),
  zh: rules.map((rule) => targetOf(rule, (folder) => `仅限这一条命令，位于 ${folder}`)).join(", "),
});

export const ruleSet = defineEvent<{ rule: Rule }>("policy", "rule-set", {
  en: ({ rule }) => `set ${describeRule(rule)}${rule.expiresAt ? ` until ${rule.expiresAt}` : ""}`,
  row: ({ rule }) => ({
    title: { en: "Rule added", zh: "已添加规则" },
    subject: targetsOf([rule]),
    decision: rule.decision,
  }),
});

/** `count` also covers the rules for which the entry had no room. */
type Rules = { rules: Rule[]; count: number };

const listed = ({ rules, count }: Rules) =>
  [...rules.map(describeRule), ...(count > rules.length ? [`... (+${count - rules.length})`] : [])].join(
    ", ",
  );

export const rulesUnset = defineEvent<Rules>("policy", "rules-unset", {
  en: (fields) => `unset ${listed(fields)}`,
  row: ({ rules }) => ({ title: { en: "Rule removed", zh: "已移除规则" }, subject: targetsOf(rules) }),
});

export const rulesAdopted = defineEvent<Rules>("policy", "rules-adopted", {
  en: (fields) => `set from a policy file: ${listed(fields)}`,
  zh: (fields) => `已按规则文件设置：${listed(fields)}`,
});

export const rulesInherited = defineEvent<Rules>("policy", "rules-inherited", {
  en: (fields) => `kept for the new pairing: ${listed(fields)}`,
  zh: (fields) => `已为新的配对保留：${listed(fields)}`,
});

export const rateLimited = defineEvent<{ refused: number; omitted: number }>("upkeep", "rate-limited", {
  en: ({ refused, omitted }) =>
    `filled its part of the audit log (requests refused: ${refused}, sandbox events left out: ${omitted})`,
  zh: ({ refused, omitted }) =>
    `已用完它的记录额度（拒绝了 ${refused} 个请求，略去了 ${omitted} 个沙盒事件）`,
});

/** It is never stored: the reader puts it in place of a line that is no entry. */
export const damage = defineEvent<{ end: number }>("damage", "damage", {
  en: ({ end }) => `The line that ends at byte ${end} cannot be read.`,
  zh: ({ end }) => `结束于第 ${end} 字节的那一行无法读取。`,
});
