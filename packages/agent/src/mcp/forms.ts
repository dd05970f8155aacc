import type { ElicitRequestFormParams } from "@modelcontextprotocol/server";
import { describeGrounds, isRecord } from "@tool-host/core";
import { type ApprovalRequest, visible, visibleJson } from "@tool-host/protocol";

/** A dialog cannot show more than this, and an approval may not hide any argument. */
const MAX_MESSAGE_CHARACTERS = 64 * 1024;

/** Clients that cut a form short and have no way to show the rest, with the rows that they show on 80 by 24. */
const SMALL_DIALOGS = [
  { name: /^claude-code/i, rows: 3 },
  { name: /^codex/i, rows: 12 },
];

/** Breaks a line into rows that fit such a dialog. A character outside ASCII may take two. */
const rowsOf = (line: string) => line.match(/[^ -~]/.test(line) ? /.{1,37}/gsu : /.{1,74}/gs) ?? [];

/** The lines for a small dialog, or undefined if it would hide part of an argument. */
function smallDialogLines(title: string, { arguments: input, reasons }: ApprovalRequest, maxRows: number) {
  const given = Object.entries(input).map(([name, value]) => `${name}: ${visibleJson(value)}`);
  const rows = [title, given.join(", ")].map(visible).flatMap(rowsOf);
  return rows.length > maxRows ? undefined : [...rows, ...reasons.flatMap(rowsOf)];
}

/** The question as a form, or undefined if it is too long for one in this client. */
export function formFor(
  request: ApprovalRequest,
  place: string,
  client: string,
): ElicitRequestFormParams | undefined {
  const [tool, where] = [
    request.tool.replace(/^RemoteToolHost\./, ""),
    request.target === "local" ? "this machine" : place,
  ];
  const title = `Allow ${tool} on ${where}?`;
  const small = SMALL_DIALOGS.find(({ name }) => name.test(client));
  const lines = small
    ? smallDialogLines(title, request, small.rows)
    : [title, `  ${request.summary}`, ...describeGrounds(request)];
  const message = lines?.map(visible).join("\n");
  if (message === undefined || message.length > MAX_MESSAGE_CHARACTERS) return undefined;
  // A client may accept a form that has no fields without showing it, so a yes has to be filled in.
  const approve = {
    type: "boolean" as const,
    title: "Allow this call, once",
    default: false,
    ...(small && { description: visible(request.summary) }),
  };
  return {
    mode: "form",
    message,
    requestedSchema: { type: "object", properties: { approve }, required: ["approve"] },
  };
}

/** No person reads a form and answers it sooner. */
const READING_MS = 1_500;
/** Codex declines every form itself when its approval policy is `never`, as in `codex exec`. */
const DECLINES_ITSELF = /^codex/i;

/**
 * Tells a person's answer to a form from that of a client with no person, such as `claude -p`. MCP marks neither, so
 * it goes by what only a program does: dismissing a form at once. A mistake either way allows nothing.
 */
export class FormAnswers {
  private hasPerson = false;

  /** Whether the call is approved, or undefined if nobody answered. `shownAt` is by `performance.now`. */
  read(response: unknown, shownAt: number, client: string): boolean | undefined {
    if (!isRecord(response)) return false;
    const { action, content } = response;
    const approve = action === "accept" && isRecord(content) ? content.approve : undefined;
    if (approve !== undefined || (action === "decline" && !DECLINES_ITSELF.test(client))) {
      this.hasPerson = true;
      return approve === true;
    }
    return this.hasPerson || performance.now() - shownAt >= READING_MS ? false : undefined;
  }
}
