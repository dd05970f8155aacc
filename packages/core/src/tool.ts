import type { ApprovalRequest, Output, Pipe, Progress } from "@tool-host/protocol";
import type * as z from "zod";
import type { PlannedCard, Preview } from "./cards/card.ts";
import type { AuditFields, CallHistory, CommandEnding, RecordedEvent } from "./event.ts";
import type { Words } from "./fact.ts";
import type { LeaseContext } from "./lease-context.ts";
import type { Located } from "./paths/locate.ts";
import type { Confinement } from "./policy/confinement.ts";
import type { PolicyFinding } from "./policy/decide.ts";
import type { Effect, PolicyContext } from "./policy/effect.ts";
import type { SiteAuthorizer } from "./sites/authorizer.ts";
import type { Recorder } from "./undo.ts";

export interface PermitOptions {
  /** The tool whose rules judge these effects, when they are that tool's kind of work. */
  as?: string;
  /** The plan's summary told of them, so whoever approved the call is not asked again. A denial still holds. */
  announced?: boolean;
  /** What the owner is told, in place of the plan's card. History shows it too, unless `as` is set. */
  card?: PlannedCard;
  /** Withdraws the question. It must also abort when the call's own signal does. */
  signal?: AbortSignal;
}

/** The approval of a call that goes on, for the calls that do its work. */
export interface StandingApproval {
  /** Who gave it, if anyone was asked. */
  by: string | undefined;
  covers(finding: PolicyFinding): boolean;
}

/** What a running call may use. */
export interface CallContext {
  /** Aborts when the call is cancelled or its lease ends. */
  signal: AbortSignal;
  progress(update: Progress): void;
  /** A model reads the result, so a page holds only the `rowsThatFit`. */
  forModel: boolean;
  /** Every change to a file goes through this, so that it can be undone. */
  recorder: Recorder;
  /** Whether a listing or a search may show this real path. What it may not show is left out without a trace. */
  mayRead(realPath: string): boolean;
  /** Those of these entries of a real folder that `mayRead` refuses. It is much quicker than asking about each. */
  unreadableIn(folder: string, names: readonly string[]): string[];
  /** Whether a call that has this one's `approval` could write there. */
  mayWrite(path: Located): boolean;
  /** As `unreadableIn`, for `mayWrite`. */
  unwritableIn(folder: string, names: readonly string[]): string[];
  approval(): StandingApproval;
  /** Whether `reader` would show this file with no question. What was approved for this call does not count. */
  mayReadUnasked(path: Located, reader: Tool): boolean;
  /** Whether no approval could let this real path be read. */
  isDenied(realPath: string): boolean;
  /** Set when the latest decision lets this call start processes only in the sandbox. Put it into each `Launch`. */
  confinement(): Confinement | undefined;
  /** As `confinement`, in any mode, for what must never run without. `name` stands for it in questions about sites. */
  confinementOf(name: string): Confinement;
  /** Aborts when a question of tool-host's, from any call, waits on this machine. Call `forget` when done. */
  whileUnasked(): { signal: AbortSignal; forget(): void };
  /** Adds an event to the audit log, also after the call. */
  record(event: RecordedEvent): void;
  /** Judges the sites that the tool reaches by itself, such as with a browser. */
  sites(): SiteAuthorizer;
  /**
   * Tells the caller of a question that a running process waits on. If the caller's own person may answer it, this
   * resolves only when the question is over, since theirs would go with the call.
   */
  attend(question: ApprovalRequest): Promise<void>;
  /** Throws unless the call has been permitted to write this path, which shows a plan that forgot to list it. */
  requireWrite(path: Located): void;
  /** Throws unless effects that were permitted still are. It asks nobody and records nothing. */
  recheck(effects: Iterable<Effect>): void;
  /** Judges more effects in the middle of the call, asking if need be. Rejects when they are refused. */
  permit(effects: Iterable<Effect>, summary: string, options?: PermitOptions): Promise<void>;
}

/** What a look at the disk needs, so that it tells of nothing that policy hides. */
export type ReadContext = Pick<CallContext, "signal" | "mayRead" | "mayReadUnasked">;

export interface Rehearsal extends ReadContext {
  /** It is for the owner's card, which cannot wait long. */
  isOwners: boolean;
  /** If not, nothing about what is at this path, or whether anything is, may bear on how the rehearsal ends. */
  sees: (path: Located) => boolean;
}

