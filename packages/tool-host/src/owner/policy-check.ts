import { builtinTools, capabilities, effectKinds } from "@tool-host/capabilities";
import {
  decide,
  describeFinding,
  type Effect,
  LeaseContext,
  modelName,
  NO_TOOL,
  parseInput,
  type PolicyContext,
  type PolicySubject,
  Registry,
  subjectOf,
  type Tool,
} from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { hubsOf, privateTmpOf, withHubs } from "@tool-host/system";
import type { HostState } from "../state/host-state.ts";
import { chooseWorkspace } from "../state/pairing.ts";
import { addedTools } from "../state/rule-check.ts";
import { choosePairing } from "./pairings.ts";
import type { RuleKey } from "./rules.ts";

const agentTools = capabilities.flatMap((capability) => capability.agentTools ?? []);

/** The call that reaches the host when an agent calls `name`. */
function hostCall(state: HostState, name: string, input: unknown): { tool: Tool; input: unknown } {
  const nearEnd = agentTools.find((tool) => modelName(tool.name) === modelName(name));
  if (nearEnd?.hostCall) return nearEnd.hostCall(parseInput({ name, input: nearEnd.input }, input));
  const [added] = addedTools.flatMap((tools) => tools.find(name, state) ?? []);
  return { tool: added ?? new Registry(builtinTools).get(name), input };
}

interface Where {
  pairing?: string;
  workspace?: string;
}

/** A lease's context in which nothing runs, and its policy. */
function rehearsal(state: HostState, where: Where) {
  const pairing = choosePairing(state.pairings.read().pairings, where.pairing);
  const context = new LeaseContext({
    workspace: chooseWorkspace(pairing, where.workspace).path,
    leasesFolder: state.leasesFolder,
    config: state.config,
    privateTmp: (own) => (state.policyContext(pairing, own).sandbox?.works ? privateTmpOf(own) : undefined),
  });
  return { context, policy: () => state.policyContext(pairing, context) };
}

function verdictOn(subject: PolicySubject, effects: Effect[], policy: PolicyContext) {
  const verdict = decide(subject, effects, policy);
  const findings = verdict.findings.map((finding) => {
    const [about, { decision, reason }] = [describeFinding(finding, subject, policy), finding];
    return { about: about.en, decision, because: reason.en, effect: about.code, code: reason.code };
  });
  return { decision: verdict.decision, findings };
}

/** What would be decided about a call, without running it. */
export async function checkCall(state: HostState, name: string, given: unknown, where: Where) {
  const { context, policy } = rehearsal(state, where);
  try {
    const { tool, input } = hostCall(state, name, given);
    const { signal } = new AbortController();
    const plan = await tool.plan(parseInput(tool, input), context, { signal, policy });
    return verdictOn(subjectOf(tool), [...plan.effects, ...(plan.later ?? [])], policy());
  } finally {
    await context.close();
  }
}

/** The same about one effect, named as its rules name it. */
export async function checkEffect(state: HostState, { kind, match, use }: RuleKey, where: Where) {
  const effectKind = effectKinds.find((each) => each.kind === kind);
  const { rules } = effectKind ?? {};
  const problem = rules?.problem?.(match);
  if (!effectKind || !rules?.sample || problem !== undefined)
    throw new ToolHostError("InvalidInput", problem ?? `Give a tool that would cause ${kind}.`);
  const effect = effectKind.of(rules.sample(rules.normalize?.(match) ?? match, use, state.config));
  return verdictOn(
    NO_TOOL,
    [effect],
    await withHubs(rehearsal(state, where).policy(), hubsOf(state.livePairings())),
  );
}
