import {
  abortError,
  type Outcome,
  type Pipe,
  type Progress,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import type { Bundle } from "../../../capabilities/src/plugins/unpack.ts";
import type { Journal } from "../../../system/src/undo/journal.ts";
import { LOST_FOR_GOOD, Recorder } from "../../../system/src/undo/recorder.ts";
import type { LeaseContext } from "../lease-context.ts";
import type { PolicyContext, Subject } from "../policy/decide.ts";
import type { Effect } from "../policy/effect.ts";
import type { Decision } from "../policy/rules.ts";
import type { CallContext, Tool } from "../tool.ts";
import { CallAuthorization } from "./authorization.ts";
import { parseInput } from "./input.ts";

/** A path that leads through a link, and where to. */
export interface Link {
  shown: string;
  real: string;
}

export interface Question {
  tool: string;
  summary: string;
  reasons: string[];
  arguments: Record<string, unknown>;
  /** Set when the answer may hold for all typing into this terminal. */
  terminal?: string;
  links?: Link[];
}

/** What is known about a call so far, for the audit log. */
export interface Trace {
  tool: string;
  effects: Iterable<Effect>[];
  decision?: Decision;
  approvedBy?: string;
}

/** The side that a call runs on: its policy, and the person who answers for it. */
export interface Authorizer {
  /** The policy as it is now. Throws when nothing may run. */
  policy(): PolicyContext;
  /** Resolves to who said yes, and rejects on any other end. */
  ask(question: Question, signal: AbortSignal): Promise<string>;
  /** Has a plugin approved, so that `policy` shows it. Resolves to who did, or to undefined if the need has passed. */
  admit(bundle: Bundle, signal: AbortSignal): Promise<string | undefined>;
  /** Called just before a call changes anything. If it rejects, the call does not run. */
  beforeChange?(trace: Trace): Promise<void>;
  /** Where the call's changes are recorded, unless the owner has switched that off. It is asked after `beforeChange`. */
  journal?(): Journal | undefined;
  /** Takes what a sandbox of the call did by itself, which may be long after the call. */
  recordSandbox?(deed: string): void;
}

export interface Call {
  tool: Tool;
  input: unknown;
  lease: LeaseContext;
  authorizer: Authorizer;
  signal: AbortSignal;
  progress: (update: Progress) => void;
  pipe?: Pipe;
}

export function subjectOf(tool: Tool): Subject {
  return { name: tool.actsAs ?? tool.name, group: tool.group, readOnly: tool.readOnly };
}

/** The one way that a tool runs, on either machine: check its input, plan, judge, ask, judge again, run. */
export async function runCall(call: Call): Promise<{ outcome: Outcome; trace: Trace }> {
  const { tool, lease, signal, progress } = call;
  const authorization = new CallAuthorization(call, subjectOf(tool));
  try {
    const input = parseInput(tool, call.input);
    authorization.refuseDeniedTool();
    const plan = await tool.plan(input, lease, {
      signal,
      pipe: call.pipe,
      policy: () => call.authorizer.policy(),
    });
    const permit: CallContext["permit"] = (...asked) => authorization.permit(...asked);
    await permit(plan.effects, plan.summary);
    const recorder = new Recorder({
      root: lease.root,
      signal,
      journal: () => call.authorizer.journal?.(),
      permitLoss: () => permit([{ kind: "loss" }], `${plan.summary}. This cannot be undone`),
    });
    const context: CallContext = {
      signal,
      progress,
      recorder,
      permit,
      confinement: () => authorization.confinement(),
      recheck: (effects) => authorization.recheck(effects),
      mayRead: (path) => authorization.mayRead(path),
      mayReadUnasked: (path) => authorization.mayReadUnasked(path),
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
