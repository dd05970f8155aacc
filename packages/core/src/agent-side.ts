// What a capability can do in the agent's process, and what it is given there.
import type { Config, Credentials } from "@tool-host/platform";
import {
  type ApprovalRequest,
  type Failure,
  type FromAgent,
  type FromHost,
  type LeaseInfo,
  type Outcome,
  type Output,
  type Pipe,
  type PipeEnd,
  type PluginUse,
  type Progress,
  type Result,
  ToolHostError,
} from "@tool-host/protocol";
import type { Question } from "./approvals/question.ts";
import type { Registry } from "./calls/registry.ts";
import type { Fact } from "./fact.ts";
import type { LeaseContext } from "./lease-context.ts";
import type { Effect } from "./policy/effect.ts";
import type { Tool } from "./tool.ts";

/** The one who made a call. Neither function ever throws. */
export interface Caller {
  signal: AbortSignal;
  progress: (update: Progress) => void;
  /** Asks the agent's person. `signal` aborts when the answer no longer matters. */
  ask: (request: ApprovalRequest, signal: AbortSignal) => Promise<boolean>;
  /** Each part of the call's path adds the time that it knows of. */
  stopwatch?: { approvalMs: number; hostMs: number | undefined };
}

/** A call as it is sent to a host. */
export interface HostCall extends Caller {
  tool: Pick<Tool, "name" | "readOnly">;
  input: Record<string, unknown>;
  /** A model reads the result. */
  forModel?: boolean;
  /** The caller's end. It is closed when the call is over. */
  pipe?: PipeEnd;
  /** It waits out a lost link for as long as the host keeps the lease. */
  patient?: boolean;
  /** Set when the tool is a plugin's. */
  plugin?: PluginUse;
}

/** A call on its way to wherever it will run. */
export interface RoutedCall extends HostCall {
  tool: Tool;
  /** What must be done under the lease before the call is sent, if anything. */
  before?: (lease: HostLease) => Promise<unknown> | undefined;
}

/** One lease on a host. The next may be with a host that has restarted. Both methods reject while the link is down. */
export interface HostLease {
  readonly info: LeaseInfo;
  request<Type extends FromHost["type"]>(
    message: FromAgent,
    expected: Type,
  ): Promise<Extract<FromHost, { type: Type }>>;
  call(call: HostCall): Promise<Outcome>;
}

/** Somewhere that tools run: this machine's workspace, or another's. */
export interface Place {
  /** `"local"` or `"<machineId>/<workspaceId>"`. */
  readonly target: string;
  /** For people: `"local"` or `"<machine's name>/<workspaceId>"`. */
  readonly label: string;
  /** The shortest round trip to it so far, where that is known. */
  readonly roundTripMs?: number;
  /** On another machine: the lease, while its link is up. */
  readonly liveLease?: HostLease;
  /** Its owner has disconnected it. */
  readonly isDismissed?: boolean;
  /** Never rejects. */
  run(call: RoutedCall): Promise<Outcome>;
}

export interface AgentPlace extends Place {
  /** Missing when there is no local workspace. */
  readonly lease: LeaseContext | undefined;
  /** As `run`, but gives the tool `pipe` as its own end. The other end may be on another machine. */
  runOn(pipe: Pipe | undefined, call: RoutedCall): Promise<Outcome>;
}

/** A failure that belongs to a place, and that its result names as the target. */
export class PlacedError extends ToolHostError {
  constructor(
    readonly target: string,
    { code, message, detail }: Failure,
  ) {
    super(code, message, detail);
  }
}

/** The agent process, as a capability sees it. */
export interface AgentEnvironment {
  readonly state: { folder: string; config: Config; credentials: Credentials; notify(notice: string): void };
  /** The process ends with its one call. */
  readonly oneCall: boolean;
  readonly allowLocalCommands: boolean;
  readonly local: AgentPlace;
  /** Every capability's `tools`. */
  readonly builtinTools: readonly Tool[];
  /** For tools that come and go. */
  readonly tools: Pick<Registry<Tool | AgentTool>, "add" | "find">;
  /** This agent's one instance of `Kind`, made on first use. */
  use<T>(Kind: new (agent: AgentEnvironment) => T): T;
}

