/* eslint-disable no-control-regex -- Control characters are what this file reads. */
import type { Screen, Settle } from "./screen.ts";

/** How far back, in characters, the cursor can go. */
const WINDOW = 8_192;
const MAX_SEQUENCE = 4_096;

const COLOUR = /\x1b\[[\d;:]*m/g;
/** A control sequence with its parameters and final letter, a string such as a title, another escape, or a control. */
const CONTROL =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;

const isLowSurrogate = (text: string, at: number) => (text.charCodeAt(at) & 0xfc00) === 0xdc00;

/**
 * The screen of a command without a terminal. It knows what progress bars use: returns, backspaces, erasing, and
 * moving between recent lines. Unlike a real terminal it has no width and keeps tabs, so plain text passes unchanged.
 */
export class LineScreen implements Screen {
  /** Whole lines above the cursor's, each with its line break. */
  private above = "";
  private line = "";
  /** Lines under the cursor's, the nearest last. */
  private below: string[] = [];
  private column = 0;
  private unfinished = "";

  constructor(private readonly settle: Settle) {}

  write(more: string): void {
    let text = this.unfinished + more;
    this.unfinished = UNFINISHED.exec(text.slice(-MAX_SEQUENCE))?.[0] ?? "";
    text = text.slice(0, text.length - this.unfinished.length);
    text = text.replace(COLOUR, "").replaceAll("\r\n", "\n");
    let at = 0;
    for (const match of text.matchAll(CONTROL)) {
      if (match.index > at) this.print(text.slice(at, match.index));
      this.obey(match[2] ?? match[0], match[1]);
      at = match.index + match[0].length;
    }
    this.print(text.slice(at));
    this.scroll();
  }

  live(): string {
    const fromCursor = this.below.reduceRight((text, line) => `${text}\n${line}`, this.line);
    // Empty lines at the bottom were erased, and are no part of the text.
    return this.above + fromCursor.replace(/^\n+$|(?<=\n)\n+$/, "");
  }

  private print(text: string): void {
    let at = 0;
    for (let end; (end = text.indexOf("\n", at)) >= 0;) {
      this.overwrite(text.slice(at, end));
      this.down();
      this.column = 0;
      at = end + 1;
      if (this.below.length === 0 && this.line === "") {
        // Nothing is left to write over, so all further whole lines pass at once.
        const last = text.lastIndexOf("\n") + 1;
        this.above += text.slice(at, last);
        at = last;
      }
    }
    this.overwrite(text.slice(at));
  }

  private overwrite(text: string): void {
    if (text === "") return;
    const [before, end] = [this.beforeCursor(), this.column + text.length];
    this.line = before + text + this.from(end);
    this.column = before.length + text.length;
  }

  private beforeCursor(): string {
    const { line, column } = this;
    if (column >= line.length) return line.padEnd(column);
    return line.slice(0, isLowSurrogate(line, column) ? column - 1 : column);
  }

  private from(column: number): string {
    if (column >= this.line.length) return "";
    return this.line.slice(isLowSurrogate(this.line, column) ? column + 1 : column);
  }

  private down(): void {
    this.above += `${this.line}\n`;
    this.line = this.below.pop() ?? "";
  }

  private up(): void {
    if (this.above === "") return;
    const start = this.above.slice(0, -1).lastIndexOf("\n") + 1;
    this.below.push(this.line);
    this.line = this.above.slice(start, -1);
    this.above = this.above.slice(0, start);
  }

  private obey(action: string, parameters = ""): void {
    const mode = Number.parseInt(parameters) || 0;
    // A few bytes must not be able to ask for much work or memory.
    const count = Math.min(mode || 1, 500);
    switch (action) {
      case "\r":
        this.column = 0;
        break;
      case "\b":
      case "D":
        this.column = Math.max(0, this.column - count);
        break;
      case "C":
        this.column = Math.min(this.column + count, Math.max(this.line.length, 500));
        break;
      case "G":
        this.column = count - 1;
        break;
      case "A":
      case "F":
        for (let step = 0; step < count; step++) this.up();
        this.column = action === "F" ? 0 : Math.min(this.column, 500);
        break;
      case "B":
      case "E":
        for (let step = 0; step < count && this.below.length > 0; step++) this.down();
        this.column = action === "E" ? 0 : Math.min(this.column, 500);
        break;
      case "K":
        if (mode === 1) this.line = " ".repeat(this.column + 1) + this.from(this.column + 1);
        else this.line = mode === 0 ? this.beforeCursor() : "";
        break;
      case "J":
        // Clearing the whole screen is ignored: a test runner that does so would take earlier errors with it.
        if (mode === 0) [this.line, this.below] = [this.beforeCursor(), []];
        break;
    }
  }

  private scroll(): void {
    if (this.line.length + this.below.reduce((sum, line) => sum + line.length + 1, 0) > 4 * WINDOW) {
      this.settle(this.live());
      [this.above, this.line, this.below, this.column] = ["", "", [], 0];
    } else if (this.above.length > 2 * WINDOW) {
      const cut = this.above.indexOf("\n", this.above.length - WINDOW) + 1;
      this.settle(this.above.slice(0, cut));
      this.above = this.above.slice(cut);
    }
  }
}
