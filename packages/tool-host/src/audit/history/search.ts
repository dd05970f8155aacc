// A search goes by the words of a row. A line is worded only if its shape has each term, or its data may.
import type { CardValue, Language } from "@tool-host/core";
import type { ActivityRow } from "./row.ts";
import { escaped } from "./template.ts";

const MAX_TERMS = 12;
/** A row rounds and groups a number with more digits, so its line cannot tell how it reads. */
const PLAIN_DIGITS = 3;
const MAX_NEEDLE_BYTES = 30;
const LIKE_NUMBER = /^\d[\d.,]*$/;

const folded = (text: string) => text.normalize().toLowerCase();

function textOf(row: ActivityRow, language: Language): string {
  const { title, subject, status, by, why, agent, command, facts = [], lists = [] } = row;
  const values: (CardValue | undefined)[] = [title, subject, status, by, why, agent, command];
  values.push(...facts.map(({ value }) => value), ...lists.flatMap(({ items }) => items));
  return folded(values.map((value) => (typeof value === "object" ? value[language] : value)).join("\n"));
}

/** A word as lines have it, in either case. It is looked for by the BNDM method, which skips most bytes. */
class Needle {
  /** By byte, the places that it may have in the word, with the lowest bit for the last. */
  private readonly places = new Int32Array(256);
  private readonly length: number;

  constructor(word: string) {
    const spelling = Array.from(word).flatMap((character) => {
      const [lower, upper] = [Buffer.from(escaped(character)), Buffer.from(escaped(character.toUpperCase()))];
      return Array.from(lower, (byte, at) => [byte, (upper.length === lower.length && upper[at]) || byte]);
    });
    // Of a long one the end is kept, since paths begin alike.
    const kept = spelling.reverse().slice(0, MAX_NEEDLE_BYTES);
    this.length = kept.length;
    for (const [at, bytes] of kept.entries())
      for (const byte of bytes) this.places[byte] = (this.places[byte] ?? 0) | (1 << at);
  }

  isIn(view: DataView, from: number, to: number): boolean {
    const { places, length } = this;
    for (let last = from + length - 1; last < to;) {
      let at = last;
      let state = places[view.getUint8(at)] ?? 0;
      while (state !== 0) {
        if (last - --at === length) return true;
        state = (state << 1) & (places[view.getUint8(at)] ?? 0);
      }
      last = at + length;
    }
    return false;
  }
}

/** One word of a search. */
export class Term {
  private readonly composed: Needle;
  /** As macOS has names. */
  private readonly decomposed: Needle | undefined;
  private readonly isNumber: boolean;

  constructor(readonly word: string) {
    const apart = word.normalize("NFD");
    this.composed = new Needle(word);
    this.decomposed = apart === word ? undefined : new Needle(apart);
    this.isNumber = LIKE_NUMBER.test(word);
  }

  /** Whether a row may show the word for the text or number between `from` and `to`. */
  mayBeIn(view: DataView, from: number, to: number, isNumber: boolean): boolean {
    if (isNumber && this.isNumber && to - from > PLAIN_DIGITS) return true;
    return this.composed.isIn(view, from, to) || this.decomposed?.isIn(view, from, to) === true;
  }
}

/** The longest first, which is the quickest to look for. Curly quotes are a row's own, around a name. */
export const termsOf = (search: string) =>
  [...new Set(folded(search).match(/[^\s“”]+/g))]
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_TERMS)
    .map((word) => new Term(word));

/** Those of `terms` that the owner would not find in `row`. */
export function missingFrom(row: ActivityRow, terms: Term[], language: Language): Term[] {
  const text = terms.length > 0 ? textOf(row, language) : "";
  return terms.filter(({ word }) => !text.includes(word));
}
