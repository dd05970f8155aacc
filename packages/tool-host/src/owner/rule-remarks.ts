import { isSecret, type Rule, ruleWarning, runsByItself, splitGlob } from "@tool-host/tools";
import type { HostState } from "../state/host-state.ts";
import { pathMiss } from "./rule-misses.ts";

function stillAsks({ kind, match, decision }: Rule): string | undefined {
  const sample = match.replaceAll("*", "");
  const isWide = kind === "path" && decision === "allow" && splitGlob(match).rest !== "";
  return isWide && (isSecret(sample) || runsByItself(sample))
    ? "Secret files and files that run by themselves still ask. Only a rule that names one exactly lifts that."
    : undefined;
}

/** Ways in which a rule may not do what its owner thinks. */
export function remarksOn(state: HostState, rule: Rule): string[] {
  const pairings = state.livePairings();
  const roots = pairings.flatMap(({ workspaces }) => workspaces.map(({ path }) => path));
  const readOnly = rule.decision === "allow" && pairings.some(({ mode }) => mode === "read-only");
  return [
    ruleWarning(rule),
    stillAsks(rule) ?? pathMiss(rule, roots),
    readOnly
      ? "No rule allows what read-only mode denies. To change the mode: tool-host policy mode."
      : undefined,
    pairings.length === 0
      ? "This machine shares no folder. Rules hold on the machine that ran tool-host join, and only there."
      : undefined,
  ].filter((remark) => remark !== undefined);
}
