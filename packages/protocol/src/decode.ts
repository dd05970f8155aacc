import * as z from "zod";
import { ERROR_CODES, type Failure, ToolHostError } from "./errors.ts";
import { OTHER_VERSION } from "./hub-words.ts";

export interface JsonLimits {
  /** How many lists and objects may lie within each other. */
  depth: number;
  /** How many values there may be in all. A key counts as one. */
  values: number;
}

export const JSON_LIMITS: JsonLimits = { depth: 128, values: 1_000_000 };

/** What V8 needs for an empty object in a list, or for a key that it has not met before. */
const VALUE_BYTES = 96;

const [QUOTE, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [
  34, 44, 58, 91, 93, 123, 125,
];
const [BACKSLASH, LETTER_U] = [92, 117];

/**
 * About how many bytes of heap `text` takes once it is parsed, and at least its length. Throws if it is past `limits`.
 * It builds nothing, and leaves syntax to the parser.
 */
export function weighJson(text: string, limits: JsonLimits): number {
  let [depth, values, saved] = [0, 1, 0];
  // One such character makes V8 store a whole string with two bytes for each.
  let isWide = /[\u0100-\uffff]/.test(text);
  const find = (character: string, from: number) => {
    const found = text.indexOf(character, from);
    return found < 0 ? text.length : found;
  };
  let escape = -1;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      // Searching leaps over plain text. Only a string with escapes is walked.
      const end = find('"', at + 1);
      if (escape < at) escape = find("\\", at);
      for (at = Math.min(end, escape); at < text.length && text.charCodeAt(at) !== QUOTE; at++) {
        if (text.charCodeAt(at) !== BACKSLASH) continue;
        const isCoded = text.charCodeAt(++at) === LETTER_U;
        isWide ||= isCoded && !text.startsWith("00", at + 1);
        saved += isCoded ? 5 : 1;
      }
    } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) {
      depth--;
    } else if (code === OPEN_LIST || code === OPEN_OBJECT || code === COMMA || code === COLON) {
      if ((code === OPEN_LIST || code === OPEN_OBJECT) && ++depth > limits.depth)
        throw tooMuch(`be nested ${limits.depth} deep`);
      if (++values > limits.values) throw tooMuch(`hold ${limits.values.toLocaleString("en")} values`);
    }
  }
  return Math.max(text.length, isWide ? 2 * (text.length - saved) : 0) + values * VALUE_BYTES;
}

const tooMuch = (what: string) =>
  new ToolHostError("LimitExceeded", `The JSON of a message may ${what} at most. Work in smaller parts.`);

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
  ).explained(OTHER_VERSION);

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
  throw faultOf(parsed.error);
}

function faultOf({ issues: [issue] }: z.ZodError): ToolHostError {
  if (issue?.code !== "too_big" || issue.origin !== "array" || issue.path.length !== 1) return unreadable();
  const [name] = issue.path;
  // A list that is a message's own field, and not one that is found in a listing.
  if (typeof name !== "string") return unreadable();
  return new ToolHostError(
    "LimitExceeded",
    `A message's list of ${name} may have ${issue.maximum} items at most.`,
  );
}

/** As `decode`, for a family of messages: undefined when the `type` is one that this version does not know. */
export function decodeKnown<T extends { type: string }>(
  family: z.ZodType<T> & { options: readonly { shape: { type: { value: string } } }[] },
  value: unknown,
): T | undefined {
  const parsed = family.safeParse(value);
  if (parsed.success) return parsed.data;
  const type = typeof value === "object" && value !== null && "type" in value ? value.type : undefined;
  if (typeof type === "string" && !family.options.some((option) => option.shape.type.value === type))
    return undefined;
  throw faultOf(parsed.error);
}

/** The same text for equal values, in whatever order their fields come. */
export const canonicalJson = (value: unknown) =>
  JSON.stringify(value, (_, inner: unknown) =>
    typeof inner === "object" && inner !== null && !Array.isArray(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
