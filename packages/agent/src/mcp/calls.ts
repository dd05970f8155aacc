import { type CallToolResult, inputRequired, type InputRequiredResult } from "@modelcontextprotocol/server";
import { modelName, parseInput } from "@tool-host/core";
import { onAbort, toFailure, ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import { KeptCalls } from "../long-calls/kept-calls.ts";
import { askInQueue, OpenCall } from "../long-calls/open-call.ts";
import type { ToolRequest } from "../long-calls/tool-request.ts";
import type { AgentState } from "../machines/agent-state.ts";
import type { PersonQueue } from "../person-approvals.ts";
import { placeName, placeOfResult } from "../result-text.ts";
import type { Router } from "../router.ts";
import { formFor, isYes } from "./approval-form.ts";
import type { Exchange } from "./exchange.ts";
import { toMcpResult } from "./results.ts";
import { Tickets } from "./tickets.ts";
import { pending, wait } from "./wait.ts";

type Answer = CallToolResult | InputRequiredResult;

const FORM_KEY = "approval";

const isWait = ({ name }: ToolRequest) => modelName(name) === modelName(wait.name);

/** Answers one conversation's `tools/call` requests. Each begins a call, or attaches to one that is open. */
export class Calls {
  private readonly kept = new KeptCalls();
  private readonly tickets = new Tickets();

  constructor(
    private readonly talk: Pick<Router, "call" | "destinationOf">,
    private readonly state: AgentState,
    private readonly queue: PersonQueue,
  ) {}

  async answer(request: ToolRequest, exchange: Exchange): Promise<Answer> {
    const stops: (() => void)[] = [];
    try {
      const deadline = performance.now() + this.state.config.get("mcpPendingSeconds") * 1000;
      const call = this.callFor(request, exchange);
      stops.push(call.follow((update) => exchange.tell(update)));
      // Giving up on a Wait is not giving up on the call.
      if (!isWait(request)) stops.push(onAbort(exchange.signal, () => call.cancel()));
      return await this.attend(call, request, exchange, deadline);
    } catch (error) {
      return toMcpResult({ ok: false, target: "local", error: toFailure(error) }, undefined);
    } finally {
      for (const stop of stops) stop();
    }
  }

  private callFor(request: ToolRequest, exchange: Exchange): OpenCall {
    const state = exchange.request.requestState();
    if (state !== undefined) {
      const { callId, answer } = this.tickets.redeem(request, state);
      answer(isYes(exchange.request.inputResponses?.[FORM_KEY]));
      return this.keptCall(callId);
    }
    if (isWait(request)) {
      const { callId, cancel } = parseInput(wait, request.arguments);
      const call = this.keptCall(callId);
      if (cancel) call.cancel();
      return call;
    }
    const { name, arguments: input } = request;
    return new OpenCall(modelName(name), this.talk.destinationOf(input ?? {}) ?? "local", (options) =>
      this.talk.call(name, input, options),
    );
  }

  private keptCall(callId: string): OpenCall {
    const call = this.kept.find(callId);
    if (call) return call;
    throw new ToolHostError(
      "InvalidInput",
      `There is no call ${callId.slice(0, 64)} to wait for. Give the callId of a Pending answer. If this was one, the server has restarted or its result is too old: look at what the call did before making it again.`,
    );
  }

  private async attend(call: OpenCall, request: ToolRequest, exchange: Exchange, deadline: number) {
    while (!call.result) {
      const form = this.putQuestions(call, request, exchange);
      const left = deadline - performance.now();
      if (form || left <= 0) {
        this.kept.keep(call);
        return form ?? toMcpResult(pending(call), undefined);
      }
      await within(Math.ceil(left), unlessAborted(call.changed(), exchange.signal));
    }
    this.kept.markDelivered(call);
    const { result } = call;
    return toMcpResult(result, placeOfResult(this.state, call.tool, result));
  }

  /** Puts the call's new questions to the person. It gives a form if that has to be this request's answer. */
  private putQuestions(
    call: OpenCall,
    request: ToolRequest,
    exchange: Exchange,
  ): InputRequiredResult | undefined {
    for (const question of call.unasked) {
      call.unasked.delete(question);
      const { answer, signal } = question;
      const form =
        exchange.forms !== "none" &&
        formFor(question.request, placeName(this.state, question.request.target));
      if (!form) void askInQueue(this.queue, call, question);
      else if (exchange.forms === "pushed")
        exchange.push(form, signal).then(
          (response) => answer(isYes(response)),
          () => askInQueue(this.queue, call, question),
        );
      else
        return inputRequired({
          inputRequests: { [FORM_KEY]: inputRequired.elicit(form) },
          requestState: this.tickets.issue(request, { callId: call.id, answer }),
        });
    }
    return undefined;
  }
}
