import type { ApprovalHandler } from "@tool-host/agent";
import { orUndefined, type Progress, type Result, visibleLines } from "@tool-host/protocol";
import { confirmApproval } from "./approval-prompt.ts";
import { isInteractive } from "./input.ts";
import { invoker } from "./invoker.ts";
import { type JsonFlag, notice, report } from "./output.ts";

// What the person who typed a command is asked and told about its calls.

/** Asks at the terminal. Without one, it says why the answer is no. */
export const askAtTerminal: ApprovalHandler = (request, context) => {
  if (isInteractive()) return confirmApproval(request, context);
  notice("There is no terminal to ask on, so the answer is no.");
  return false;
};

/** Tells a waiting person what the wait is for. */
export function showWaiting({ kind, message }: Progress): void {
  if (["approval", "plugin", "snapshot", "paused", "reconnecting", "reconnected"].includes(kind))
    notice(message);
}

export const callOptions = (signal: AbortSignal) => ({
  signal,
  onProgress: showWaiting,
  onApproval: askAtTerminal,
});

export function reportResult(result: Result, flags: JsonFlag): void {
  process.exitCode = result.ok ? 0 : 1;
  if (flags.json) report(flags, result);
  else if (result.ok) process.stdout.write(`${visibleLines(result.text).replace(/\n$/, "")}\n`);
  else process.stderr.write(`tool-host: ${visibleLines(result.error.message)} [${result.error.code}]\n`);
}

/** Asks at the terminal even when stdin is a pipe or a file, whose bytes are for the command and never an answer. */
export const askAtKeyboard: ApprovalHandler = (request, context) => {
  const isRedirected = !process.stdin.isTTY && process.stderr.isTTY;
  const keyboard = isRedirected && orUndefined(() => invoker.openKeyboard());
  if (!keyboard) return askAtTerminal(request, context);
  return confirmApproval(request, context, keyboard).finally(() => keyboard.destroy());
};
