import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ElicitRequestFormParams,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { isRecord } from "@tool-host/core";
import { type Progress, visible } from "@tool-host/protocol";
import { LONGEST_QUESTION_MS } from "../person-approvals.ts";

/** Whether a client with these capabilities can show a form. A bare `elicitation` means that it can. */
function showsForms(capabilities: unknown): boolean {
  const modes = isRecord(capabilities) ? capabilities.elicitation : undefined;
  return isRecord(modes) && (modes.form !== undefined || modes.url === undefined);
}

/* eslint-disable @typescript-eslint/no-deprecated -- Older clients can be told and asked in no other way. */

const ignore = () => undefined;

/** One `tools/call` request, and the ways back to its client. */
export class Exchange {
  readonly signal: AbortSignal;
  /** How a form gets to the person: in a request of the server's, as this request's answer, or not at all. */
  readonly forms: "pushed" | "returned" | "none";
  /** The name that the client gives itself. */
  readonly client: string;
  private count = 0;

  /** `declared` is what the client said when it initialized. A newer one says it in each request. */
  constructor(
    readonly request: ServerContext["mcpReq"],
    era: "legacy" | "modern",
    declared: { capabilities: unknown; info: unknown },
    mayAnswer: boolean,
  ) {
    const envelope: unknown = request.envelope;
    const enclosed = isRecord(envelope) ? envelope : {};
    const { capabilities, info } =
      era === "legacy"
        ? declared
        : { capabilities: enclosed[CLIENT_CAPABILITIES_META_KEY], info: enclosed[CLIENT_INFO_META_KEY] };
    this.client = isRecord(info) && typeof info.name === "string" ? info.name : "";
    this.signal = request.signal;
    if (!mayAnswer || !showsForms(capabilities)) this.forms = "none";
    else this.forms = era === "legacy" ? "pushed" : "returned";
  }

  /** MCP wants a number that grows with every notification, also when only the message is new. */
  tell({ kind, message, done = 0, total }: Progress): void {
    const progressToken = this.request._meta?.progressToken;
    if (progressToken === undefined) {
      if (kind === "approval") this.request.log("warning", visible(message)).catch(ignore);
      return;
    }
    const progress = (this.count = Math.max(this.count + 1, done));
    const bound = total !== undefined && total >= progress && { total };
    const params = { progressToken, progress, ...bound, message: visible(message) };
    this.request.notify({ method: "notifications/progress", params }).catch(ignore);
  }

  /** The form stays open after this request has been answered, until `signal` withdraws it. */
  push(params: ElicitRequestFormParams, signal: AbortSignal): Promise<unknown> {
    // The side that asks decides when a question expires. This only lifts the SDK's own limit of a minute.
    return this.request.send(
      { method: "elicitation/create", params },
      { signal, timeout: LONGEST_QUESTION_MS },
    );
  }
}
