import { type CallToolResult, inputRequired, type InputRequiredResult } from "@modelcontextprotocol/server";
import { inputSchemaOf, modelName, parseInput } from "@tool-host/core";
import {
  onAbort,
  randomId,
  type Result,
  toFailure,
  ToolHostError,
  unlessAborted,
  within,
} from "@tool-host/protocol";
import * as z from "zod";
import type { ToolInfo } from "../interface.ts";
import { CallRegistry, digestOf, OpenCall, type ToolRequest } from "../long-calls.ts";
import type { AgentState } from "../machines/agent-state.ts";
import type { PersonQueue } from "../person-approvals.ts";
import { placeName, placeOfResult } from "../result-text.ts";
import type { Router } from "../router.ts";
import { meantCall } from "../tools/call-tool.ts";
import { isFindable } from "../tools/tool-search.ts";
import type { Briefings } from "./briefing.ts";
import type { Exchange } from "./exchange.ts";
import { FormAnswers, formFor } from "./forms.ts";
import { fits, pendingAnswer, toMcpResult } from "./results.ts";

const MAX_TICKETS = 1024;

interface Ticket {
  callId: string;
  hear: (response: unknown) => void;
}

/**
 * From the 2026-07-28 revision on, a client answers a form by sending its request again, with state that the server
 * gave it. That state is a random ticket: it appears in no result, and is good once, for one question and one request.
 */
class Tickets {
  private readonly issued = new Map<string, Ticket & { digest: string }>();

  issue(request: ToolRequest, ticket: Ticket): string {
    const state = randomId(16);
    this.issued.set(state, { ...ticket, digest: digestOf(request) });
    const [oldest = state] = this.issued.keys();
    if (this.issued.size > MAX_TICKETS) this.issued.delete(oldest);
    return state;
  }

  redeem(request: ToolRequest, state: unknown): Ticket {
    const ticket = typeof state === "string" && this.issued.get(state);
    if (ticket && ticket.digest === digestOf(request) && this.issued.delete(state)) return ticket;
    throw new ToolHostError(
      "ApprovalExpired",
      "This answer belongs to no open question about this call, so it allowed nothing. The question was answered already, or the server has restarted.",
    );
  }
}

const wait = {
  name: "RemoteToolHost.Wait",
  input: z.object({
    callId: z.string().min(1).describe("As the answer gave it"),
    offset: z.int().min(0).optional().describe("Where to go on in a result that was too long"),
    cancel: z.boolean().optional().describe("Stop the call, and give what became of it"),
  }),
};

export const waitInfo: ToolInfo = {
  name: wait.name,
  description:
    "Go on waiting for a call that answered Pending. It gives that call's result, or Pending again. It also gives the rest of a long result. It cannot approve anything.",
  group: "remote",
  inputSchema: inputSchemaOf(wait),
  readOnly: true,
  remote: false,
  deferred: false,
};

const FORM_KEY = "approval";

const isWait = (request: ToolRequest) =>
  modelName(meantCall(request.name, request.arguments).name) === modelName(wait.name);

/** Answers one conversation's `tools/call` requests. Each begins a call, or attaches to one that is open. */
export class Calls {
  private readonly kept = new CallRegistry();
  private readonly tickets = new Tickets();
  private readonly answers = new FormAnswers();

  constructor(
    private readonly router: Router,
    private readonly state: AgentState,
    private readonly queue: PersonQueue,
    private readonly briefings: Briefings,
    private readonly onResult: (tool: string, result: Result) => void,
  ) {}

  async answer(request: ToolRequest, exchange: Exchange): Promise<CallToolResult | InputRequiredResult> {
    const stops: (() => void)[] = [];
    try {
      const deadline = performance.now() + this.state.config.get("mcpPendingSeconds") * 1000;
      const { call, offset } = this.callFor(request, exchange);
      stops.push(call.follow((update) => exchange.tell(update)));
      // Giving up on a Wait is not giving up on the call.
      if (!isWait(request)) stops.push(onAbort(exchange.signal, () => call.cancel()));
      const interim = await this.attend(call, request, exchange, deadline);
      return interim ?? (await this.deliver(call, offset, exchange));
    } catch (error) {
      return toMcpResult({ ok: false, target: "local", error: toFailure(error) }).answer;
    } finally {
      for (const stop of stops) stop();
    }
  }

