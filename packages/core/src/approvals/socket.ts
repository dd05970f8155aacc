import { once } from "node:events";
import { askLocal, followLocal, type LocalHandler } from "@tool-host/platform";
import { WireApprovalRequest } from "@tool-host/protocol";
import * as z from "zod";
import type { Language } from "../fact.ts";
import type { ApprovalQueue, Waiting } from "./queue.ts";
import { questionText } from "./text.ts";

// How `tool-host approvals` reaches a queue in another process of the same user.

const WireLanguage = z.enum(["en", "zh"]);

const QueueRequest = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("approvals"),
    watch: z.boolean(),
    standing: z.boolean().optional(),
    language: WireLanguage.optional(),
  }),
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
    text: z
      .object({
        language: WireLanguage,
        grounds: z.array(z.string()),
        headline: z.string(),
        lines: z.array(z.string()),
      })
      .optional(),
  }),
);

interface ListOptions {
  /** Those for which no call waits. */
  standing?: boolean;
  /** Gives each question its `text`, which is for the owner alone. */
  language?: Language;
}

async function listOf(queue: ApprovalQueue, { standing, language }: ListOptions): Promise<Waiting[]> {
  const listed = queue.list().filter(({ isStanding }) => !isStanding === !standing);
  if (!language) return listed;
  const cards = await Promise.all(listed.map(({ id }) => queue.cardOf(id)));
  return listed.map((waiting, index) => {
    const card = cards[index];
    return { ...waiting, text: card && questionText(waiting, card, language) };
  });
}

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
    if (!request.watch) return reply(await listOf(queue, request));
    const tell = latestOnly((sent) => void listOf(queue, request).then((list) => reply(list, sent)));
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

export async function listApprovals(
  socketPath: string,
  timeoutMs?: number,
  options?: ListOptions,
): Promise<Waiting[]> {
  return (
    (await askLocal(socketPath, { type: "approvals", watch: false, ...options }, WaitingList, timeoutMs)) ??
    []
  );
}

/** Passes on the whole list, now and after each change, until `signal` aborts or the queue closes. False if there is none. */
export function watchApprovals(
  socketPath: string,
  onList: (waiting: Waiting[]) => void,
  signal: AbortSignal,
  options?: ListOptions,
): Promise<boolean> {
  return followLocal(socketPath, { type: "approvals", watch: true, ...options }, WaitingList, onList, signal);
}

/** False if no such question waits at this queue. */
export async function answerApproval(socketPath: string, id: string, answer: TypedAnswer) {
  return (await askLocal(socketPath, { type: "answer", id, ...answer }, z.boolean())) ?? false;
}
