import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import { describeGrounds, isRecord } from "@tool-host/core";
import { type ApprovalRequest, visible } from "@tool-host/protocol";

/** A dialog cannot show more than this, and an approval may not hide any argument. */
const MAX_MESSAGE_CHARACTERS = 64 * 1024;

/** Whether a client with these capabilities can show a form. A bare `elicitation` means that it can. */
export function showsForms(capabilities: unknown): boolean {
  const modes = isRecord(capabilities) ? capabilities.elicitation : undefined;
  return isRecord(modes) && (modes.form !== undefined || modes.url === undefined);
}

/** The question as a form, or undefined if it is too long for one. */
export function formFor(request: ApprovalRequest, place: string): ElicitRequestFormParams | undefined {
  const lines = [`Allow ${request.tool} on ${place}?`, ...describeGrounds(request), `  ${request.summary}`];
  const message = lines.map(visible).join("\n");
  if (message.length > MAX_MESSAGE_CHARACTERS) return undefined;
  // A client may accept a form that has no fields without showing it, so a yes has to be filled in.
  const approve = { type: "boolean" as const, title: "Allow this call, once", default: false };
  return {
    mode: "form",
    message,
    requestedSchema: { type: "object", properties: { approve }, required: ["approve"] },
  };
}

export function isYes(response: unknown): boolean {
  if (!isRecord(response) || response.action !== "accept") return false;
  return isRecord(response.content) && response.content.approve === true;
}
