import type { Pipe, Progress } from "@tool-host/protocol";
import type { Question } from "../approvals/question.ts";
import type { ApprovalQueue, Waiting } from "../approvals/queue.ts";
import type { PlannedCard } from "../cards/card.ts";
import type { RecordedEvent, StoredReason } from "../event.ts";
import type { LeaseContext } from "../lease-context.ts";
import type { PolicySubject } from "../policy/decide.ts";
import type { Effect, PolicyContext } from "../policy/effect.ts";
import type { Decision } from "../policy/rules.ts";
import type { SiteAuthorizer } from "../sites/authorizer.ts";
import type { Tool } from "../tool.ts";
import type { Recorder, Recording } from "../undo.ts";

/** What is known about a call so far, for the audit log. */
export interface Trace {
  tool: string;
  effects: Iterable<Effect>[];
  /** With whatever was found for a question, so that history shows what the owner saw. */
  card?: PlannedCard;
  decision?: Decision;
  approvedBy?: string;
  /** Why policy denied it, or the rule that allowed it. */
  reason?: StoredReason;
}

/** The side that a call runs on: its policy, and the person who answers for it. */
export interface Authorizer {
  /** The policy as it is now. Throws when nothing may run. */
  policy(): PolicyContext;
  /** Resolves to who said yes, and rejects on any other end. */
  ask(question: Question, signal: AbortSignal): Promise<string>;
  /**
   * Has an effect approved apart from the call, so that `policy` admits it. Resolves to who did, or to undefined if the
   * need has passed.
   */
  admit(effect: Effect, signal: AbortSignal): Promise<string | undefined>;
  /** Called after a yes, before the effects are judged again. */
  afterApproval?(effects: Iterable<Effect>, policy: PolicyContext): Promise<void>;
  /** Called just before a call changes anything. If it rejects, the call does not run. */
  beforeChange?(trace: Trace): Promise<void>;
  /** Called in its place for a read with a pipe, since what that has carried cannot be withheld afterwards. */
  beforeSending?(trace: Trace): Promise<void>;
  /** The tool that reads files. What that would show with no question, an early error may tell too. */
  reader?: Tool;
  /** Whether undo could take the call back, were it to destroy the entries at these real paths. */
  canKeep?(reals: readonly string[], signal: AbortSignal): Promise<boolean>;
  recorder?(recording: Recording): Recorder;
  /** Takes what happens by itself in something that the call started, such as a sandbox, which may be long after the call. */
  record?(event: RecordedEvent): void;
  /** For a sandbox that `tool` starts. `command` is absent for a program that runs no line, such as a language server. */
  sitesOf?(tool: string, command: string | undefined): SiteAuthorizer;
  /** As `CallContext.sites`. */
  ownSitesOf?(tool: string): SiteAuthorizer;
  /** The questions that wait on this machine. */
  queue?: Pick<ApprovalQueue, "list" | "watch">;
  /** As `CallContext.attend`. */
  attend?(question: Waiting): Promise<void>;
}

export interface Call {
  tool: Tool;
  input: unknown;
  lease: LeaseContext;
  authorizer: Authorizer;
  signal: AbortSignal;
  progress: (update: Progress) => void;
  pipe?: Pipe;
  forModel?: boolean;
}

export function subjectOf(tool: Tool): PolicySubject {
  return { name: tool.actsAs ?? tool.name, group: tool.group, readOnly: tool.readOnly };
}
