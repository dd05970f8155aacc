import {
  describeRule,
  holdsFor,
  isLive,
  isSecret,
  type Rule,
  ruleWarning,
  runsByItself,
  splitGlob,
  strictest,
} from "@tool-host/core";
import type { HostState } from "../state/host-state.ts";
import { pathMiss } from "./rule-misses.ts";
import { isAboutSame } from "./rules.ts";

function stillAsks({ kind, match, decision }: Rule): string | undefined {
  const sample = match.replaceAll("*", "");
  const isWide = kind === "path" && decision === "allow" && splitGlob(match).rest !== "";
  return isWide && (isSecret(sample) || runsByItself(sample))
    ? "Secret files and files that run by themselves still ask. Only a rule that names one exactly lifts that."
    : undefined;
}

/** A pairing's own rule can only add to a rule for all about the same thing. */
function outranked(state: HostState, rule: Rule): string | undefined {
  if (rule.pairing === undefined) return undefined;
  const forAll = state
    .rules()
    .filter((other) => other.pairing === undefined && isLive(other, Date.now()) && isAboutSame(other, rule));
  const winner = strictest([rule, ...forAll]) ?? rule;
  return winner === rule
    ? undefined
    : `The rule "${describeRule(winner)}" is for all pairings and stricter, so it wins.`;
}

/** Ways in which a rule may not do what its owner thinks. */
export function remarksOn(state: HostState, rule: Rule): string[] {
  const pairings = state.livePairings().filter(({ pairingId }) => holdsFor(rule, pairingId));
  if (rule.pairing !== undefined && pairings.length === 0)
    return ["It is for a pairing that this machine does not have, so it holds for nobody."];
  const roots = pairings.flatMap(({ workspaces }) => workspaces.map(({ path }) => path));
  const readOnly = rule.decision === "allow" && pairings.some(({ mode }) => mode === "read-only");
  return [
    ruleWarning(rule),
    outranked(state, rule),
    stillAsks(rule) ?? pathMiss(rule, roots),
    readOnly
      ? "No rule allows what read-only mode denies. To change the mode: tool-host policy mode."
      : undefined,
    pairings.length === 0
      ? "This machine shares no folder. Rules hold on the machine that ran tool-host join, and only there."
      : undefined,
  ].filter((remark) => remark !== undefined);
}
