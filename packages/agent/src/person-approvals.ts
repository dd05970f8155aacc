import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ApprovalQueue, entriesIn, queueHandler } from "@tool-host/core";
import { hasDied, makePrivateFolder, processMark, serveLocal } from "@tool-host/platform";
import type { ApprovalRequest } from "@tool-host/protocol";
import type { AgentState } from "./machines/agent-state.ts";

// Where a process that has no way to ask the agent's person leaves its questions, for `tool-host approvals`.

/** The most that `approvalTimeoutSeconds` can be. */
export const LONGEST_QUESTION_MS = 86_400_000;

const folderOf = (state: AgentState) => join(state.folder, "desks");

/** The sockets of this machine's queues. Each has a plain file beside it, since a socket may lie elsewhere. */
export function personQueuePaths(state: AgentState): string[] {
  const marks = entriesIn(folderOf(state)).flatMap(({ name }) => (name.includes(".") ? [] : [name]));
  for (const mark of marks.filter(hasDied)) removeQueue(join(folderOf(state), mark));
  return marks.filter((mark) => !hasDied(mark)).map((mark) => join(folderOf(state), `${mark}.sock`));
}

function removeQueue(marker: string): void {
  for (const path of [marker, `${marker}.sock`]) rmSync(path, { force: true });
}

export type PersonQueue = Awaited<ReturnType<typeof openPersonQueue>>;

/** `onUnwatched` is told of a question that is on nobody's screen. */
export async function openPersonQueue(state: AgentState, onUnwatched?: (request: ApprovalRequest) => void) {
  const queue = new ApprovalQueue();
  const marker = join(makePrivateFolder(folderOf(state)), processMark());
  const server = await serveLocal(`${marker}.sock`, queueHandler(queue, "agent's person"));
  writeFileSync(marker, "", { mode: 0o600 });
  return {
    /** Posts the request under its own id, and waits for the person. */
    ask(request: ApprovalRequest, signal: AbortSignal) {
      if (!queue.isWatched) onUnwatched?.(request);
      // The side that asks decides when the question expires, and `signal` says when it has.
      const asking = { target: request.target, timeoutMs: LONGEST_QUESTION_MS, signal };
      return queue.ask(request, asking).then(
        () => true,
        () => false,
      );
    },
    get isWatched() {
      return queue.isWatched;
    },
    async close() {
      removeQueue(marker);
      await server?.close();
    },
  };
}
