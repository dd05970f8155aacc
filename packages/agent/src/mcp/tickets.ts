import { randomId, ToolHostError } from "@tool-host/protocol";
import type { Question } from "../long-calls/open-call.ts";
import { digestOf, type ToolRequest } from "../long-calls/tool-request.ts";

const MAX_TICKETS = 1024;

interface Ticket {
  callId: string;
  answer: Question["answer"];
}

/**
 * From the 2026-07-28 revision on, a client answers a form by sending its request again, with state that the server
 * gave it. That state is a random ticket: it appears in no result, and is good once, for one question and one request.
 */
export class Tickets {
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
