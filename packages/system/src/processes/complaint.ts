import { clipped } from "@tool-host/core";
import { visible } from "@tool-host/protocol";

export const MAX_COMPLAINT_CHARS = 500;
/** How much of the end of a process's stderr is kept: enough for the line above a stack trace. */
export const KEPT_STDERR_CHARS = 16_000;

const ERROR_LINE = /^([\w.]*(error|exception)|fatal|panic)\b[^:]{0,40}:/i;
const STACK_LINE = /^(at |Node\.js v|\^+$)/;

/** Why a process failed, in one line: the last error that `stderr` names, or else its last words. */
export function causeIn(stderr: string): string {
  const lines = stderr
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line !== "" && !STACK_LINE.test(line));
  const cause = lines.findLast((line) => ERROR_LINE.test(line)) ?? lines.slice(-3).join(" ");
  return visible(clipped(cause, MAX_COMPLAINT_CHARS));
}
