import { abortError, type Outcome, toFailure, ToolHostError } from "@tool-host/protocol";
import { lossEffect } from "../policy/core-effects.ts";
import type { CallContext } from "../tool.ts";
import { NO_RECORDER } from "../undo.ts";
import { CallAuthorization } from "./authorization.ts";
import type { Authorizer, Call, Trace } from "./call.ts";
import { parseInput } from "./input.ts";

const LOST_FOR_GOOD =
  "No copy could be kept of some of what this replaced or deleted, so that cannot be undone.";

const NO_SITES = {
  judge: () => Promise.reject(new ToolHostError("PolicyDenied", "No site can be reached from here.")),
};

function whileUnasked({ queue }: Authorizer) {
  const asked = new AbortController();
  const look = () => {
    if (queue?.list().length) asked.abort();
  };
  look();
  return { signal: asked.signal, forget: queue?.watch(look, () => false) ?? (() => undefined) };
}

/** The one way that a tool runs, on either machine: check its input, plan, judge, ask, judge again, run. */
export async function runCall(call: Call): Promise<{ outcome: Outcome; trace: Trace }> {
  const { tool, lease, authorizer, signal, progress, pipe } = call;
  const authorization = new CallAuthorization(call);
  try {
    const input = parseInput(tool, call.input);
    authorization.refuseDeniedTool();
    const plan = await tool.plan(input, lease, { signal, pipe, policy: () => authorizer.policy() });
    const permit: CallContext["permit"] = (...asked) => authorization.permit(...asked);
    const undo = await authorization.permitPlan(plan);
    const loss = lossEffect.of(undo === "possible" ? { breaksPromise: true } : {});
    // An owner whose card said that it cannot be undone is not asked again.
    const permitLoss = () =>
      permit([loss], `${plan.summary}. This cannot be undone`, { announced: undo === "impossible" });
    // Undo may have been switched off since the card, or its snapshot may have failed.
    if (undo === "possible" && !(await authorizer.canKeep?.([], signal))) await permitLoss();
    const recorder = authorizer.recorder?.({ root: lease.root, signal, permitLoss }) ?? NO_RECORDER;
    const context: CallContext = {
      signal,
      progress,
      forModel: call.forModel ?? false,
      recorder,
      permit,
      confinement: () => authorization.confinement(),
      confinementOf: (name) => authorization.confinementOf(name),
      whileUnasked: () => whileUnasked(authorizer),
      record: (event) => authorizer.record?.(event),
      sites: () => authorizer.ownSitesOf?.(tool.name) ?? NO_SITES,
      attend: async (question) => authorizer.attend?.(question),
      requireWrite: (path) => authorization.requireWrite(path),
      recheck: (effects) => authorization.recheck(effects),
      mayRead: (path) => authorization.mayRead(path),
      unreadableIn: (folder, names) => authorization.refusedIn("read", folder, names),
      mayWrite: (path) => authorization.mayUse({ kind: "write", path }),
      unwritableIn: (folder, names) => authorization.refusedIn("write", folder, names),
      approval: () => authorization.standing(),
      mayReadUnasked: (path, reader) => authorization.mayReadUnasked(path, reader),
      isDenied: (path) => authorization.isDenied(path),
    };
    const leave = plan.awaitsProcess ? await lease.witness?.enter("command") : undefined;
    const output = await (leave ? plan.run(context).finally(leave) : plan.run(context));
    if (recorder.hasLost) {
      output.text += `\n\n${LOST_FOR_GOOD}`;
      output.data.permanent = true;
    }
    return { outcome: { ok: true, ...output }, trace: authorization.trace };
  } catch (error) {
    const cause = signal.aborted && !(error instanceof ToolHostError) ? abortError(signal) : error;
    return { outcome: { ok: false, error: toFailure(cause) }, trace: authorization.trace };
  }
}
