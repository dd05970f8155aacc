import { distance as editDistance } from "fastest-levenshtein";
import { ToolHostError } from "./errors.ts";

/** The candidate that `typed` is most likely a typo for, if any is close. */
export function closest(typed: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 4)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) >= bestDistance) continue;
    const distance = editDistance(typed.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** A sentence that points from a mistyped name to the right one, or lists them all. */
export function suggest(typed: string, candidates: readonly string[]): string {
  const match = closest(typed, candidates);
  if (match !== undefined) return `Did you mean ${match}?`;
  return candidates.length > 0 ? `Choose from: ${candidates.join(", ")}.` : "There are none.";
}

const MAX_NAME_LENGTH = 64;
/** These separate the parts of a place or a list of them, or steer a terminal. */
const FORBIDDEN = /[/\\:,@\p{C}\p{Zl}\p{Zp}]+/gu;

/** The nearest name to `text` that a machine or a workspace may have. */
export function toName(text: string, fallback: string): string {
  const name = text
    .replace(FORBIDDEN, "-")
    .slice(0, MAX_NAME_LENGTH)
    .replace(/\p{Cs}$/u, "");
  return name.replace(/^[\s-]+|\s+$/g, "") || fallback;
}

/** Returns `name` if it may stand as it is. `what` starts the error's sentence. */
export function checkName(name: string, what: string): string {
  if (name !== "" && toName(name, "") === name) return name;
  throw new ToolHostError(
    "InvalidInput",
    `${what} needs 1 to ${MAX_NAME_LENGTH} characters, none of / \\ : , @ and no dash or space in front.`,
  );
}

/** Whether `place` is a list or a tag. What these give has the same form however many machines they hold. */
export const isList = (place: string) => place.startsWith("@") || place.includes(",");

/** `name`, or `name-2` and so on, whichever is the first that is not taken in any case. */
export function uniqueName(name: string, taken: readonly string[]): string {
  const used = new Set(taken.map((each) => each.toLowerCase()));
  let unique = name;
  for (let count = 2; used.has(unique.toLowerCase()); count++)
    unique = `${name.slice(0, MAX_NAME_LENGTH - 6)}-${count}`;
  return unique;
}

interface Tagged {
  tags?: readonly string[];
}

/** What to say to someone who has typed a tag without its `@`. */
function tagHint(typed: string, machines: readonly Tagged[]): string | undefined {
  const tag = typed.toLowerCase();
  return machines.some(({ tags }) => tags?.includes(tag))
    ? `For the machines with that tag, write @${tag}.`
    : undefined;
}

/** The one item whose id or name is `typed`, or starts with it. Undefined if none does; an error if several do. */
export function pickByName<T extends { id: string; name: string } & Tagged>(
  items: readonly T[],
  typed: string,
): T | undefined {
  const lower = typed.toLowerCase();
  const tests = [
    (item: T) => item.id === lower,
    (item: T) => item.name.toLowerCase() === lower,
    (item: T) => lower !== "" && (item.name.toLowerCase().startsWith(lower) || item.id.startsWith(lower)),
  ];
  const [match, ...others] = tests.map((test) => items.filter(test)).find((found) => found.length > 0) ?? [];
  if (!match || others.length === 0) return match;
  const choices = [match, ...others].slice(0, 10).map((item) => `${item.name} (${item.id})`);
  const next = tagHint(typed, items) ?? "Give the whole name or the id.";
  throw new ToolHostError("InvalidInput", `${typed} could mean ${choices.join(" or ")}. ${next}`);
}

export function notPairedWith(
  typed: string,
  names: readonly string[],
  machines: readonly Tagged[] = [],
): ToolHostError {
  const next =
    names.length > 0
      ? (tagHint(typed, machines) ?? suggest(typed, names.slice(0, 20)))
      : "Pair one with tool-host invite and tool-host join.";
  const problem = /^@|,/.test(typed)
    ? `This takes one machine, and ${typed} is a tag or a list.`
    : `No paired machine is called ${typed}.`;
  return new ToolHostError("HostNotRegistered", `${problem} ${next}`);
}
