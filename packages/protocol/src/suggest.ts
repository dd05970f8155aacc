import { distance as editDistance } from "fastest-levenshtein";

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