  private callFor(request: ToolRequest, exchange: Exchange): { call: OpenCall; offset?: number } {
    const state = exchange.request.requestState();
    if (state !== undefined) {
      const { callId, hear } = this.tickets.redeem(request, state);
      hear(exchange.request.inputResponses?.[FORM_KEY]);
      return { call: this.keptCall(callId) };
    }
    const { name, input } = meantCall(request.name, request.arguments);
    if (isWait(request)) {
      const { callId, cancel, offset } = parseInput(wait, input);
      const call = this.keptCall(callId);
      if (cancel) call.cancel();
      return { call, offset };
    }
    if (name !== request.name) this.refuseIfListed(modelName(name));
    const call = new OpenCall(this.router, modelName(name), request);
    void call.ended.then((result) => this.onResult(name, result));
    return { call };
  }

  /** A client's own rules go by name. CallTool must not get around those for a tool that it surely has, and that changes things. */
  private refuseIfListed(name: string): void {
    const tool = this.router.tools().find((each) => modelName(each.name) === name);
    if (tool && !tool.readOnly && !isFindable(tool))
      throw new ToolHostError("InvalidInput", `${name} is in your list. Call it by that name.`);
  }

  private keptCall(callId: string): OpenCall {
    const call = this.kept.find(callId);
    if (call) return call;
    throw new ToolHostError(
      "InvalidInput",
      `There is no call ${callId.slice(0, 64)} to wait for. Give the callId that an answer named. If this was one, the server has restarted or its result is too old: look at what the call did before making it again.`,
    );
  }

  /** Waits for the call to end. If the request must be answered before that, it gives the answer. */
  private async attend(call: OpenCall, request: ToolRequest, exchange: Exchange, deadline: number) {
    while (!call.result) {
      const form = this.putQuestions(call, request, exchange);
      const left = deadline - performance.now();
      if (form || left <= 0) {
        this.kept.keep(call);
        return form ?? pendingAnswer(call);
      }
      await within(Math.ceil(left), unlessAborted(call.changed(), exchange.signal));
    }
    return undefined;
  }

  private async deliver(call: OpenCall, offset: number | undefined, { signal }: Exchange) {
    const result = await call.ended;
    const place = placeOfResult(this.state, call.tool, result);
    const { answer, text, hasMore } = toMcpResult(result, { place, callId: call.id, offset });
    if (hasMore) this.kept.keep(call);
    else this.kept.markDelivered(call);
    const briefing = await this.briefings.toAdd(
      call.tool,
      result,
      (more) => fits(`${text}\n${more}`),
      signal,
    );
    if (briefing !== undefined) answer.content.push({ type: "text", text: briefing });
    return answer;
  }

  /** Puts the call's new questions to the person. It gives a form if that has to be this request's answer. */
  private putQuestions(call: OpenCall, request: ToolRequest, exchange: Exchange) {
    for (const question of call.unasked) {
      call.unasked.delete(question);
      const { answer, signal } = question;
      const form =
        exchange.forms !== "none" &&
        formFor(question.request, placeName(this.state, question.request.target), exchange.client);
      const [shownAt, leaveInQueue] = [performance.now(), () => void call.askInQueue(this.queue, question)];
      const hear = (response: unknown) => {
        const approved = this.answers.read(response, shownAt, exchange.client);
        if (approved === undefined) leaveInQueue();
        else answer(approved);
      };
      if (!form) leaveInQueue();
      else if (exchange.forms === "pushed") exchange.push(form, signal).then(hear, leaveInQueue);
      else
        return inputRequired({
          inputRequests: { [FORM_KEY]: inputRequired.elicit(form) },
          requestState: this.tickets.issue(request, { callId: call.id, hear }),
        });
    }
    return undefined;
  }
}
