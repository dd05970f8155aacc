import { closest, suggest } from "@tool-host/protocol";
import * as z from "zod";
import type { SettingsText } from "./settings-text.ts";

/** A file that is wrong throughout is told so in a few lines. */
const MAX_FAULTS = 10;

const KINDS: Record<string, string> = {
  array: "a list in [ ]",
  object: "an object in { }",
  record: "an object in { }",
  string: "text in quotes",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

const MISSING = "is missing";

/** One character more, less or other, or two the wrong way round. */
function isOneEdit(a: string, b: string): boolean {
  let [start, end] = [0, 0];
  const shorter = Math.min(a.length, b.length);
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [x, y] = [a.slice(start, a.length - end), b.slice(start, b.length - end)];
  return (x.length <= 1 && y.length <= 1) || (x.length === 2 && y === x.charAt(1) + x.charAt(0));
}

/**
 * The word of `ours` that `typed` is a typo for. It is for formats that other programs add their own words to, so it
 * is stricter than `closest`: `tags` is no typo for `args`.
 */
export function typoFor(typed: string, ours: readonly string[]): string | undefined {
  if (ours.includes(typed)) return undefined;
  const bare = (word: string) => word.toLowerCase().replace(/[-_ ]/g, "");
  const isTypo = (word: string) =>
    isOneEdit(bare(typed), bare(word)) ||
    (word.length >= 9 && !typed.includes(word) && closest(typed, [word]) !== undefined);
  return ours.find(isTypo);
}

/** The first of `keys` that is a typo for one of `ours` that is not there. */
export function misspeltKey(keys: readonly string[], ours: readonly string[]) {
  const absent = ours.filter((key) => !keys.includes(key));
  for (const key of keys) {
    const meant = ours.includes(key) ? undefined : typoFor(key, absent);
    if (meant !== undefined) return { key, problem: `there is no key ${key}. Did you mean ${meant}?` };
  }
  return undefined;
}

function oneOf(values: readonly unknown[], given: unknown): string {
  const meant = typeof given === "string" ? closest(given, values.map(String)) : undefined;
  const listed = values.map((value) => JSON.stringify(value)).join(", ");
  return `must be one of ${listed}${meant === undefined ? "" : `. Did you mean ${meant}?`}`;
}

/** A fault in words for someone who edits the file. A schema's own message goes before these. */
function plainly(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return MISSING;
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KINDS[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return oneOf(issue.values, issue.input);
    case "invalid_union": {
      if (!Array.isArray(issue.options) || issue.discriminator === undefined) return "is of no known kind";
      const [given, key] = [issue.input as Record<string, unknown>, issue.discriminator];
      const typo = misspeltKey(Object.keys(given), [key]);
      return typo ? `${MISSING}: ${typo.problem}` : oneOf(issue.options, given[key]);
    }
    case "unrecognized_keys": {
      const [key = ""] = issue.keys;
      const known = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
      return `has no place for ${JSON.stringify(key)}. ${suggest(key, known)}`;
    }
    case "too_small":
      return issue.input === "" ? "must not be empty" : "is too small";
    case "invalid_format":
      return issue.format === "datetime"
        ? "must be a time such as 2031-05-04T15:30:00Z"
        : "has the wrong form";
    default:
      return "has a value that is not allowed";
  }
}

function describe(issue: z.core.$ZodIssue, text: SettingsText): string {
  const { code, path, message } = issue;
  const where = z.core.toDotPath(path);
  const line = `line ${text.lineOf(code === "unrecognized_keys" ? [...path, ...issue.keys.slice(0, 1)] : path)}`;
  if (code !== "custom") return `${line}: ${where || "it"} ${message}`;
  return where === "" || issue.params?.namesItself ? `${line}: ${message}` : `${line}: ${where}: ${message}`;
}

/** Checks `content`, which was read from `text`. The error gives each fault's line and cause. */
export function checkSettings<T>(text: SettingsText, schema: z.ZodType<T>, content = text.value): T {
  const parsed = schema.safeParse(content, { error: plainly });
  if (parsed.success) return parsed.data;
  // A misspelt key is also a missing or wrong one, and the typo is the cause.
  const { issues } = parsed.error;
  const typos = issues.filter(({ code }) => code === "unrecognized_keys");
  const faults = [...typos, ...issues.filter(({ code }) => code !== "unrecognized_keys")];
  const more = faults.length > MAX_FAULTS ? [`and ${faults.length - MAX_FAULTS} more`] : [];
  throw new Error([...faults.slice(0, MAX_FAULTS).map((issue) => describe(issue, text)), ...more].join("; "));
}
