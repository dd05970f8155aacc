// Parsing and wording a million lines takes ten seconds. But lines come in few shapes: they differ only in names, paths
// and numbers. So one line of each shape is worded, and a pattern made from it tells the others in a fifth of a microsecond.
import { orUndefined } from "@tool-host/protocol";
import type { AuditEntry } from "../entry.ts";
import { parseLine } from "../reading.ts";

const MAX_SHAPES = 512;
/** A field that has had more values than this holds data, however much they look like codes. */
const MAX_CODES = 48;
const CODE_FIELDS = new Set(["event", "code", "tool", "decision", "approvedBy", "declinedBy", "outcome"]);
const DATA_FIELDS = new Set("agent workspace callId command change path from to pattern line id".split(" "));
const LIKE_CODE = /^[A-Za-z-]{0,32}$/;

const BLANK = "\ufffc";

const ANY_TEXT = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
/** As a path, "." has words of its own. */
const TEXT = `(?!"\\.")${ANY_TEXT}`;
const [ANY_NUMBER, NOT_ZERO] = [/[-\d.e+]+/.source, /(?!0[,\]}])[-\d.e+]+/.source];
const STAMP = /\{"version":\d,"seq":\d+,"time":"[^"]*",/.source;

/** How a line begins. What follows tells its shape within a few characters, so a wrong pattern costs little. */
const HEADS = [
  ...["call", "started"].map(
    (event) => `${STAMP}"event":"${event}","agent":"[^"]*","workspace":"[^"]*","callId":"[^"]*",`,
  ),
  STAMP,
];

export const escapeRegExp = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** `text` as a piece of the log has it within a JSON string. */
export const asStored = (text: string) => Buffer.from(JSON.stringify(text).slice(1, -1)).toString("latin1");

export const decoded = (line: string) => Buffer.from(line, "latin1").toString();

const literal = (text: string) => escapeRegExp(asStored(text));

/** Tells which shape a line has. `describe` is called once for each, with an entry whose data is blanked out. */
export class Shapes<Traits> {
  private readonly heads = HEADS.map((source) => ({
    head: new RegExp(source, "y"),
    shapes: [] as { pattern: RegExp; traits: Traits }[],
  }));
  private readonly codes = new Map<string, Set<string>>();

  constructor(private readonly describe: (entry: AuditEntry) => Traits) {}

  /** Of the line from `start` to `end`. Undefined if it is damaged or not as we write it. */
  traitsAt(text: string, start: number, end: number): Traits | undefined {
    for (const { head, shapes } of this.heads) {
      head.lastIndex = start;
      if (!head.test(text)) continue;
      for (let at = 0, shape; (shape = shapes[at]); at++) {
        shape.pattern.lastIndex = head.lastIndex;
        if (!shape.pattern.test(text)) continue;
        // The usual shapes work their way to the front.
        const ahead = at > 0 && shapes[at - 1];
        if (ahead) [shapes[at - 1], shapes[at]] = [shape, ahead];
        return shape.traits;
      }
      const made = orUndefined(() => this.learn(text.slice(start, end), head.lastIndex - start));
      if (made) shapes.splice(MAX_SHAPES - 1, 1, made);
      return made?.traits;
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
    if (typeof value === "string") return this.isCode(name, value) ? `"${literal(value)}"` : TEXT;
    if (typeof value === "number") return name === "ms" ? ANY_NUMBER : value === 0 ? "0" : NOT_ZERO;
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (!Array.isArray(value)) return `\\{${this.fieldsPattern(value)}\\}`;
    if (typeof value[0] === "string") return `\\[${ANY_TEXT}(?:,${ANY_TEXT})*\\]`;
    const items = value.map((item) => this.pattern(name, item));
    return new Set(items).size === 1 ? `\\[${items[0]}(?:,${items[0]})*\\]` : `\\[${items.join(",")}\\]`;
  }

  private blanked(name: string, value: unknown): unknown {
    if (typeof value === "string") return this.isCode(name, value) ? value : BLANK;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value))
      return value.map((item) => (typeof item === "string" ? BLANK : this.blanked(name, item)));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.blanked(key, item)]));
  }
}
