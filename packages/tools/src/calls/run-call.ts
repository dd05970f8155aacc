import {
  abortError,
  type Outcome,
  type Pipe,
  type Progress,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import type { Bundle } from "../plugins/unpack.ts";
import type { Situation, Subject } from "../policy/decide.ts";
import type { Decision } from "../policy/rules.ts";
import type { Touch } from "../policy/touch.ts";
import type { Scope } from "../scope.ts";
import type { CallContext, Tool } from "../tool.ts";
import type { Journal } from "../undo/journal.ts";
import { LOST_FOR_GOOD, Recorder } from "../undo/recorder.ts";
import { parseInput } from "./input.ts";
import { Judging } from "./judging.ts";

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
  touches: Iterable<Touch>[];
  decision?: Decision;
  approvedBy?: string;
}

/** The side that a call runs on: its policy, and the person who answers for it. */
export interface Gate {
  /** The policy as it is now. Throws when nothing may run. */
  situation(): Situation;
  /** Resolves to who said yes, and rejects on any other end. */
  ask(question: Question, signal: AbortSignal): Promise<string>;
  /** Has a plugin approved, so that `situation` shows it. Resolves to who did, or to undefined if the need has passed. */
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
  scope: Scope;
  gate: Gate;
  signal: AbortSignal;
  progress: (update: Progress) => void;
  pipe?: Pipe;
}

export function subjectOf(tool: Tool): Subject {
  return { name: tool.actsAs ?? tool.name, group: tool.group, readOnly: tool.readOnly };
}

/** The one way that a tool runs, on either machine: check its input, plan, judge, ask, judge again, run. */
export async function runCall(call: Call): Promise<{ outcome: Outcome; trace: Trace }> {
  const { tool, scope, signal, progress } = call;
  const judging = new Judging(call, subjectOf(tool));
  try {
    const input = parseInput(tool, call.input);
    judging.refuseDeniedTool();
    const plan = await tool.plan(input, scope, {
      signal,
      pipe: call.pipe,
      situation: () => call.gate.situation(),
    });
    const permit: CallContext["permit"] = (...asked) => judging.permit(...asked);
    await permit(plan.touches, plan.summary);
    const recorder = new Recorder({
      root: scope.root,
      signal,
      journal: () => call.gate.journal?.(),
      permitLoss: () => permit([{ kind: "loss" }], `${plan.summary}. This cannot be undone`),
    });
    const context: CallContext = {
      signal,
      progress,
      recorder,
      permit,
      confinement: () => judging.confinement(),
      recheck: (touches) => judging.recheck(touches),
      mayRead: (path) => judging.mayRead(path),
      mayReadUnasked: (path) => judging.mayReadUnasked(path),
      isDenied: (path) => judging.isDenied(path),
    };
    const leave = plan.awaitsProcess ? await scope.witness?.enter("command") : undefined;
    const output = await (leave ? plan.run(context).finally(leave) : plan.run(context));
    if (recorder.hasLost) {
      output.text += `\n\n${LOST_FOR_GOOD}`;
      output.data.permanent = true;
    }
    return { outcome: { ok: true, ...output }, trace: judging.trace };
  } catch (error) {
    const cause = signal.aborted && !(error instanceof ToolHostError) ? abortError(signal) : error;
    return { outcome: { ok: false, error: toFailure(cause) }, trace: judging.trace };
  }
}