export interface AgentContext extends Caller {
  agent: AgentEnvironment;
  conversationId: string;
  route: {
    readonly target: string | null;
    /** The place that a `target` argument stands for. It never falls back to this machine. */
    resolve(target: string | undefined, signal: AbortSignal, intended?: IntendedCall): Promise<Place>;
  };
  /** The tool's `hostCall`, for `resolve`. A host that refuses the connection then records what it was for. */
  intended?: IntendedCall;
  /** As the caller gave it to a tool that is `remote`. */
  target: string | undefined;
  /** Throws unless this machine is reached, or `admit` is going to ask about the tool's `localPart`. `what` starts the error's sentence. */
  requireLocal: (what: string) => void;
  /** Runs the hooks that come before the call, and rejects if one blocks it. Only for a tool that `admitsItself`. */
  admit: (place: Place) => Promise<void>;
}

/** A tool that runs in the agent's own process, whatever the route, such as the near end of a two-ended one. */
export interface AgentTool<Input = unknown, Context = AgentContext> extends Omit<Tool<Input>, "plan"> {
  /** A model gets only its name, until ToolSearch has found it. */
  deferred?: boolean;
  /** It takes `target`, and itself sends its work there. */
  remote?: boolean;
  /** The name of the plugin that it belongs to. */
  plugin?: string;
  /** It neither acts on the agent's machine nor reads its workspace, so a key need not reach `local`. */
  placeless?: boolean;
  /**
   * Of a two-ended tool: what this call would do on the agent's machine, if anything. A remote-only agent asks its
   * person about that in `admit`.
   */
  localPart?(input: Input): Fact | undefined;
  /** It calls `admit` before it acts, because only it knows its place, or its turn among changes of route. */
  admitsItself?: boolean;
  /** For a person who used `tool-host call`: that what the tool began ends with the command, and what to do instead. */
  oneCallNotice?: string;
  /** Of a two-ended tool: the call that it makes on the host, which `policy check` plans. */
  hostCall?(input: Input): { tool: Tool; input: unknown };
  /** `target` is the place that the result is about, when that is not this machine. */
  run(input: Input, context: Context): Promise<Output & { target?: string }>;
}

/** Infers the input type of `run` from the schema. */
export const defineAgentTool = <Input>(tool: AgentTool<Input>) => tool;

/** What Connect tells a model on a capability's behalf. */
export interface ConnectNews {
  lines: string[];
  data?: Record<string, unknown>;
  /** More tools that can run there. */
  tools?: string[];
}

/** A capability's hooks in one agent process. */
export interface AgentService {
  /** Brings its tools up to date: before they are listed, or before the tool `called` is looked up. */
  updateTools?(called?: string): void;
  /** From now on someone wants to hear at once when a tool comes or goes. */
  watchTools?(): void;
  onConnect?(place: Place & { info: LeaseInfo }, caller: Caller): ConnectNews | Promise<ConnectNews>;
  /** Called before a model's turn, for each lease that the conversation holds. */
  refresh?(lease: HostLease, caller: Caller): Promise<unknown>;
  /** What must be done under `lease` before a call, if anything. */
  beforeCall?(lease: HostLease, caller: Caller): Promise<unknown> | undefined;
  /** A conversation lets go of the other machines, and with `here` of this one too. */
  release?(conversationId: string, options: { here: boolean }): Promise<void>;
  /** Ends what an API key's calls left running on a host. `call` makes a call there in that key's name, and rejects if it fails. */
  endDetached?(call: (tool: string, input: object) => Promise<Output["data"]>): Promise<void>;
  /** Whether an effect that is approved apart from any call has been, on this machine. */
  admits?(effect: Effect): boolean;
  /** Has such an effect approved, if it is this capability's. Resolves to who did. */
  admit?(effect: Effect, ask: (question: Question) => Promise<string>): Promise<string> | undefined;
  /** Whether a real path holds code that it runs unasked. */
  runsFile?(real: string): boolean;
  close?(): Promise<void>;
}

/** What the command line gives a capability's command. */
export interface CommandContext {
  agent: AgentEnvironment;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** Makes a call, with its questions asked at the terminal. Prints the result, and sets the exit status by it. */
  call: (tool: string, input: object) => Promise<Result>;
  /** A line for the person, on stderr. */
  notice: (text: string) => void;
  /** Reports a failure that came after the result was printed. */
  fail: (failure: Failure) => void;
}

/** A subcommand for the agent's machine. It takes `--json`. */
export interface AgentCommand {
  name: string;
  description: string;
  /** What follows `tool-host`. */
  example: string;
  /** `usage` is such as `<place>`, by which the shell completes it. `parse` throws what is wrong with the text. */
  arguments: { usage: string; description: string; parse?: (text: string) => unknown }[];
  run(context: CommandContext, ...values: unknown[]): Promise<void>;
}

/** The call that a lease is wanted for. `input` is null where it may not leave this machine yet. */
export interface IntendedCall {
  tool: string;
  input: unknown;
}
