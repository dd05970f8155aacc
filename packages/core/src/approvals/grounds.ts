import { type ApprovalRequest, visible, visibleJson } from "@tool-host/protocol";

/** A text with more lines is shown whole too, but as one, since each line takes many times its size. */
const MAX_LINES = 100_000;

/** A reason is `ACT: CAUSE`. The command is among the arguments, and need not be read again. */
function describeReason(reason: string, command: unknown): string {
  if (/^and \d+ more$/.test(reason)) return `  ...${reason}`;
  const whole = typeof command === "string" ? `run ${visible(command)}: ` : undefined;
  const short =
    whole !== undefined && reason.startsWith(whole)
      ? `run this command: ${reason.slice(whole.length)}`
      : reason;
  return `  Approval is needed to ${short.replace(/: ([\w-]+ mode)$/, " in $1")}`;
}

/** Every argument of the call and why policy asks, as indented lines that are safe to show. */
export function describeGrounds(request: ApprovalRequest): string[] {
  const argumentLines = Object.entries(request.arguments).flatMap(([name, value]) => {
    const lines = typeof value === "string" ? value.split("\n", MAX_LINES + 1) : [];
    if (lines.length <= 1 || lines.length > MAX_LINES) return [`  ${name}: ${visibleJson(value)}`];
    return [`  ${name}:`, ...lines.map((line) => `    | ${line}`)];
  });
  const reasons = request.reasons.map((reason) => describeReason(reason, request.arguments.command));
  return [...argumentLines, ...reasons].map(visible);
}
