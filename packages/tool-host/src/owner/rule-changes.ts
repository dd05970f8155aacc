import { isLive, type RecordedEvent, type Rule } from "@tool-host/core";
import { messageOf } from "@tool-host/protocol";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";

/** Applies `change` to the rules that have not expired. What cannot be recorded is not changed. */
export async function changeRules(
  state: HostState,
  pairingId: string | undefined,
  change: (rules: Rule[]) => { rules: Rule[]; event: RecordedEvent },
): Promise<void> {
  state.rules(); // Rules that have vanished are not silently begun anew.
  await state.policy.update(async (policy) => {
    const { rules, event } = change(policy.rules.filter((rule) => isLive(rule, Date.now())));
    await state.audit.append({ ...event, agent: state.agentOf(pairingId) });
    policy.rules = rules;
  });
}

export const without = (rules: Rule[], gone: Rule[]) => ({
  rules: rules.filter((rule) => !gone.includes(rule)),
  event: events.rulesUnset.of({ rules: gone, count: gone.length }),
});

/** Rules that cannot be read deny everything, and must not keep access from ending. So this only tells of a failure. */
async function dropRules(state: HostState, pairingId: string, isMeant: (rule: Rule) => boolean) {
  const goes = (rule: Rule) => rule.pairing === pairingId && isLive(rule, Date.now()) && isMeant(rule);
  try {
    if (!state.policy.read().rules.some(goes)) return;
    await changeRules(state, pairingId, (rules) => without(rules, rules.filter(goes)));
  } catch (error) {
    state.notify(`The pairing's own rules could not be removed: ${messageOf(error)}`);
  }
}

export const dropRulesOf = (state: HostState, pairingId: string) => dropRules(state, pairingId, () => true);

/** Ends what the owner allowed with one click, since the terms on which they did so have changed. */
export const endAllowances = (state: HostState, pairingId: string) =>
  dropRules(state, pairingId, (rule) => rule.exact !== undefined);

/** Pairing again with the same agent must not lift what the owner had kept from that agent. */
export async function inheritRestrictions(state: HostState, from: string, to: string): Promise<void> {
  const isKept = (rule: Rule) =>
    rule.pairing === from && rule.decision !== "allow" && isLive(rule, Date.now());
  if (!state.rules().some(isKept)) return;
  await changeRules(state, from, (rules) => {
    const kept = rules.filter(isKept).map((rule) => ({ ...rule, pairing: to }));
    return {
      rules: [...rules, ...kept],
      event: events.rulesInherited.of({ rules: kept, count: kept.length }),
    };
  });
}
