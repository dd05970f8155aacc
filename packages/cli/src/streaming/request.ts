import { fstatSync } from "node:fs";
import type { StreamInput } from "@tool-host/capabilities/shell";
import { type Result, ToolHostError } from "@tool-host/protocol";
import { notice } from "../terminal/output.ts";

/** One word is a shell line, and several reach the program as they are. */
export const commandOf = (words: string[]): StreamInput =>
  words.length === 1 ? { command: words[0] } : { argv: words };

export function refuseStrayWorkspace(place: string, { workspace }: { workspace?: string }): void {
  if (workspace === undefined || place === "local") return;
  throw new ToolHostError(
    "InvalidInput",
    "--workspace is only for the place local. Name a machine's workspace as MACHINE/WORKSPACE, or a folder in it with cd.",
  );
}

/** Stdin is not read to find out whether it holds anything: it may be the list of a `while read` loop. */
export function warnOfInput(): void {
  if (!process.stdin.isTTY && !fstatSync(0).isCharacterDevice())
    notice("A job gets no input: whatever is piped to this command is not passed on. Push it as a file.");
}

const LEFT_RUNNING =
  "What the command left in the background is ended now. To keep it running, use tool-host exec --detach.";

/** What there is to say about a command besides its output, worded for someone who typed it. */
export function commandNotes(result: Result | undefined): string[] {
  if (!result?.ok) return [];
  const { notes } = (result.data.sandbox ?? {}) as { notes?: unknown };
  const ofSandbox = Array.isArray(notes) ? notes.map(String) : [];
  return result.data.leftRunning === true ? [...ofSandbox, LEFT_RUNNING] : ofSandbox;
}
