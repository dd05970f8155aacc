import type { Tool } from "@tool-host/core";
import {
  type ApprovalRequest,
  type Failure,
  type Outcome,
  type PipeEnd,
  type PluginUse,
  type Progress,
  ToolHostError,
} from "@tool-host/protocol";
import type { RemoteLease } from "./remote/lease.ts";
import type { Stopwatch } from "./stopwatch.ts";

/** The one who made a call. Neither function ever throws. */
export interface Caller {
  signal: AbortSignal;
  progress: (update: Progress) => void;
  /** Asks the agent's person. `signal` aborts when the answer no longer matters. */
  ask: (request: ApprovalRequest, signal: AbortSignal) => Promise<boolean>;
  stopwatch?: Stopwatch;
}

/** A call on its way to wherever it will run. */
export interface RoutedCall extends Caller {
  tool: Tool;
  input: Record<string, unknown>;
  /** The caller's end. It is closed when the call is over. */
  pipe?: PipeEnd;
  /** It waits out a lost link for as long as the host keeps the lease. */
  patient?: boolean;
  /** Set when the tool is a plugin's. */
  plugin?: PluginUse;
  /** What must be done under the lease before the call is sent, if anything. */
  before?: (lease: RemoteLease) => Promise<unknown> | undefined;
}

/** Somewhere that tools run: this machine's workspace, or another's. */
export interface Place {
  /** `"local"` or `"<machineId>/<workspaceId>"`. */
  readonly target: string;
  /** For people: `"local"` or `"<machine's name>/<workspaceId>"`. */
  readonly label: string;
  /** The shortest round trip to it so far, where that is known. */
  readonly roundTripMs?: number;
  /** Never rejects. */
  run(call: RoutedCall): Promise<Outcome>;
  /** Has the plugins that run there drop what they hold for a conversation. */
  disposeOf(conversationId: string): Promise<void>;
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
