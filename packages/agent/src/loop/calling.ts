import { isTwoEnded } from "@tool-host/capabilities";
import { modelName } from "@tool-host/core";
import { type ErrorCode, type Progress, type Result, toFailure, ToolHostError } from "@tool-host/protocol";
import type { ApprovalHandler, ToolInfo } from "../interface.ts";
import type { AgentState } from "../machines/agent-state.ts";
import type { ModelReply } from "../providers/reply.ts";
import { placeName, placeOfResult } from "../result-text.ts";
import type { Router } from "../router.ts";
import { type CallTimes, Stopwatch } from "../stopwatch.ts";
import { meantCall } from "../tools/call-tool.ts";
import { NOT_KEPT } from "./history.ts";
import { inputOf, type ModelCall } from "./transcript.ts";

/** A model's call, for a person to see. */
export interface ShownCall {
  tool: string;
  input: Record<string, unknown>;
  /** The machine and workspace by name: where it is headed, and in the end where it ran. */
  place: string | undefined;
}

export interface EndedCall extends ShownCall {
  result: Result;
  times: CallTimes;
}

export interface CallWatcher {
  signal: AbortSignal;
  onCall: (call: ShownCall) => void;
  onProgress: (update: Progress) => void;
  onApproval: ApprovalHandler;
  onResult: (call: EndedCall) => void;
}

const MAX_AT_ONCE = 8;

export const changesRoute = (name: string) => /^RemoteToolHost[._](Connect|Disconnect)$/.test(name);

const refusal = (code: ErrorCode, why: string) => new ToolHostError(code, `This call did not run: ${why}`);

function meantBy(call: ModelCall) {
  const read = inputOf(call);
  return meantCall(call.name, typeof read === "string" ? {} : read);
}

/** Runs the calls of one reply, each once. Reads that stand together run at once, and everything else in its turn. */
export class CallRunner {
  private readonly tools: Map<string, ToolInfo>;
  /** Why the calls that are left must not run. */
  private halted: ToolHostError | undefined;

  constructor(
    private readonly talk: Router,
    private readonly state: AgentState,
    private readonly watcher: CallWatcher,
    /** The conversation was resumed without its secrets. */
    private readonly masked: boolean,
  ) {
    this.tools = new Map(talk.tools().map((tool) => [modelName(tool.name), tool]));
  }

  /** Yields each group of calls when it has ended, and begins the next only when asked for it. */
  async *run(calls: readonly ModelCall[], end: ModelReply["end"]): AsyncGenerator<[ModelCall, EndedCall][]> {
    if (end === "filtered") this.halted = refusal("Cancelled", "the provider stopped the answer.");
    const isRead = (call: ModelCall) => {
      const { name } = meantBy(call);
      return this.tools.get(modelName(name))?.readOnly === true && !changesRoute(name);
    };
    const faultOf = (call: ModelCall) => {
      if (end === "length" && call === calls.at(-1))
        return refusal("LimitExceeded", "you reached your output limit in it. Work in smaller parts.");
      const before = calls[calls.indexOf(call) - 1];
      const repeats = before?.name === call.name && before.arguments === call.arguments;
      if (!repeats || isRead(call) || changesRoute(meantBy(call).name)) return undefined;
      return refusal("InvalidInput", "it repeats the one before it. If you meant it twice, call again.");
    };
    for (let at = 0; at < calls.length;) {
      const next = calls.slice(at, at + MAX_AT_ONCE);
      const firstOther = next.findIndex((call) => !isRead(call));
      const group = firstOther === -1 ? next : next.slice(0, Math.max(1, firstOther));
      at += group.length;
      yield await Promise.all(group.map((call) => this.one(call, faultOf(call))));
    }
  }

  private async one(call: ModelCall, fault: ToolHostError | undefined): Promise<[ModelCall, EndedCall]> {
    const { talk, state, watcher } = this;
    const [{ name, input }, read] = [meantBy(call), inputOf(call)];
    const info = this.tools.get(modelName(name));
    const tool = info?.name ?? name;
    const refused = this.refusalOf(read, fault);
    const stopwatch = new Stopwatch();
    let result: Result;
    if (refused) result = { ok: false, target: talk.route ?? "local", error: toFailure(refused) };
    else {
      watcher.onCall({ tool, input, place: this.placeOf(info, input) });
      result = await talk.stream(call.name, read, undefined, { ...watcher, stopwatch });
    }
    // What follows was meant for where that would have led.
    if (!result.ok && changesRoute(tool))
      this.halted ??= refusal("NotConnected", `the ${name} before it failed.`);
    const times = stopwatch.stop(result.target !== "local" || info?.group === "remote");
    const place = refused ? undefined : placeOfResult(state, tool, result);
    const ended = { tool, input, place, result, times };
    watcher.onResult(ended);
    return [call, ended];
  }

  private placeOf(info: ToolInfo | undefined, input: Record<string, unknown>): string | undefined {
    if (!info || info.group === "remote") return undefined;
    const headed = info.remote || isTwoEnded(info) ? this.talk.destinationOf(info.name, input) : "local";
    return headed === null ? undefined : placeName(this.state, headed);
  }

  private refusalOf(read: object | string, fault: ToolHostError | undefined): ToolHostError | undefined {
    if (this.watcher.signal.aborted) return refusal("Cancelled", "the user interrupted.");
    if (this.halted) return this.halted;
    if (this.masked && JSON.stringify(read).includes(NOT_KEPT))
      return refusal(
        "InvalidInput",
        `it holds ${NOT_KEPT}, which only stands for text that the history did not keep. Read the file again, or ask the user for the value.`,
      );
    if (fault || typeof read !== "string") return fault;
    return refusal("InvalidInput", `its arguments are not a valid JSON object (${read}). Call again.`);
  }
}
