import { breakOf } from "@tool-host/system";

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

export interface MatchOptions {
  /** Line endings must agree too. */
  literal: boolean;
  /** Also find matches that overlap, as a test of uniqueness must. */
  overlapping: boolean;
  most: number;
}

/** Where `wanted` stands in `text`, with CRLF and LF taken as the same. */
export function findExactly(text: string, wanted: string, options: MatchOptions): Span[] {
  const dropped = options.literal ? /(?!)/g : CARRIAGE_RETURNS;
  const part = wanted.replace(dropped, "");
  const starts = startsOf(
    text.replace(dropped, ""),
    part,
    options.overlapping ? 1 : part.length,
    options.most,
  );
  const [startAt, endAt] = [restorer(text, dropped), restorer(text, dropped)];
  return starts.map((start) => ({ start: startAt(start), end: endAt(start + part.length) }));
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
