import { once } from "node:events";
import { askLocal, followLocal, type LocalHandler } from "@tool-host/platform";
import { WireApprovalRequest } from "@tool-host/protocol";
import * as z from "zod";
import type { ApprovalQueue, Waiting } from "./queue.ts";

// How `tool-host approvals` reaches a queue in another process of the same user.

const QueueRequest = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approvals"), watch: z.boolean(), standing: z.boolean().optional() }),
  z.object({
    type: z.literal("answer"),
    id: z.string(),
    approved: z.boolean(),
    choice: z.string().optional(),
  }),
]);

/** `choice`: the id of one of the question's choices, which makes a yes last. */
export interface TypedAnswer {
  approved: boolean;
  choice?: string;
}

const Words = z.object({ en: z.string(), zh: z.string() });

const WaitingList: z.ZodType<Waiting[]> = z.array(
  WireApprovalRequest.extend({
    from: z.string().optional(),
    cautions: z.array(Words.extend({ code: z.string(), grave: z.boolean().optional() })).optional(),
    choices: z.array(z.object({ id: z.string(), label: Words, covers: Words })).optional(),
    prompt: z.string().optional(),
  }),
);

/** Serves `queue` to the person called `by`, and passes any other request on. */
export function queueHandler(queue: ApprovalQueue, by: string, otherwise?: LocalHandler): LocalHandler {
  return async (json, reply, signal) => {
    const { data: request } = QueueRequest.safeParse(json);
    if (!request) return otherwise?.(json, reply, signal);
    if (request.type === "answer") {
      const { id, approved, choice } = request;
      if (approved && choice !== undefined) return reply(await queue.choose(id, choice, by));
      return reply(queue.answer(id, { approved, by }));
    }
    const list = () => queue.list().filter(({ isStanding }) => !isStanding === !request.standing);
    if (!request.watch) return reply(list());
    const tell = latestOnly((sent) => reply(list(), sent));
    const stop = queue.watch(tell);
    tell();
    await once(signal, "abort").finally(stop);
  };
}

/** Has one `send` on its way at a time, so that lists do not pile up for a watcher that is slow or suspended. */
function latestOnly(send: (sent: () => void) => void): () => void {
  let [isSending, isStale] = [false, false];
  const tell = () => {
    isStale = isSending;
    if (isSending) return;
    isSending = true;
    send(() => {
      isSending = false;
      if (isStale) tell();
    });
  };
  return tell;
}

/** With `standing`, those for which no call waits. */
export async function listApprovals(
  socketPath: string,
  timeoutMs?: number,
  standing?: boolean,
): Promise<Waiting[]> {
  return (
    (await askLocal(socketPath, { type: "approvals", watch: false, standing }, WaitingList, timeoutMs)) ?? []
  );
}

/** Passes on the whole list, now and after each change, until `signal` aborts or the queue closes. False if there is none. */
export function watchApprovals(
  socketPath: string,
  onList: (waiting: Waiting[]) => void,
  signal: AbortSignal,
  standing?: boolean,
): Promise<boolean> {
  return followLocal(socketPath, { type: "approvals", watch: true, standing }, WaitingList, onList, signal);
}

/** False if no such question waits at this queue. */
export async function answerApproval(socketPath: string, id: string, answer: TypedAnswer) {
  return (await askLocal(socketPath, { type: "answer", id, ...answer }, z.boolean())) ?? false;
}
