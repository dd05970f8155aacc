import type { Result } from "@tool-host/protocol";

const LEFT_RUNNING =
  "What the command left in the background is ended now. To keep it running, use tool-host exec --detach.";

/** What there is to say about a command besides its output, worded for someone who typed it. */
export function commandNotes(result: Result | undefined): string[] {
  if (!result?.ok) return [];
  const { notes } = (result.data.sandbox ?? {}) as { notes?: unknown };
  const ofSandbox = Array.isArray(notes)
    ? notes.map((note) => String(note).replace(/use unsandboxed\.$/, "add --unsandboxed."))
    : [];
  return result.data.leftRunning === true ? [...ofSandbox, LEFT_RUNNING] : ofSandbox;
}
