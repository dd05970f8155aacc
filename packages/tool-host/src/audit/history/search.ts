import type { CardValue, Language } from "@tool-host/core";
import type { ActivityRow } from "./row.ts";
import { asStored, escapeRegExp } from "./shapes.ts";

const MAX_TERMS = 12;

/** What a line holds besides its data: the names of fields, and values that no row shows. */
const NOT_DATA =
  /(?!\w*":)(?<!"(?:time|event|callId|code|decision|outcome|hash)":"[^"]{0,64}|"(?:version|seq|ms)":\d*)/
    .source;

const folded = (text: string) => text.normalize().toLowerCase();

/** Each way in which a line may spell `term`: in either case, and composed or, as macOS has names, not. */
function patternOf(term: string): RegExp {
  const spell = (character: string) => {
    const cases = character < "\x80" ? [character] : [character, character.toUpperCase()];
    const spellings = new Set(cases.flatMap((each) => [each, each.normalize("NFD")]).map(asStored));
    return `(?:${[...spellings].map(escapeRegExp).join("|")})`;
  };
  return new RegExp(Array.from(term, spell).join("") + NOT_DATA, "i");
}

function textOf(row: ActivityRow, language: Language): string {
  const { title, subject, status, by, why, agent, command, facts = [], lists = [] } = row;
  const values: (CardValue | undefined)[] = [title, subject, status, by, why, agent, command];
  values.push(...facts.map(({ value }) => value), ...lists.flatMap(({ items }) => items));
  return folded(values.map((value) => (typeof value === "object" ? value[language] : value)).join("\n"));
}

/** One word of a search. */
export class Term {
  private readonly pattern: RegExp;
  private isInPiece: boolean | undefined;

  constructor(readonly word: string) {
    this.pattern = patternOf(word);
  }

  /** Forgets the last piece of the log. */
  nextPiece(): void {
    this.isInPiece = undefined;
  }

  /** Whether a line's data may hold the word. One look at the whole piece spares most lines theirs. */
  mayBeIn(piece: string, start: number, end: number): boolean {
    return (this.isInPiece ??= this.pattern.test(piece)) && this.pattern.test(piece.slice(start, end));
  }
}

/** The longest first, which is the quickest to look for and the likeliest to be missing. */
export const termsOf = (search: string) =>
  [...new Set(folded(search).match(/\S+/g))]
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_TERMS)
    .map((word) => new Term(word));

/** Those of `terms` that the owner would not find in `row`. */
export function missingFrom(row: ActivityRow, terms: Term[], language: Language): Term[] {
  const text = terms.length > 0 ? textOf(row, language) : "";
  return terms.filter(({ word }) => !text.includes(word));
}
