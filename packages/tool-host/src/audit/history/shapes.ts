// Parsing and wording a million lines takes ten seconds. But lines come in few shapes: they differ only in names, paths
// and numbers. So one line of each shape is worded, and a pattern made from it tells the others in a fifth of a microsecond.
import { orUndefined } from "@tool-host/protocol";
import type { AuditEntry } from "../entry.ts";
import { parseLine } from "../reading.ts";

const MAX_SHAPES = 256;
/** A field that has had more values than this holds data, however much they look like codes. */
const MAX_CODES = 48;
const CODE_FIELDS = new Set(["event", "code", "tool", "decision", "approvedBy", "declinedBy", "outcome"]);
const DATA_FIELDS = new Set("agent workspace callId command change path from to pattern line id".split(" "));
const LIKE_CODE = /^[A-Za-z-]{0,32}$/;

const BLANK = "\ufffc";

/** A JSON string. The first is quicker, and does not fit one that holds a quote. */
const [PLAIN_TEXT, ANY_TEXT] = [/"[^"]*"/.source, /"[^"\\]*(?:\\.[^"\\]*)*"/.source];
const textPattern = (...samples: unknown[]) => (samples.join().includes('"') ? ANY_TEXT : PLAIN_TEXT);
const [ANY_NUMBER, NOT_ZERO] = [/[-\d.e+]+/.source, /(?!0[,\]}])[-\d.e+]+/.source];

/** What a line begins with that says nothing of its shape. For a call, that is all before its tool. */
const HEAD =
  /\{"version":\d,"seq":\d+,"time":"[^"]*",(?:"event":"(?:call|started)","agent":"[^"]*","workspace":"[^"]*","callId":"[^"]*",(?="tool"))?/y;
const HASH_LENGTH = ',"hash":""}'.length + 64;
const [LETTER_T, COLON, NINE] = [116, 58, 57];

const isToolAt = (text: string, at: number) =>
  text.charCodeAt(at + 1) === LETTER_T && text.charCodeAt(at + 6) === COLON;

interface Shape<Traits> {
  pattern: RegExp;
  traits: Traits;
}

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** `text` as a piece of the log has it within a JSON string. */
export const asStored = (text: string) => Buffer.from(JSON.stringify(text).slice(1, -1)).toString("latin1");

export const decoded = (line: string) => Buffer.from(line, "latin1").toString();

const listOf = (item = "") => `\\[${item}(?:,${item})*\\]`;

const literal = (text: string) => escapeRegExp(asStored(text));

/** Tells which shape a line has. `describe` is called once for each, with an entry whose data is blanked out. */
export class Shapes<Traits> {
  /** By the first letter of the tool, and by whether the line ends in a number. */
  private readonly groups: Shape<Traits>[][] = [];
  private headLength = 0;
  private readonly codes = new Map<string, Set<string>>();

  constructor(private readonly describe: (entry: AuditEntry) => Traits) {}

  /** Of the line from `start` to `end`. Undefined if it is damaged or not as we write it. */
  traitsAt(text: string, start: number, end: number): Traits | undefined {
    // Most heads are as long as the last one. If this guess is wrong, no pattern fits.
    const guess = start + this.headLength;
    const guessed = guess < end && isToolAt(text, guess) ? this.find(text, guess, end) : undefined;
    if (guessed) return guessed.traits;
    HEAD.lastIndex = start;
    if (!HEAD.test(text)) return undefined;
    const rest = HEAD.lastIndex;
    if (isToolAt(text, rest)) this.headLength = rest - start;
    const known = this.find(text, rest, end);
    const shape = known ?? orUndefined(() => this.learn(text.slice(start, end), rest - start));
    if (shape && !known) this.groupOf(text, rest, end).splice(MAX_SHAPES - 1, 1, shape);
    return shape?.traits;
  }

  private groupOf(text: string, rest: number, end: number): Shape<Traits>[] {
    const letter = text.charCodeAt(rest + '"tool":"'.length) | 0;
    return (this.groups[2 * letter + Number(text.charCodeAt(end - HASH_LENGTH - 1) <= NINE)] ??= []);
  }

  private find(text: string, rest: number, end: number): Shape<Traits> | undefined {
    const shapes = this.groupOf(text, rest, end);
    for (let at = 0, shape; (shape = shapes[at]); at++) {
      shape.pattern.lastIndex = rest;
      if (!shape.pattern.test(text)) continue;
      // The usual shapes work their way to the front.
      const ahead = at > 0 && shapes[at - 1];
      if (ahead) {
        shapes[at - 1] = shape;
        shapes[at] = ahead;
      }
      return shape;
    }
    return undefined;
  }

  private learn(line: string, headLength: number) {
    const { hash: _, ...rest } = JSON.parse(`{${decoded(line.slice(headLength))}`) as Record<string, unknown>;
    const pattern = new RegExp(`${this.fieldsPattern(rest)},"hash":"`, "y");
    pattern.lastIndex = headLength;
    const entry = parseLine(decoded(line), 0);
    if (!pattern.test(line) || entry.seq === 0) return undefined;
    return { pattern, traits: this.describe(this.blanked("", entry) as AuditEntry) };
  }

  private isCode(name: string, value: string): boolean {
    if (CODE_FIELDS.has(name) || value === ".") return true;
    if (DATA_FIELDS.has(name) || !LIKE_CODE.test(value)) return false;
    const seen = this.codes.get(name) ?? new Set();
    if (seen.size < MAX_CODES) this.codes.set(name, seen.add(value));
    return seen.has(value);
  }

  private fieldsPattern(record: object): string {
    const patternOf = (name: string, value: unknown) =>
      // An older line has only its sentence, in which a word with a digit or a slash is taken for data.
      name === "change" && typeof value === "string" && !("code" in record)
        ? `"${value.replace(/\S+/g, (word) => (/[\d/\\]/.test(word) ? "\\S+?" : literal(word)))}"`
        : this.pattern(name, value);
    return Object.entries(record)
      .map(([name, value]) => `"${literal(name)}":${patternOf(name, value)}`)
      .join(",");
  }

  private pattern(name: string, value: unknown): string {
    // As a path, "." has words of its own.
    if (typeof value === "string")
      return this.isCode(name, value) ? `"${literal(value)}"` : `(?!"\\.")${textPattern(value)}`;
    if (typeof value === "number") return name === "ms" ? ANY_NUMBER : value === 0 ? "0" : NOT_ZERO;
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (!Array.isArray(value)) return `\\{${this.fieldsPattern(value)}\\}`;
    if (typeof value[0] === "string") return listOf(textPattern(...(value as unknown[])));
    const items = value.map((item) => this.pattern(name, item));
    return new Set(items).size === 1 ? listOf(items[0]) : `\\[${items.join(",")}\\]`;
  }

  private blanked(name: string, value: unknown): unknown {
    if (typeof value === "string") return this.isCode(name, value) ? value : BLANK;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value))
      return value.map((item) => (typeof item === "string" ? BLANK : this.blanked(name, item)));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.blanked(key, item)]));
  }
}
