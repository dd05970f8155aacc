import type * as z from "zod";
import type { Account } from "./accounts.ts";
import type { ApiConversation } from "./conversations.ts";
import { HttpError } from "./requests.ts";
import { Answer, CallBody, CallHeaders, NewConversation, type REPLIES, TaskQuery } from "./schemas.ts";
import type { Task } from "./task.ts";

interface HttpReply {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

export interface ApiRoute<Body = unknown, Query = unknown, Headers = unknown> {
  name: string;
  method: "GET" | "POST" | "DELETE";
  /** It may hold `:id`. */
  path: string;
  summary: string;
  body?: z.ZodType<Body>;
  query?: z.ZodType<Query>;
  headers?: z.ZodType<Headers>;
  /** By status. Any other status is a refusal. */
  replies: Record<number, keyof typeof REPLIES>;
  /** `gone` aborts when the caller hangs up. */
  answer(
    account: Account,
    request: { id: string; body: Body; query: Query; headers: Headers; gone: AbortSignal },
  ): HttpReply | Promise<HttpReply>;
}

const route = <Body, Query, Headers>(declared: ApiRoute<Body, Query, Headers>): ApiRoute => declared;

/** A cancelled call ends at once, unless the link to its machine is down. */
const CANCEL_WAIT_SECONDS = 10;
const OF_A_CALL = { 200: "Result", 202: "Pending" } as const;

const shown = ({ id, router }: ApiConversation) => ({ id, route: router.route, plan: router.plan });
const ok = (body: object = { ok: true }) => ({ status: 200, body });

async function outcomeOf(account: Account, task: Task, seconds: number, gone: AbortSignal) {
  const body = await task.outcome(seconds * 1000, gone);
  if (body !== task.result) return { status: 202, body, headers: { location: `/v1/tasks/${task.id}` } };
  account.tasks.markDelivered(task);
  return ok(body);
}

/** Every route that needs a key, apart from MCP's. */
export const ROUTES: ApiRoute[] = [
  route({
    name: "listTools",
    method: "GET",
    path: "/v1/tools",
    summary: "The tools that this key may call",
    replies: { 200: "Tools" },
    answer: ({ agent, key }) => ok({ tools: agent.conversation({ groups: key.groups }).tools() }),
  }),
  route({
    name: "call",
    method: "POST",
    path: "/v1/calls",
    summary: "Call a tool. A tool that fails also gives 200",
    body: CallBody,
    headers: CallHeaders,
    replies: OF_A_CALL,
    answer: (account, { body, headers, gone }) =>
      outcomeOf(account, account.call(body, headers["idempotency-key"]), body.waitSeconds, gone),
  }),
  route({
    name: "beginConversation",
    method: "POST",
    path: "/v1/conversations",
    summary: "Begin a conversation, which has a route of its own",
    body: NewConversation,
    replies: { 201: "Conversation" },
    answer: ({ conversations }, { body }) => ({ status: 201, body: shown(conversations.begin(body)) }),
  }),
  route({
    name: "listConversations",
    method: "GET",
    path: "/v1/conversations",
    summary: "This key's conversations, and where each leads",
    replies: { 200: "Conversations" },
    answer: ({ conversations }) => ok({ conversations: conversations.all().map(shown) }),
  }),
  route({
    name: "endConversation",
    method: "DELETE",
    path: "/v1/conversations/:id",
    summary: "Cancel a conversation's calls, and let go of its leases",
    replies: { 200: "Ok" },
    answer: ({ conversations }, { id }) => conversations.end(conversations.get(id)).then(() => ok()),
  }),
  route({
    name: "listTasks",
    method: "GET",
    path: "/v1/tasks",
    summary: "This key's open calls, and those whose results are kept",
    replies: { 200: "Tasks" },
    answer: ({ tasks }) => ok({ tasks: tasks.all().map((task) => task.summary) }),
  }),
  route({
    name: "getTask",
    method: "GET",
    path: "/v1/tasks/:id",
    summary: "A call's result, or its progress",
    query: TaskQuery,
    replies: OF_A_CALL,
    answer: (account, { id, query, gone }) => outcomeOf(account, account.task(id), query.waitSeconds, gone),
  }),
  route({
    name: "cancelTask",
    method: "DELETE",
    path: "/v1/tasks/:id",
    summary: "Cancel a call, and give what became of it",
    replies: OF_A_CALL,
    answer(account, { id, gone }) {
      const task = account.task(id);
      task.cancel();
      return outcomeOf(account, task, CANCEL_WAIT_SECONDS, gone);
    },
  }),
  route({
    name: "answer",
    method: "POST",
    path: "/v1/tasks/:id/answer",
    summary: "Answer a question for the agent's person. Only for a key that was made with --approver",
    body: Answer,
    replies: { 200: "Ok" },
    answer(account, { id, body }) {
      if (!account.key.approver) {
        const problem = "This key cannot approve. The agent's person answers with tool-host approvals.";
        throw new HttpError(403, "PolicyDenied", problem);
      }
      if (account.task(id).answer(body.approvalId, body.approved)) return ok();
      throw new HttpError(
        409,
        "ApprovalExpired",
        "No such question waits for this task, so nothing was allowed.",
      );
    },
  }),
];
