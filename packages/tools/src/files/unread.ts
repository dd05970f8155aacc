import { type ErrorCode, ToolHostError } from "@tool-host/protocol";

/**
 * Handles the failure of a change to a file. Approval to write is not approval to read, so if the file is `hidden`,
 * every refusal that comes of what it holds is one and the same.
 */
export function unread(hidden: boolean, { code, causes }: { code: ErrorCode; causes: string }) {
  return (error: unknown): never => {
    if (!hidden || !(error instanceof ToolHostError)) throw error;
    throw new ToolHostError(
      code,
      `Nothing was written. ${causes}. Saying which would tell what the file holds: ask to see it with ReadFile.`,
    );
  };
}
