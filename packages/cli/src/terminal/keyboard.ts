import { openSync } from "node:fs";
import { ReadStream } from "node:tty";
import type { ApprovalRequest } from "@tool-host/protocol";
import { confirmApproval } from "./approval-prompt.ts";
import { askAtTerminal } from "./calls.ts";

function openKeyboard(): ReadStream | undefined {
  try {
    return new ReadStream(openSync(process.platform === "win32" ? "\\\\.\\CONIN$" : "/dev/tty", "r+"));
  } catch {
    return undefined;
  }
}

/** Asks at the terminal even when stdin is a pipe or a file, whose bytes are for the command and never an answer. */
export async function askAtKeyboard(
  request: ApprovalRequest,
  context: { signal: AbortSignal },
): Promise<boolean> {
  const keyboard = !process.stdin.isTTY && process.stderr.isTTY ? openKeyboard() : undefined;
  if (!keyboard) return askAtTerminal(request, context);
  return confirmApproval(request, context, keyboard).finally(() => keyboard.destroy());
}
