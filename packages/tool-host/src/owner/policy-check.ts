import { builtinTools, capabilities, effectKinds } from "@tool-host/capabilities";
import {
  decide,
  describeFinding,
  LeaseContext,
  modelName,
  parseInput,
  Registry,
  subjectOf,
  type Tool,
} from "@tool-host/core";
import type { HostState } from "../state/host-state.ts";
import { chooseWorkspace } from "../state/pairing.ts";
import { addedTools } from "../state/rule-check.ts";
import { choosePairing } from "./pairings.ts";

const agentTools = capabilities.flatMap((capability) => capability.agentTools ?? []);

/** The call that reaches the host when an agent calls `name`. */
function hostCall(state: HostState, name: string, input: unknown): { tool: Tool; input: unknown } {
  const nearEnd = agentTools.find((tool) => modelName(tool.name) === modelName(name));
  if (nearEnd?.hostCall) return nearEnd.hostCall(parseInput({ name, input: nearEnd.input }, input));
  const [added] = addedTools.flatMap((tools) => tools.find(name, state) ?? []);
  return { tool: added ?? new Registry(builtinTools).get(name), input };
}

/** What would be decided about a call, without running it. */
export async function checkCall(
  state: HostState,
  name: string,
  given: unknown,
  where: { pairing?: string; workspace?: string },
) {
  const pairing = choosePairing(state.pairings.read().pairings, where.pairing);
  const { tool, input } = hostCall(state, name, given);
  const context = new LeaseContext({
    workspace: chooseWorkspace(pairing, where.workspace).path,
    leasesFolder: state.leasesFolder,
    config: state.config,
  });
  const [subject, policy] = [subjectOf(tool), () => state.policyContext(pairing, context)];
  try {
    const { signal } = new AbortController();
    const plan = await tool.plan(parseInput(tool, input), context, { signal, policy });
    const verdict = decide(subject, [...plan.effects, ...(plan.later ?? [])], policy());
    const findings = verdict.findings.map((finding) => {
      const [about, { decision, reason }] = [describeFinding(finding, subject, { effectKinds }), finding];
      return { about: about.en, decision, because: reason.en, effect: about.code, code: reason.code };
    });
    return { decision: verdict.decision, findings };
  } finally {
    await context.close();
  }
}
