// Why the core decides as it does. A capability's own reasons stand beside its effects.
import { type Fact, identityOf } from "../fact.ts";
import type { PolicyContext, Ruling } from "./effect.ts";
import { MODE_NAMES, ruleInWords } from "./rule-words.ts";
import { describeRule, type Mode, MODES, type Rule } from "./rules.ts";

export const MODE_IN_CHINESE = Object.fromEntries(
  MODES.map((mode) => [mode, `“${MODE_NAMES[mode].zh}”模式`]),
) as Record<Mode, string>;

export const byMode = (mode: Mode): Fact => ({
  code: "mode",
  fields: { mode },
  en: `${mode} mode`,
  zh: MODE_IN_CHINESE[mode],
});

export function byRule(rule: Rule): Fact {
  const text = describeRule(rule);
  return { code: "rule", fields: { rule }, en: `the rule "${text}"`, zh: `规则“${ruleInWords(rule).zh}”` };
}

export function perhapsByRule(rule: Rule): Fact {
  const { fields, en, zh } = byRule(rule);
  return { code: "possible-rule", fields, en: `it may come under ${en}`, zh: `它可能受${zh}约束` };
}

export const beyondRules = (reason: Fact, obstacle: Fact): Fact => ({
  code: "beyond-rules",
  fields: { reason: identityOf(reason), obstacle: obstacle.code },
  en: `${reason.en}; no command rule can allow it, as ${obstacle.en}`,
  zh: `${reason.zh}；${obstacle.zh}，因此任何命令规则都无法允许它`,
});

export const noSandbox = (problem: string): Fact => ({
  code: "no-sandbox",
  fields: { problem },
  en: `it would run outside the sandbox, which does not work here (${problem})`,
  zh: "沙盒在这台电脑上无法工作，它将在沙盒之外运行",
});

/** What would be asked about in another mode is denied in this one. */
export const inReadOnlyMode = (reason: Fact): Fact => ({
  ...reason,
  fields: { mode: "read-only" },
  en: `${reason.en} (read-only mode)`,
  zh: `${reason.zh}（${MODE_IN_CHINESE["read-only"]}）`,
});

export const UNKNOWN_EFFECT: Fact = {
  code: "unknown-effect",
  en: "no capability here declares it",
  zh: "这里没有任何功能声明过它",
};

export const OWN_STATE: Fact = {
  code: "own-state",
  en: "it is tool-host's own state",
  zh: "它是 tool-host 自己的数据",
};

export const OUTSIDE: Fact = {
  code: "outside-workspace",
  en: "it is outside the workspace",
  zh: "它在共享文件夹之外",
  caution: { en: "This reaches outside the shared folder.", zh: "此操作超出了共享文件夹的范围。" },
};

export const SECRET: Fact = {
  code: "secret",
  en: "it may hold a secret",
  zh: "它可能含有机密",
  caution: { en: "This file may hold a password or another secret.", zh: "这个文件可能含有密码或其他机密。" },
};

export const SELF_RUNNING: Fact = {
  code: "self-running",
  en: "it is a file that later runs by itself",
  zh: "它以后会自动运行",
  caution: { en: "This file can later run by itself.", zh: "这个文件以后可能会自动运行。" },
};

export const EXPOSED: Fact = {
  code: "exposed",
  en: "once moved, it can be read with no question",
  zh: "移动之后，无需询问就能读取它",
  caution: {
    en: "Once it is moved, the assistant can read it without asking you.",
    zh: "移动之后，助手不用再问你就能读取它。",
  },
};

/** For `refine`: a question that only `full` mode lifts, and no rule. */
export const alwaysAsked = (ruling: Ruling, { mode }: PolicyContext, reason: Fact): Ruling =>
  mode === "full" ? ruling : { decision: "needs-approval", reason };

/** For `refine`: in sandbox mode, no rule lifts the question about what is outside the sandbox. */
export const unconfined = (ruling: Ruling, { mode }: PolicyContext, reason: Fact): Ruling =>
  mode === "sandbox" && ruling.decision !== "deny" ? { decision: "needs-approval", reason } : ruling;
