// What the lines of one shape have in common: all but their names, paths and numbers.
import type { AuditEntry } from "../entry.ts";

/** What may stand where lines of one shape differ. Only `text`, `texts`, `word` and `number` can show in a row. */
export const Gap = { none: 0, fixed: 1, id: 2, counter: 3, text: 4, texts: 5, word: 6, number: 7 } as const;
export type Gap = (typeof Gap)[keyof typeof Gap];

export interface Part {
  /** What comes before the gap. */
  literal: string;
  gap: Gap;
  /** The bytes of a `fixed` gap, or the digits of a `number`, which decide its unit in a row. */
  size: number;
}

/** A field that has had more values than this holds data, however much they look like codes. */
const MAX_CODES = 48;
const CODE_FIELDS = new Set(
  "event agent workspace code tool decision approvedBy declinedBy outcome reason".split(" "),
);
const DATA_FIELDS = new Set("callId command change path from to pattern line id".split(" "));
const LIKE_CODE = /^[A-Za-z-]{0,32}$/;
const BLANK = "\ufffc";

export const escaped = (text: string) => JSON.stringify(text).slice(1, -1);

export class Templates {
  private readonly codes = new Map<string, Set<string>>();
  private parts: Part[] = [];
  private literal = "";

  /** Of a parsed line, with its line break. The last part has no gap. */
  of(line: object): Part[] {
    [this.parts, this.literal] = [[], ""];
    this.addFields(line, true);
    this.addGap("\n", Gap.none);
    return this.parts;
  }

  /** The `entry` of `line`, with no text that its template leaves open. An older one's fields may be its literal words. */
  blanked(line: object, entry: AuditEntry): AuditEntry {
    const blank = (name: string, value: unknown): unknown => {
      if (typeof value === "string") return this.isCode(name, value) ? value : BLANK;
      if (typeof value !== "object" || value === null) return value;
      if (Array.isArray(value))
        return value.map((item) => (typeof item === "string" ? BLANK : blank(name, item)));
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, blank(key, item)]));
    };
    return isOlder(line) ? entry : (blank("", entry) as AuditEntry);
  }

  /** As a path, "." has words of its own. */
  private isCode(name: string, value: string): boolean {
    if (CODE_FIELDS.has(name) || value === ".") return true;
    if (DATA_FIELDS.has(name) || !LIKE_CODE.test(value)) return false;
    const seen = this.codes.get(name) ?? new Set();
    if (seen.size < MAX_CODES) this.codes.set(name, seen.add(value));
    return seen.has(value);
  }

  private addGap(before: string, gap: Gap, after = "", size = 0): void {
    this.parts.push({ literal: this.literal + before, gap, size });
    this.literal = after;
  }

  private addFields(record: object, isLine = false): void {
    this.literal += "{";
    for (const [at, [name, value]] of Object.entries(record as Record<string, unknown>).entries()) {
      this.literal += `${at > 0 ? "," : ""}"${escaped(name)}":`;
      if (!isLine) this.addValue(name, value);
      else if (name === "seq" || name === "ms") this.addGap("", Gap.counter);
      else if (typeof value !== "string") this.addValue(name, value);
      else if (name === "time" || name === "hash") this.addGap('"', Gap.fixed, '"', value.length);
      else if (name === "callId") this.addGap('"', Gap.id, '"');
      else if (name === "change" && isOlder(record)) this.addSentence(value);
      else this.addValue(name, value);
    }
    this.literal += "}";
  }

  private addSentence(sentence: string): void {
    for (const [at, word] of sentence.split(" ").entries()) {
      this.literal += at > 0 ? " " : '"';
      if (isDataWord(word)) this.addGap("", Gap.word);
      else this.literal += escaped(word);
    }
    this.literal += '"';
  }

  private addValue(name: string, value: unknown): void {
    if (typeof value === "string" && !this.isCode(name, value)) this.addGap('"', Gap.text, '"');
    else if (typeof value === "number" && value !== 0 && value !== 1)
      this.addGap("", Gap.number, "", String(value).length);
    else if (typeof value !== "object" || value === null) this.literal += JSON.stringify(value);
    else if (!Array.isArray(value)) this.addFields(value);
    else if (typeof value[0] === "string") this.addGap('["', Gap.texts, '"]');
    else {
      this.literal += "[";
      for (const [at, item] of value.entries()) {
        if (at > 0) this.literal += ",";
        this.addValue(name, item);
      }
      this.literal += "]";
    }
  }
}

/** An older event has only its sentence. */
const isOlder = (line: object) => "change" in line && !("code" in line);

/** In such a sentence. */
const isDataWord = (word: string) => /[\d/\\]/.test(word);
