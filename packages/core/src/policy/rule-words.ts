import type { Words } from "../fact.ts";
import type { Mode, Rule } from "./rules.ts";

/** What the modes are called wherever an owner reads of them. */
export const MODE_NAMES: Record<Mode, Words> = {
  "read-only": { en: "Look only", zh: "只能查看" },
  workspace: { en: "Work in the folder", zh: "在文件夹内工作" },
  sandbox: { en: "Work in a sandbox", zh: "在沙盒中工作" },
  full: { en: "Do anything", zh: "不受限制" },
};

const ACCESS = { read: { en: "reading", zh: "读取" }, write: { en: "changing", zh: "修改" } };

function deedOf({ kind, match, exact, access }: Rule): Words {
  if (exact) return { en: `running ${match} in ${exact.folder}`, zh: `在 ${exact.folder} 中运行 ${match}` };
  if (kind === "command")
    return { en: `commands that begin with ${match}`, zh: `运行以 ${match} 开头的命令` };
  if (kind === "tool") return { en: `the use of ${match}`, zh: `使用 ${match}` };
  if (kind === "group") return { en: `all ${match} tools`, zh: `使用 ${match} 这一类功能` };
  const { en, zh } = access ? ACCESS[access] : { en: "access to", zh: "访问" };
  return { en: `${en} ${match}`, zh: `${zh} ${match}` };
}

/** A rule as its owner would say it: "Block reading private". `describeRule` gives it as the command takes it. */
export function ruleInWords(rule: Rule): Words {
  const { en, zh } = deedOf(rule);
  if (rule.decision === "needs-approval") return { en: `Ask me about ${en}`, zh: `先问我再${zh}` };
  return rule.decision === "allow"
    ? { en: `Allow ${en}`, zh: `允许${zh}` }
    : { en: `Block ${en}`, zh: `阻止${zh}` };
}
