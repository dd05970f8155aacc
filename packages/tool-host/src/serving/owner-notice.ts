import type { ApprovalQueue } from "@tool-host/core";
import type { ApprovalRequest, Progress } from "@tool-host/protocol";

/** Tells a caller that the owner must answer, how, and whether anyone is watching. */
export function waitingForOwner(queue: ApprovalQueue, { id, summary }: ApprovalRequest): Progress {
  const watched = queue.isWatched
    ? "The question is on their screen"
    : "Nobody is watching for questions there";
  const how = `they can answer with tool-host approvals allow ${id}`;
  return {
    kind: "approval",
    message: `Waiting for the machine's owner to approve: ${summary}. ${watched}; ${how}.`,
  };
}
