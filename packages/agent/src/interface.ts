import type { ApprovalRequest, Image, Progress, Result } from "@tool-host/protocol";

// The library's public types.

/** Resolves to true to let the call run, once. `signal` aborts when the question expires or is withdrawn. */
export type ApprovalHandler = (
  request: ApprovalRequest,
  context: { signal: AbortSignal },
) => boolean | Promise<boolean>;

export interface AgentOptions {
  /** The state folder. By default `TOOL_HOST_HOME`, or `~/.tool-host`. */
  home?: string;
  /** The local workspace. By default the current folder, unless that is the home folder or a disk's root. */
  workspace?: string;
  /** Answers what is for the agent's person. Without it, such a question is declined. */
  onApproval?: ApprovalHandler;
  /** False to ask before each local command. */
  allowLocalCommands?: boolean;
  /** Told of things done on the side, such as starting the hub. By default they go to stderr. */
  onNotice?: (notice: string) => void;
}

export interface ConversationOptions {
  /** Refuses every tool that changes anything. */
  plan?: boolean;
  /** Limits the tools to these groups. */
  groups?: readonly string[];
  /**
   * Where calls go until Connect or Disconnect: `"local"` (the default), a place, which is reached at the first
   * call, or null to refuse calls that name no target.
   */
  route?: string | null;
  /** A model reads the results: pages are then as small as MCP clients need, and long lines come whole. */
  forModel?: boolean;
}

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Answers this call's questions, in place of the agent's handler. */
  onApproval?: ApprovalHandler;
}

export interface ToolInfo {
  name: string;
  description: string;
  group: string;
  /** JSON Schema. */
  inputSchema: Record<string, unknown>;
  readOnly: boolean;
  /** It takes `target`, and follows the route without one. */
  remote: boolean;
  /** A model is offered it only once ToolSearch has found it. It can be called at any time. */
  deferred: boolean;
  /** The plugin that it belongs to. */
  plugin?: string;
}

export type ToolReturn = string | { text: string; data?: object; images?: Image[] };

/** A tool of the caller's own. It runs in this process, whatever the route. */
export interface LocalTool<Input = Record<string, unknown>> {
  name: string;
  description: string;
  /** By default `custom`. */
  group?: string;
  /** Plan mode runs only tools that say true here. */
  readOnly?: boolean;
  /** True to keep it from a model until ToolSearch has found it. */
  deferred?: boolean;
  /** The arguments as a zod 4 object schema... */
  input?: { parse(value: unknown): Input };
  /** ...or as JSON Schema. With neither, any object is accepted. */
  inputSchema?: Record<string, unknown>;
  run(
    input: Input,
    context: { signal: AbortSignal; progress: (progress: Progress) => void; conversationId: string },
  ): ToolReturn | Promise<ToolReturn>;
}

/** A call that is about to run, or has. */
export interface HookCall {
  tool: string;
  /** Its arguments, checked. */
  input: Record<string, unknown>;
  /** As in a result. For Connect, Transfer and Forward it is the other machine. */
  target: string;
  /** The same, with the machine's name in place of its id. */
  place: string;
  conversationId: string;
}

export interface HookVerdict {
  /** Why the call must not run, or why its result must not be seen. */
  block?: string;
  /** After a call: text to add to its result. */
  note?: string;
}

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- A hook that only watches returns nothing.
type HookReturn = HookVerdict | void;

/** Runs in this process around each call, whatever the route. One that throws blocks. */
export interface Hook {
  /** For the message of a call that it blocks. */
  name?: string;
  before?(call: HookCall, context: { signal: AbortSignal }): HookReturn | Promise<HookReturn>;
  after?(call: HookCall, result: Result, context: { signal: AbortSignal }): HookReturn | Promise<HookReturn>;
}

export interface Conversation {
  readonly id: string;
  /** Where a call without `target` goes: `"local"`, a place, or null if nowhere yet. */
  readonly route: string | null;
  /** Resolves also when the tool fails. */
  call(tool: string, input?: object, options?: CallOptions): Promise<Result>;
  tools(): ToolInfo[];
  /** Has changed plugins prepared on the machines that this conversation holds. Call it before a model's turn. It never rejects. */
  refresh(options?: Pick<CallOptions, "signal" | "onProgress">): Promise<void>;
  /** Lets go of this conversation's leases. */
  close(): Promise<void>;
}

export interface Agent {
  conversation(options?: ConversationOptions): Conversation;
  /** Returns a function that removes the tool again. */
  registerTool<Input = Record<string, unknown>>(tool: LocalTool<Input>): () => void;
  /** Returns a function that removes the hook again. */
  registerHook(hook: Hook): () => void;
  /** Calls `listener` when a tool comes or goes. Returns a function that stops it. */
  onToolsChanged(listener: () => void): () => void;
  /** Releases every lease, and ends local commands. */
  close(): Promise<void>;
}
