// What came of something, who had a say in it, and why it was refused or failed, in the owner's words.
import {
  MODE_NAMES,
  type Mode,
  type Rule,
  ruleInWords,
  type StoredReason,
  whyFailed,
  type Words,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { BY_PHONE } from "../../state/phone.ts";

export interface Status {
  status: Words;
  tone?: "good" | "warn" | "bad";
}

const BLOCKED: Status = { status: { en: "Blocked", zh: "已阻止" }, tone: "warn" };
const STOPPED: Status = { status: { en: "Stopped", zh: "已停止" } };
const FAILED: Status = { status: { en: "Failed", zh: "失败" }, tone: "bad" };

/** Each of these means that it was not let happen. */
const REFUSALS = new Map<string, Status>([
  ["PolicyDenied", BLOCKED],
  ["ApprovalDeclined", { status: { en: "Declined", zh: "已拒绝" }, tone: "warn" }],
  ["ApprovalExpired", { status: { en: "Not answered", zh: "未答复" }, tone: "warn" }],
  ["HostPaused", { status: { en: "Refused while paused", zh: "暂停期间被拒绝" }, tone: "warn" }],
  ["withdrawn", { status: { en: "Request withdrawn", zh: "请求已取消" }, tone: "warn" }],
  ["refused", { status: { en: "Refused", zh: "未执行" }, tone: "warn" }],
]);

const STATUSES = new Map<string, Status>([
  ...REFUSALS,
  ["ok", { status: { en: "Done", zh: "已完成" }, tone: "good" }],
  ["running", { status: { en: "Running", zh: "运行中" } }],
  ["waiting", { status: { en: "Waiting for an answer", zh: "等待答复" }, tone: "warn" }],
  ["unknown", { status: { en: "No end on record", zh: "没有结束记录" } }],
  ["timedOut", { status: { en: "Timed out", zh: "已超时" }, tone: "bad" }],
  ["killed", STOPPED],
  ["Cancelled", STOPPED],
  ["LeaseLost", STOPPED],
]);

export const isRefusal = (outcome: string | undefined) => REFUSALS.has(outcome ?? "");

export const statusOf = (outcome: string): Status => STATUSES.get(outcome) ?? FAILED;

const ANSWERS = new Map<string, Record<"yes" | "no", Words>>([
  ["owner", { yes: { en: "Allowed by you", zh: "由你允许" }, no: { en: "Declined by you", zh: "由你拒绝" } }],
  [
    BY_PHONE,
    {
      yes: { en: "Allowed on your phone", zh: "已在手机上允许" },
      no: { en: "Declined on your phone", zh: "已在手机上拒绝" },
    },
  ],
  [
    "agent's person",
    {
      yes: { en: "Allowed by the person who runs the assistant", zh: "由助手的使用者允许" },
      no: { en: "Declined by the person who runs the assistant", zh: "由助手的使用者拒绝" },
    },
  ],
]);

export function whoAnswered(
  approvedBy: string | undefined,
  declinedBy: string | undefined,
): Words | undefined {
  if (declinedBy !== undefined) return ANSWERS.get(declinedBy)?.no;
  if (approvedBy === undefined) return undefined;
  return ANSWERS.get(approvedBy)?.yes ?? { en: "Allowed on request", zh: "经询问后允许" };
}

export function whichRuleAllowed(reason: StoredReason | undefined): Words | undefined {
  const rule = reason?.code === "rule" && orUndefined(() => ruleInWords(reason.fields?.rule as Rule));
  return rule ? { en: `Allowed by your rule “${rule.en}”`, zh: `由你的规则“${rule.zh}”允许` } : undefined;
}

const OWN: Words = { en: "It belongs to tool-host itself.", zh: "它属于 tool-host 本身。" };

/** What is asked about in other modes. */
const GUARDED = new Map<string, Words>([
  ["outside-workspace", { en: "It is outside the shared folder", zh: "它在共享文件夹之外" }],
  ["secret", { en: "It may hold a password or a key", zh: "它可能含有密码或密钥" }],
]);

function whyBlocked({ code, fields = {} }: StoredReason): Words | undefined {
  if (code.startsWith("own-")) return OWN;
  if (code === "rule") {
    const { en, zh } = ruleInWords(fields.rule as Rule);
    return { en: `Blocked by your rule “${en}”.`, zh: `你设置了规则“${zh}”。` };
  }
  const [{ en, zh }, guard] = [MODE_NAMES[fields.mode as Mode], GUARDED.get(code)];
  return guard
    ? { en: `${guard.en}, and you had chosen “${en}”.`, zh: `${guard.zh}，而你当时选择了“${zh}”。` }
    : { en: `You had chosen “${en}”.`, zh: `你当时选择了“${zh}”。` };
}

const WITHDRAWN: Words = {
  en: "The assistant left or gave up before anyone answered, so it was not done.",
  zh: "还没有人答复，助手就已离开或放弃，因此没有执行。",
};

const UNKNOWN: Words = {
  en: "It began, but how it ended was not recorded.",
  zh: "它已经开始，但结果没有被记录下来。",
};

/** Undefined where the status says it all. `error` is the code, where `outcome` is not. */
export function whyOf(
  outcome: string,
  error: string,
  reason?: StoredReason,
  exitCode?: number,
): Words | undefined {
  if (outcome === "withdrawn") return error === "HostPaused" ? whyFailed(error) : WITHDRAWN;
  if (outcome === "unknown") return UNKNOWN;
  if (outcome === "failed" && exitCode)
    return {
      en: `The command reported that it failed (exit code ${exitCode}).`,
      zh: `命令报告自己没有成功（错误编号 ${exitCode}）。`,
    };
  const isErrorCode = /^[A-Z]/.test(error) && error !== "ApprovalDeclined";
  if (!isErrorCode) return undefined;
  return (error === "PolicyDenied" && reason && orUndefined(() => whyBlocked(reason))) || whyFailed(error);
}
