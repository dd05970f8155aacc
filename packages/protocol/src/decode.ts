import * as z from "zod";
import { ERROR_CODES, type Failure, ToolHostError } from "./errors.ts";
import { JSON_LIMITS, weighJson } from "./json-weight.ts";

/** A code that only a newer peer knows becomes `Internal`, and keeps its message. */
export const WireFailure: z.ZodType<Failure> = z.object({
  code: z.enum(ERROR_CODES).catch("Internal"),
  message: z.string(),
  retryable: z.boolean(),
  detail: z.record(z.string(), z.unknown()).optional(),
});

const unreadable = () =>
  new ToolHostError(
    "ProtocolMismatch",
    "The other side sent a message that this version cannot read. Upgrade tool-host on both sides.",
  );

/** Parses what a peer sent, unless it is past `limits`, or `admit` throws when it is told the weight. */
export function parseJson(text: string, limits = JSON_LIMITS, admit?: (weight: number) => void): unknown {
  const weight = weighJson(text, limits);
  admit?.(weight);
  try {
    return JSON.parse(text);
  } catch {
    throw unreadable();
  }
}

/** Checks what a peer sent. Fields that this version does not know are dropped. */
export function decode<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (issue?.code !== "too_big" || issue.origin !== "array" || issue.path.length !== 1) throw unreadable();
  const [name] = issue.path;
  // A list that is a message's own field, and not one that is found in a listing.
  if (typeof name !== "string") throw unreadable();
  throw new ToolHostError(
    "LimitExceeded",
    `A message's list of ${name} may have ${issue.maximum} items at most.`,
  );
}

/** As `decode`, for a family of messages: undefined when the `type` is one that this version does not know. */
export function decodeKnown<T extends { type: string }>(
  family: z.ZodType<T> & { options: readonly { shape: { type: { value: string } } }[] },
  value: unknown,
): T | undefined {
  const type = typeof value === "object" && value !== null && "type" in value ? value.type : undefined;
  if (typeof type === "string" && !family.options.some((option) => option.shape.type.value === type))
    return undefined;
  return decode(family, value);
}
