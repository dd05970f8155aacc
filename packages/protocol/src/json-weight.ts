import { ToolHostError } from "./errors.ts";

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
