import { ERROR_CODES } from "@tool-host/protocol";
import * as z from "zod";

// What crosses the HTTP API. Requests are checked against these, and the OpenAPI document is made from them.

const Fields = z.record(z.string(), z.unknown());

const WAIT = "How long to wait for the result before answering 202";
const Seconds = z.number().min(0).max(120);

export const CallBody = z.strictObject({
  tool: z.string().min(1).max(128),
  input: Fields.default({}).describe("The tool's arguments: see GET /v1/tools"),
  conversationId: z.string().max(64).default("default"),
  waitSeconds: Seconds.default(30).describe(WAIT),
});
export type CallBody = z.infer<typeof CallBody>;

export const CallHeaders = z.object({
  "idempotency-key": z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe("A repeat with the same value gives the first call's result, and runs nothing"),
});

export const TaskQuery = z.strictObject({
  waitSeconds: z.coerce.number().pipe(Seconds).default(0).describe(WAIT),
});

export const NewConversation = z.strictObject({
  plan: z.boolean().optional().describe("Refuse every tool that changes anything"),
  route: z
    .string()
    .min(1)
    .max(256)
    .optional()
    .describe('Where calls go at first: "local" or MACHINE[/WORKSPACE]'),
});

export const Answer = z.strictObject({ approvalId: z.string(), approved: z.boolean() });

const Failure = z.object({
  code: z.enum(ERROR_CODES),
  message: z.string(),
  retryable: z.boolean(),
  detail: Fields.optional(),
});

const Refused = z.object({ ok: z.literal(false), error: Failure });

const Conversation = z.object({ id: z.string(), route: z.string().nullable(), plan: z.boolean() });

const Tool = z.looseObject({
  name: z.string(),
  description: z.string(),
  group: z.string(),
  inputSchema: Fields,
  readOnly: z.boolean(),
  remote: z.boolean(),
});

const Approval = z.looseObject({
  id: z.string(),
  tool: z.string(),
  summary: z.string(),
  reasons: z.array(z.string()),
  arguments: Fields,
  target: z.string(),
  expiresAt: z.string(),
});

/** By the names that they have in the OpenAPI document. */
export const REPLIES = {
  Ok: z.object({ ok: z.literal(true) }),
  Refused,
  Result: z.union([
    z.object({
      ok: z.literal(true),
      target: z.string(),
      text: z.string(),
      data: Fields,
      images: z.array(z.object({ mimeType: z.string(), data: z.string() })).optional(),
    }),
    Refused.extend({ target: z.string() }),
  ]),
  Pending: Refused.extend({
    target: z.string(),
    error: Failure.extend({
      code: z.literal("Pending"),
      detail: z.object({
        taskId: z.string(),
        progress: z.looseObject({ kind: z.string(), message: z.string() }).optional(),
        approvals: z.array(Approval).optional(),
      }),
    }),
  }),
  Conversation,
  Conversations: z.object({ conversations: z.array(Conversation) }),
  Tools: z.object({ tools: z.array(Tool) }),
  Tasks: z.object({
    tasks: z.array(
      z.object({ id: z.string(), tool: z.string(), conversationId: z.string(), done: z.boolean() }),
    ),
  }),
};
