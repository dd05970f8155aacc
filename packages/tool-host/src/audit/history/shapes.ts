// Parsing and wording a million lines takes ten seconds, and even making strings of them is too slow. But lines come in
// few shapes. So one line of each shape is worded, and the others are only compared, as bytes, with its template.
import type { AuditEntry } from "../entry.ts";
import { parseLine } from "../reading.ts";
import type { Term } from "./search.ts";
import { Gap, Templates } from "./template.ts";

/** With more than this, the shapes are learnt afresh. */
const MAX_STEPS = 16_384;
const NEWLINE = 10;
const SPACE = 32;
const QUOTE = 34;
const COMMA = 44;
const DOT = 46;
const ONE = 49;
const NINE = 57;
const BACKSLASH = 92;
const AFTER_TEXT = (QUOTE << 8) | COMMA;
const AFTER_NUMBER = (COMMA << 8) | QUOTE;
/** Less than a line's hash takes, so that a guess stays within its line. */
const MAX_GUESS = 48;

export const lineEnd = (bytes: Buffer, start: number) =>
  (bytes.indexOf(NEWLINE, start) + 1 || bytes.length + 1) - 1;

/** A part of a template, in the tree of all of them. */
class Step<Traits> {
  /** `literal` in eights, of which the last may overlap. UTF-8 with no DEL makes no NaN. */
  readonly eights: number[] = [];
  readonly length: number;
  next: Step<Traits> | undefined = undefined;
  /** What is tried in its place. */
  other: Step<Traits> | undefined = undefined;
  traits: Traits | undefined = undefined;
  /** How long its gap was last time. */
  usualSize = 0;
  /** The eight that last told a line from it, which is compared first. */
  private telling = 0;

  constructor(
    readonly literal: Buffer,
    readonly gap: Gap,
    readonly size: number,
  ) {
    const length = (this.length = literal.length);
    for (let at = 0; length >= 8 && at < length; at += 8)
      this.eights.push(literal.readDoubleLE(Math.min(at, length - 8)));
  }

  isAt(view: DataView, at: number): boolean {
    const { eights, length, literal, telling } = this;
    if (length < 8) {
      for (let each = 0; each < length; each++) if (view.getUint8(at + each) !== literal[each]) return false;
      return true;
    }
    const last = eights.length - 1;
    if (view.getFloat64(at + (telling < last ? 8 * telling : length - 8), true) !== eights[telling])
      return false;
    let each = 0;
    while (each < last && view.getFloat64(at + 8 * each, true) === eights[each]) each++;
    if (each === last && view.getFloat64(at + length - 8, true) === eights[last]) return true;
    this.telling = each;
    return false;
  }
}

/** Where the JSON string that goes on at `at` has its closing quote, or else `end`. */
function textEnd(view: DataView, at: number, end: number): number {
  while (at + 4 <= end) {
    // Four bytes at a time: the lowest bit that is left belongs to the first quote.
    const four = view.getInt32(at, true) ^ 0x22222222;
    const quotes = (four - 0x01010101) & ~four & 0x80808080;
    if (quotes === 0) {
      at += 4;
      continue;
    }
    at += (31 - Math.clz32(quotes & -quotes)) >> 3;
    let before = at - 1;
    while (view.getUint8(before) === BACKSLASH) before--;
    if ((at - before) & 1) return at;
    at++;
  }
  return end;
}

function numberEnd(view: DataView, at: number, end: number): number {
  for (let byte; at < end && (byte = view.getUint8(at)) > COMMA && byte <= NINE;) at++;
  return at;
}

/** What a query makes of all the lines of one shape. */
export interface Wants {
  isWanted: boolean;
  /** The terms that only a line's data could supply. */
  missing: Term[];
}

/** Picks lines by their shape. `describe` is called once for each, with an entry whose data is blanked out. */
export class Shapes<Traits extends Wants> {
  /** Of each line that was last picked. */
  readonly starts: number[] = [];
  /** Undefined if the line is damaged, or not as we write it. */
  readonly traits: (Traits | undefined)[] = [];
  private picked = 0;

  private readonly templates = new Templates();
  private readonly root = new Step<Traits>(Buffer.alloc(0), Gap.none, 0);
  private steps = 0;
  /** Of the line in hand, each gap that a row may show: where it begins and ends, and what it is. */
  private readonly data: number[] = [];

  constructor(private readonly describe: (entry: AuditEntry) => Traits) {}

