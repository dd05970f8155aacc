import { effectKinds } from "@tool-host/capabilities";
import { isLive, ruleWarning } from "@tool-host/core";
import { choosePairing, type HostState, removeRule, setRule, withdrawApproval } from "@tool-host/host";
import { ToolHostError } from "@tool-host/protocol";
import type { ActionsOf } from "../view/common.ts";
import type { RULE_REQUESTS, RuleKindView, RuleView } from "../view/rules.ts";

export const RULE_KINDS: RuleKindView[] = [
  { kind: "command", label: { en: "Commands that begin with", zh: "命令开头为" }, example: "git status" },
  { kind: "path", label: { en: "Files that match", zh: "文件匹配" }, example: "private/**" },
  { kind: "tool", label: { en: "The tool", zh: "工具" } },
  { kind: "group", label: { en: "Tools in the group", zh: "工具组" } },
  ...effectKinds.flatMap(({ kind, rules }) =>
    rules ? { kind, label: rules.label, example: rules.example, uses: rules.uses } : [],
  ),
];

export function listRules(state: HostState): RuleView[] {
  return state
    .rules()
    .filter((rule) => isLive(rule, Date.now()))
    .map((rule) => ({
      ...rule,
      raw: rule.match,
      agent: state.agentOf(rule.pairing),
      allowsEverything: ruleWarning(rule) !== undefined,
    }));
}

export const ruleActions = (state: HostState): ActionsOf<typeof RULE_REQUESTS> => ({
  addRule({ pairing, ...rule }) {
    if (!RULE_KINDS.some(({ kind, example }) => kind === rule.kind && example !== undefined))
      throw new ToolHostError("InvalidInput", "The window adds no such rules. Use tool-host policy.");
    const pairingId = pairing && choosePairing(state.livePairings(), pairing).pairingId;
    return setRule(state, { ...rule, pairing: pairingId });
  },
  removeRule: ({ raw, ...key }) => removeRule(state, { ...key, match: raw }),
  withdraw: ({ capability, id }) => withdrawApproval(state, capability, id),
});
