// What the audit log says of a request that was turned away before it could be planned and judged.
import { LeaseContext, parseInput, type Tool, type Trace } from "@tool-host/core";
import { type FromAgent, orUndefined, randomId, toFailure } from "@tool-host/protocol";
import { type AuditEvent, describeTrace } from "../audit/entry.ts";
import { connectionRefused, requestRefused } from "../audit/events.ts";
import { chooseWorkspace, type Pairing } from "../state/pairing.ts";
import type { Lease } from "./lease.ts";
import type { HostState } from "../state/host-state.ts";

/** A call with more than this is recorded by its tool alone, since its arguments no longer count against any quota. */
const MAX_ATTEMPT_WEIGHT = 256 * 1024;

/** What a call was to do. It gets no pipe, so it can neither read the caller's bytes nor send any. */
export async function attemptOf(tool: Tool, input: unknown, lease: LeaseContext): Promise<Partial<Trace>> {
  try {
    const parsed = parseInput(tool, input);
    const { effects, card } =
      tool.attempt?.(parsed, lease) ??
      (await tool.plan(parsed, lease, { signal: new AbortController().signal }));
    return { effects: [effects], card };
  } catch {
    return {};
  }
}

interface Refused {
  state: HostState;
  pairing: Pick<Pairing, "pairingId" | "agent">;
  findTool: (name: string) => Tool | undefined;
  /** Undefined if it could not be read. */
  message: FromAgent | undefined;
  weight: number;
  lease: Lease | undefined;
  error: unknown;
}

export async function describeRefusal(refused: Refused): Promise<AuditEvent> {
  const { state, pairing, message, lease } = refused;
  const { code: error } = toFailure(refused.error);
  const asked = message?.type === "lease" ? message.workspaceId : undefined;
  const workspace =
    lease?.workspace ?? orUndefined(() => chooseWorkspace(state.pairing(pairing.pairingId), asked));
  const whose = { agent: pairing.agent.name, workspace: workspace?.id ?? asked };
  const call = message?.type === "call" ? message : message?.type === "lease" ? message.call : undefined;
  if (!call) {
    const connects = message?.type === "lease" || message?.type === "describe";
    return { ...(connects ? connectionRefused : requestRefused).of({ error }), ...whose };
  }
  const tool = refused.findTool(call.tool);
  const trace: Trace = { tool: tool?.actsAs ?? tool?.name ?? call.tool, effects: [] };
  if (tool && refused.weight <= MAX_ATTEMPT_WEIGHT) {
    // With no such folder shared, a path cannot be placed, but a command can still be shown.
    const context =
      lease?.context ??
      new LeaseContext({
        workspace: workspace?.path ?? state.leasesFolder,
        leasesFolder: state.leasesFolder,
        config: state.config,
      });
    Object.assign(trace, await attemptOf(tool, call.input, context));
    if (!lease) await context.close();
  }
  const described = describeTrace(trace);
  const { command, decision } = described;
  return {
    event: "call",
    ...whose,
    callId: randomId(),
    ...(workspace ? described : { tool: trace.tool, decision, command }),
    outcome: error,
  };
}
