// What a model needs of a long log: its start, its end, and the errors between.
import { clipped, rowsThatFit } from "@tool-host/core";
import { occurrences } from "../text/line-endings.ts";

export const BRIEF_CHARS = 10_000;

export const fitsModel = (text: string) => rowsThatFit([text]) === 1;

/** How compilers, test runners and interpreters begin a complaint. A bare "error" is in too many names. */
const ERROR = new RegExp(
  [
    String.raw`\b(?:ERROR|FAIL(?:ED|URE)?|FATAL|Traceback)\b|(?<!\b0 )\b[Ff]ailed\b`,
    String.raw`\b(?:[Ee]rror|[Ff]atal|panic)(?:\[\w+\]| [A-Z]+\d+)?:|\w(?:Error|Exception)(?::| \[|$)`,
    String.raw`npm (?:ERR!|error)|panicked at|undefined reference|Segmentation fault|: \*\*\* `,
    String.raw`^ *not ok |^E {3}|[✗✘✕✖×●] |错误[:：]`,
  ].join("|"),
  "gm",
);
/** A test that passed may have any of that in its name. */
const PASSED = /[✓✔√]|\bPASS(?:ED)?\b|^\s*ok | \.\.\. ok$/;
/** The indented lines that follow say where, and what was expected. */
const DETAILS = /(?:\n[ \t]+\S.*){0,3}/y;

const MAX_LINE_CHARS = 240;
const MAX_KEPT = 40;
/** One complaint with other numbers in it, so that a flood of these leaves room for others. */
const MAX_ALIKE = 5;

export const ERRORS_FOLLOW = "These are the first among them that look like errors:";
export const END_FOLLOWS = "The output ends with:";

interface ErrorLine {
  /** Where it starts in all that was pushed. */
  at: number;
  /** How many line breaks come before it. */
  breaks: number;
  text: string;
}

export const countLines = (text: string) => occurrences(text, "\n");

/** A slice would keep all of its text alive. */
const copied = (slice: string) => Buffer.from(slice).toString();

/** Finds the first lines of a long output that look like errors, in constant memory. */
export class ErrorLines {
  private readonly found: (ErrorLine & { kind: string })[] = [];
  /** The end of the last line, while that is unfinished. */
  private open = "";

  /** `at` and `breaks` say where `more` begins. */
  push(more: string, at: number, breaks: number): void {
    if (this.found.length >= MAX_KEPT) return;
    const [text, base] = [this.open + more, at - this.open.length];
    const whole = text.lastIndexOf("\n") + 1;
    this.open = text.slice(Math.max(whole, text.length - MAX_LINE_CHARS));
    ERROR.lastIndex = 0;
    for (let hit; this.found.length < MAX_KEPT && (hit = ERROR.exec(text)) && hit.index < whole;) {
      const [start, end] = [text.lastIndexOf("\n", hit.index) + 1, text.indexOf("\n", hit.index)];
      ERROR.lastIndex = DETAILS.lastIndex = end;
      const line = text.slice(start, end);
      const kind = line.slice(0, MAX_LINE_CHARS).replace(/\d+/g, "");
      if (PASSED.test(line) || this.found.filter((each) => each.kind === kind).length >= MAX_ALIKE) continue;
      const details = (DETAILS.exec(text)?.[0] ?? "").split("\n").slice(1);
      const until = details.findIndex((each) => PASSED.test(each));
      const lines = [line, ...details.slice(0, until < 0 ? undefined : until)];
      ERROR.lastIndex = start + lines.join("\n").length;
      this.found.push({
        at: base + start,
        breaks: breaks + countLines(text.slice(0, start)),
        text: copied(lines.map((each) => clipped(each, MAX_LINE_CHARS)).join("\n")),
        kind: copied(kind),
      });
    }
  }

  /** The first that start from `from` and before `to`, each after its `label`, in `room` characters. */
  rows(from: number, to: number, room: number, label: (line: ErrorLine) => string): string[] {
    return this.found
      .filter(({ at }) => at >= from && at < to)
      .map((line) => `${label(line)}: ${line.text}`)
      .filter((row) => (room -= row.length + 1) >= 0);
  }
}
