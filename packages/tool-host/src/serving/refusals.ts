// What the audit log says of a request that was turned away before it could be planned and judged.
import { LeaseContext, parseInput, type Tool, type Trace } from "@tool-host/core";
import { type FromAgent, orUndefined, randomId, toFailure } from "@tool-host/protocol";
import { type AuditEvent, describeTrace } from "../audit/entry.ts";
import { connectionRefused, requestRefused } from "../audit/events.ts";
import { chooseWorkspace, type Pairing } from "../state/pairing.ts";
import type { Lease } from "./lease.ts";
import type { HostState } from "../state/host-state.ts";

interface Request {
  connects: boolean;
  workspaceId: string | undefined;
  call: { tool: string; input: unknown } | undefined;
}

/** A call with more than this is recorded by its tool alone, since its arguments no longer count against any quota. */
const MAX_ATTEMPT_WEIGHT = 256 * 1024;
/** A call that will not run must not hold up the record of the next. */
const ATTEMPT_MS = 2_000;

/** The call that `message` makes, or wants a lease for. Large arguments are let go before it waits to be recorded. */
export function requestOf(message: FromAgent | undefined, weight: number): Request {
  const call = message?.type === "call" ? message : message?.type === "lease" ? message.call : undefined;
  return {
    connects: message?.type === "lease" || message?.type === "describe",
    workspaceId: message?.type === "lease" ? message.workspaceId : undefined,
    call: call && { tool: call.tool, input: weight <= MAX_ATTEMPT_WEIGHT ? call.input : null },
  };
}

/** What a call was to do. It gets no pipe, so it can neither read the caller's bytes nor send any. */
export async function attemptOf(tool: Tool, input: unknown, lease: LeaseContext): Promise<Partial<Trace>> {
  try {
    const parsed = parseInput(tool, input);
    const { effects, card } =
      tool.attempt?.(parsed, lease) ??
      (await tool.plan(parsed, lease, { signal: AbortSignal.timeout(ATTEMPT_MS) }));
    return { effects: [effects], card };
  } catch {
    return {};
  }
}

interface Refused {
  state: HostState;
  pairing: Pick<Pairing, "pairingId" | "agent">;
  findTool: (name: string) => Tool | undefined;
  request: Request;
  lease: Lease | undefined;
  error: unknown;
}

export async function describeRefusal(refused: Refused): Promise<AuditEvent> {
  const { state, pairing, request, lease } = refused;
  const { call, connects, workspaceId: asked } = request;
  const { code: error, message } = toFailure(refused.error);
  const limit = error === "LimitExceeded" ? message : undefined;
  const workspace =
    lease?.workspace ?? orUndefined(() => chooseWorkspace(state.pairing(pairing.pairingId), asked));
  const whose = { agent: pairing.agent.name, workspace: workspace?.id ?? asked };
  if (!call) return { ...(connects ? connectionRefused : requestRefused).of({ error }), ...whose, limit };
  const tool = refused.findTool(call.tool);
  const trace: Trace = { tool: tool?.actsAs ?? tool?.name ?? call.tool, effects: [] };
  if (tool && call.input !== null) {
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
    limit,
  };
}