/** What a call that can work is going to do. */
export interface Forecast {
  /** A fuller `Plan.summary`. This alone is taken from the caller's rehearsal, and the rest from the owner's. */
  summary?: () => string;
  /** The real paths of what it would delete or replace. By them the card tells whether it can be undone. */
  destroys?: readonly string[];
  /** More fields for the plan's card. Once the rehearsal's signal aborts, it gives what it has. */
  inspect?: () => object | Promise<object>;
}

/** One call, worked out but not begun. `run` acts on the paths in `effects` and no others. */
export interface Plan {
  /** What would happen, in a line of English that the agent and its person get too. It holds no file contents. */
  summary: string;
  /** What the owner is told. Without one, a question is worded from its effects. */
  card?: PlannedCard;
  /** It is gone through several times, so a large tree gives `TreeEffects`. */
  effects: Iterable<Effect>;
  /** Set when the call does part of another's work. It then asks nobody, and is refused what this does not cover. */
  approval?: StandingApproval;
  /** What `run` is going to pass to `permit`, so that `policy check` can tell. */
  later?: Effect[];
  /** `run` waits for a process to do its work, so undo takes what changes meanwhile for the agent's. */
  awaitsProcess?: boolean;
  /** Only when someone is to be asked: makes the checks of `run`, and fails as it would. It changes nothing. */
  rehearse?(rehearsal: Rehearsal): Promise<Forecast>;
  run(context: CallContext): Promise<Output>;
}

/** What a call may use before it has been judged. */
export interface PlanContext {
  signal: AbortSignal;
  /** Present when the caller streams bytes beside the arguments. */
  pipe?: Pipe;
  /** The policy as it is now, for a plan that leaves out what the caller may not see. */
  policy?: () => PolicyContext;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  /** How history names a call that has no card, such as one that failed before it was planned. */
  title?: Words;
  /** What else its row says, from the call's entry in the audit log. */
  history?(entry: AuditFields): CallHistory | undefined;
  /** Policy rules and conversations pick tools by group. */
  group: string;
  /** An object schema. */
  input: z.ZodType<Input>;
  /** It changes nothing, so plan mode and read-only mode let it run. */
  readOnly: boolean;
  /** It runs whatever command it is given, so a rule that allows the tool allows them all. */
  runsCommands?: boolean;
  /** It is deferred when the built-in tools would make a model's list too long. */
  rare?: boolean;
  /** Of a tool that is not `readOnly`: whether this call changes nothing, so that plan mode lets it run. */
  onlyReads?(args: Record<string, unknown>): boolean;
  /** Set on a tool that only the product calls: it is never listed, and rules and the audit log know it by this name. */
  actsAs?: string;
  /** On a host, one pairing's calls of all the tools that share this object run `atOnce` at a time. */
  queue?: { atOnce: number };
  /** Arguments that may hold a long text. The tool itself bounds them, and never repeats them in an error. */
  bulkArguments?: readonly string[];
  /** The field of results, and the argument, that names something living at one place. A call that gives it goes there. */
  handle?: string;
  /** It also takes a tag or a list as its `target`, and is then called once for each place. */
  fansOut?: {
    /** The arguments that one place gets in place of the call's. `folder` is a name that no other place has. */
    ownArguments?(input: Input, folder: string): object;
    /** Arguments in its questions that differ from place to place, and change nothing about what is allowed. */
    incidental?: readonly string[];
  };
  /** The arguments as the agent's hooks see them, where that differs. */
  hookInput?(args: Record<string, unknown>): Record<string, unknown>;
  /** Whether this call leaves something running beyond its lease, which `AgentService.endDetached` can end. */
  detaches?(args: Record<string, unknown>): boolean;
  /**
   * Works out what the call would touch. Nothing is permitted yet, so this changes nothing, and does not fail
   * in a way that tells what is on the disk: such errors are for `rehearse` and `run`.
   */
  plan(input: Input, lease: LeaseContext, context: PlanContext): Plan | Promise<Plan>;
  /**
   * What a call is about, from its arguments alone, for the record of one that is refused before it is planned. Only a
   * tool needs it whose `plan` reads a pipe or walks a folder.
   */
  attempt?(input: NoInfer<Input>, lease: LeaseContext): Pick<Plan, "effects" | "card">;
  /** Of a call that answered while its command went on: how that ends, for the audit log. It never rejects. */
  ending?(data: Output["data"], lease: LeaseContext): Promise<CommandEnding> | undefined;
  /** What a call that succeeded adds to its entry in the audit log, from its result. */
  audit?(data: Output["data"]): AuditFields;
  /** Called only when an owner looks at a question. The result is for them alone, so it need not ask policy. */
  preview?(lease: Pick<LeaseContext, "locate">, input: NoInfer<Input>): Promise<Preview>;
}

/** Infers the input type of `plan` from the schema. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}