  /** Picks the lines of `bytes` that may be wanted, and gives their number. */
  pick(bytes: Buffer): number {
    const { length } = bytes;
    const view = new DataView(bytes.buffer, bytes.byteOffset, length);
    this.picked = 0;
    for (let start = 0; start < length;)
      start = this.match(view, start, length) || this.meet(bytes, view, start);
    return this.picked;
  }

  private add(start: number, traits: Traits | undefined): void {
    this.starts[this.picked] = start;
    this.traits[this.picked++] = traits;
  }

  /** For a line that no template fits yet. Gives where the next begins. */
  private meet(bytes: Buffer, view: DataView, start: number): number {
    const end = lineEnd(bytes, start);
    const isKnown =
      this.learn(bytes.toString("utf8", start, end)) && this.match(view, start, bytes.length) > 0;
    if (!isKnown) this.add(start, undefined);
    return end + 1;
  }

  /** Where the next line begins, or 0 if no template fits. Every line of the log passes through here. */
  private match(view: DataView, start: number, end: number): number {
    const { data } = this;
    for (let step = this.root.next, at = start, used = 0; step;) {
      const from = at + step.length;
      const to = from <= end && step.isAt(view, at) ? gapEnd(step, view, from, end) : 0;
      if (to === 0) {
        step = step.other;
        continue;
      }
      const { traits, gap } = step;
      if (traits) {
        if (traits.isWanted && this.mayHoldAll(traits.missing, view, used)) this.add(start, traits);
        return to;
      }
      if (gap >= Gap.text) {
        data[used++] = from;
        data[used++] = to;
        data[used++] = gap;
      }
      at = to;
      step = step.next;
    }
    return 0;
  }

  private mayHoldAll(terms: Term[], view: DataView, used: number): boolean {
    const { data } = this;
    for (const term of terms) {
      let at = 0;
      while (at < used && !term.mayBeIn(view, data[at] ?? 0, data[at + 1] ?? 0, data[at + 2] === Gap.number))
        at += 3;
      if (at === used) return false;
    }
    return true;
  }

  private learn(line: string): boolean {
    const entry = parseLine(line, 0);
    if (entry.seq === 0) return false;
    if (this.steps > MAX_STEPS) [this.root.next, this.steps] = [undefined, 0];
    const stored = JSON.parse(line) as object;
    let step = this.root;
    for (const { literal, gap, size } of this.templates.of(stored))
      step = this.stepAfter(step, Buffer.from(literal), gap, size);
    step.traits ??= this.describe(this.templates.blanked(stored, entry));
    return true;
  }

  /** A new step is tried last, as the usual shapes are met first; but before any whose gap would take its literal. */
  private stepAfter(parent: Step<Traits>, literal: Buffer, gap: Gap, size: number): Step<Traits> {
    const steps: Step<Traits>[] = [];
    for (let step = parent.next; step; step = step.other) {
      if (step.gap === gap && step.size === size && step.literal.equals(literal)) return step;
      steps.push(step);
    }
    const wider = steps.findIndex((step) => step.literal.equals(literal.subarray(0, step.length)));
    const made = new Step<Traits>(literal, gap, size);
    const before = steps[(wider < 0 ? steps.length : wider) - 1];
    made.other = steps[wider];
    if (before) before.other = made;
    else parent.next = made;
    this.steps++;
    return made;
  }
}

/** 0 if what begins at `from` does not fit, as do the values that have a template of their own: ".", 0 and 1. */
function gapEnd(step: Step<unknown>, view: DataView, from: number, end: number): number {
  const { gap, size } = step;
  if (gap <= Gap.fixed) return from + size;
  if (gap <= Gap.counter) {
    // Most are as long as the last one. If this guess is wrong, the next step does not fit.
    const guess = from + step.usualSize;
    if (guess + 2 <= end && view.getUint16(guess) === (gap === Gap.id ? AFTER_TEXT : AFTER_NUMBER))
      return guess;
    const to = gap === Gap.id ? textEnd(view, from, end) : numberEnd(view, from, end);
    step.usualSize = Math.min(to - from, MAX_GUESS);
    return to;
  }
  if (gap === Gap.number) {
    const to = numberEnd(view, from, end);
    return to - from === size && (size > 1 || view.getUint8(from) > ONE) ? to : 0;
  }
  let to = textEnd(view, from, end);
  if (gap === Gap.texts)
    while (to + 3 < end && view.getUint8(to + 1) === COMMA && view.getUint8(to + 2) === QUOTE)
      to = textEnd(view, to + 3, end);
  else if (gap === Gap.word) {
    for (let at = from; at < to; at++) if (view.getUint8(at) === SPACE) return at;
  } else if (to === from + 1 && view.getUint8(from) === DOT) return 0;
  return to;
}
