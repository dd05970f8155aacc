import { numbered } from "@tool-host/core";
import { linesOf } from "@tool-host/system";

const MAX_SHOWN = 20;
/** How much of a file, and of each line, is compared for likeness. */
const MAX_LINES = 50_000;
const MAX_CHARS = 200;

function pairsOf(line: string): Set<number> {
  const pairs = new Set<number>();
  for (let at = 1; at < Math.min(line.length, MAX_CHARS); at++)
    pairs.add(line.charCodeAt(at - 1) * 0x4000 + line.charCodeAt(at));
  return pairs;
}

/** For each line where `wanted` might start, how much of it is there apart from indentation. */
function sameLines(lines: string[], wanted: string[]): Map<number, number> {
  const places = new Map(wanted.map((line, index) => [line, index]));
  const scores = new Map<number, number>();
  lines.forEach((line, index) => {
    const place = line.length > 3 ? places.get(line) : undefined;
    if (place !== undefined) scores.set(index - place, (scores.get(index - place) ?? 0) + line.length);
  });
  return scores;
}

/** The same, by the pairs of letters that each line shares with the longest wanted one. */
function similarLines(lines: string[], wanted: string[]): Map<number, number> {
  const longest = wanted.reduce((best, line) => (line.length > best.length ? line : best), "");
  const [place, pairs] = [wanted.indexOf(longest), pairsOf(longest)];
  const scores = new Map<number, number>();
  lines.slice(0, MAX_LINES).forEach((line, index) => {
    const own = pairsOf(line);
    const shared = [...own].filter((pair) => pairs.has(pair)).length;
    if (shared > pairs.size / 4) scores.set(index - place, shared / (own.size + pairs.size));
  });
  return scores;
}

/** The numbered lines of `text` that are most like `missed`, if any are. */
export function nearestLines(text: string, missed: string): string | undefined {
  const lines = linesOf(text);
  const trimmed = lines.map((line) => line.trim());
  const wanted = linesOf(missed).map((line) => line.trim());
  const same = sameLines(trimmed, wanted);
  const scores = [...(same.size > 0 ? same : similarLines(trimmed, wanted))];
  if (scores.length === 0) return undefined;
  const [start] = scores.reduce((best, score) => (score[1] > best[1] ? score : best));
  // Of a long passage, the part to show is where it first differs.
  const differs = wanted.findIndex((line, index) => line !== trimmed[start + index]);
  const first = Math.max(0, start - 1, Math.min(start + differs, lines.length) - MAX_SHOWN / 2);
  return numbered(lines.slice(first, Math.min(first + MAX_SHOWN, start + wanted.length + 1)), first + 1);
}
