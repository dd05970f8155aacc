import { numbered } from "@tool-host/core";
import { breakOf, linesOf } from "@tool-host/system";

export interface Span {
  start: number;
  end: number;
}

/** What a comparison leaves out. Each stands just before a line's end. */
const CARRIAGE_RETURNS = /\r(?=\n)/g;
const TRAILING_SPACE = /(?<![ \t])[ \t]+(?:\r(?=\n)|(?=[\r\n]|$))|\r(?=\n)/g;

/** Maps rising offsets in `text` without `dropped` to offsets in `text`, before anything dropped at that point. */
function restorer(text: string, dropped: RegExp): (offset: number) => number {
  const runs = text.matchAll(dropped);
  let run = runs.next();
  let shift = 0;
  return (offset) => {
    for (; !run.done && run.value.index < offset + shift; run = runs.next()) shift += run.value[0].length;
    return offset + shift;
  };
}

/** Where `part` starts in `text`, `most` times at most. With a step of 1, matches may overlap. */
function startsOf(text: string, part: string, step: number, most: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at >= 0 && starts.length < most; at = text.indexOf(part, at + step))
    starts.push(at);
  return starts;
}

interface MatchOptions {
  /** Line endings must agree too. */
  literal: boolean;
  /** Also find matches that overlap, as a test of uniqueness must. */
  overlapping: boolean;
  most: number;
}

/** Where `wanted` stands in `text`, with CRLF and LF taken as the same. */
export function findExactly(text: string, wanted: string, { literal, overlapping, most }: MatchOptions) {
  const part = literal ? wanted : wanted.replace(CARRIAGE_RETURNS, "");
  const step = overlapping ? 1 : part.length;
  if (literal || !text.includes("\r"))
    return startsOf(text, part, step, most).map((start): Span => ({ start, end: start + part.length }));
  const starts = startsOf(text.replace(CARRIAGE_RETURNS, ""), part, step, most);
  const [startAt, endAt] = [restorer(text, CARRIAGE_RETURNS), restorer(text, CARRIAGE_RETURNS)];
  return starts.map((start): Span => ({ start: startAt(start), end: endAt(start + part.length) }));
}

/** The one place where `wanted` stands if spaces and tabs at the ends of lines are ignored. */
export function findLoosely(text: string, wanted: string): Span | undefined {
  const part = wanted.replace(TRAILING_SPACE, "");
  if (part.trim() === "") return undefined;
  // Spaces at its very end were trailing only if a line ends there: "let " must not match in "letter".
  const endsLine = /[ \t]$/.test(wanted);
  const lineBreak = endsLine ? breakOf(text) : "";
  const [start, another] = startsOf(text.replace(TRAILING_SPACE, "") + lineBreak, part + lineBreak, 1, 2);
  if (start === undefined || another !== undefined) return undefined;
  const restore = restorer(text, TRAILING_SPACE);
  const span = { start: restore(start), end: restore(start + part.length) };
  while (endsLine && /[ \t]/.test(text.charAt(span.end))) span.end++;
  return span;
}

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
  return numbered(lines.slice(first, Math.min(first + MAX_SHOWN, start + wanted.length + 1)), first + 1).join(
    "\n",
  );
}
