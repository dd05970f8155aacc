/* eslint-disable no-control-regex -- Control characters are what this file reads. */

/** No progress bar is longer. */
const MAX_FRAME = 2_048;

const MOVES = /((?:\r(?!\n)|\x08){1,2048})/;
/** Colours, with the erasure that grep puts after each, the cursor's visibility, and the end of a line editor's turn. */
const DECORATION = /\x1b\[[\d;:]*m(?:\x1b\[K)?|\x1b\[\?(?:25[hl]|2004l)/g;
/** A program that erases or places the cursor knows that it draws on a screen. */
const STEERING = /\x1b(?:\[[0-?]*[@-~]|[78M])/;
/** Controls that a screen ignores, though they part one value from the next, as after `find -print0`. */
const SEPARATORS = /[\x00-\x06\x0b\x0c\x10-\x1a\x1c-\x1f]/g;

/** Most output has none, and is then looked through only once. */
const MOVE_OR_SEPARATOR = /[\x00-\x08\x0b-\x1a\x1c-\x1f]/;

/** Before each prompt, zsh prints a mark and a row of spaces, and writes over them. */
const ZSH_PADDING = " ".repeat(100);

const GAUGES = [
  /(?:^|[ [(:])\d{1,3}(?:[.,]\d+)? ?%(?![,;\t"\w])/,
  /(?:^|[ [(])\d[\d.]{0,15} ?[kKMGT]?i?B? ?\/ ?\d[\d.]{0,15} ?[kKMGT]?i?B?(?:$|[ \]):])/,
  /[\d?] ?[a-zA-Z]{1,5}\/s\b|\bETA\b|\bfps=|--:--|\d:\d\d:\d\d +\d+:\d\d:\d\d/,
  /[\u2500\u2501\u2580-\u259f\u25d0-\u25d3\u2800-\u28ff]|[[|][=#]+[>. -]*[\]|]|#{4}/,
  /(?:^| )[|/\\-] *$|^[|/\\] |\.\. *$|… *$/,
];
const UNIT = /(?<=[\d?]) ?(?:[kKMGT]?i?B|[kKMGT]|bytes|it|ms|[smh])(?:\/(?:s|it))?\b/g;

const isProgress = (text: string) => text.length < MAX_FRAME && GAUGES.some((gauge) => gauge.test(text));
const wordsOf = (text: string) => `${text.replace(UNIT, "")} `.replace(/\P{L}+/gu, " ").trimStart();
const pictureOf = (control: string) => String.fromCharCode(0x2400 + control.charCodeAt(0));

/** Whether `next` is a later state of the display that `last` showed. */
function isRedraw(last: string, next: string, isDisplay: boolean): boolean {
  if (!isDisplay && !isProgress(last)) return false;
  if (next.trim() === "") return isProgress(last);
  const words = wordsOf(last);
  // A bare "10%" is as likely the last field of a CRLF line.
  return words === "" ? isDisplay || isProgress(next) : wordsOf(next).startsWith(words);
}

/**
 * Stands before a screen, and lets a return or a backspace write over text only to redraw a progress display. Any other
 * return becomes a line break and any other backspace a `␈`, so that data which holds them stays whole.
 */
export class Overwrites {
  /** The text of the cursor's line. */
  private line = "";
  /** The line began with a return, as only a display does. */
  private isDisplay = false;
  private isSteered = false;
  /** Returns and backspaces, and the text after them, which wait until it shows what they are for. */
  private moves = "";
  private held = "";

  constructor(private readonly onPty = false) {}

  write(text: string): string {
    if (!MOVE_OR_SEPARATOR.test(text)) return this.print(text);
    const pieces = (this.onPty ? text : text.replace(SEPARATORS, pictureOf)).split(MOVES);
    return pieces.map((piece, at) => (at % 2 === 1 ? this.move(piece) : this.print(piece))).join("");
  }

  /** What is held back, for a screen that is about to be read. */
  flush(): string {
    return this.held.replace(DECORATION, "") === "" ? "" : this.release();
  }

  /** Keys were typed, so the rest of this line is a line editor's to redraw. */
  expectEditing(): void {
    this.isSteered = this.onPty;
  }

  private move(moves: string): string {
    const isOver =
      this.held.replace(DECORATION, "") !== "" || this.moves.length + this.held.length > MAX_FRAME;
    const released = isOver ? this.release() : "";
    this.moves += moves;
    return released;
  }

  private print(text: string): string {
    if (this.moves === "") return this.follow(text);
    const end = text.search(/\r?\n/);
    this.held += end < 0 ? text : text.slice(0, end);
    if (end >= 0) return this.release() + this.follow(text.slice(end));
    const isKnown = this.held.length > MAX_FRAME || STEERING.test(this.held.replace(DECORATION, ""));
    return isKnown ? this.release() : "";
  }

  /** Notes what passing `text` leaves on the cursor's line. */
  private follow(text: string): string {
    const start = text.lastIndexOf("\n") + 1;
    if (start > 0) [this.line, this.isDisplay, this.isSteered] = ["", false, false];
    this.line = (this.line + text.slice(start)).slice(-2 * MAX_FRAME).replace(DECORATION, "");
    this.isSteered ||= STEERING.test(this.line);
    return text;
  }

  private release(): string {
    const { moves, held, line: last } = this;
    const next = held.replace(DECORATION, "");
    [this.moves, this.held] = ["", ""];
    const isReturn = moves.includes("\r");
    const kept = isReturn ? "" : last.slice(0, -moves.length);
    this.line = kept;
    if (this.isSteered || STEERING.test(next) || (this.onPty && last.endsWith(ZSH_PADDING)))
      return moves + this.follow(held);
    if (next === "") return moves;
    if (last.trim() === "") {
      this.isDisplay ||= isReturn;
      return moves + this.follow(held);
    }
    if (isReturn) {
      if (isRedraw(last, next, this.isDisplay))
        return `\r\x1b[K${next.trim() === "" ? "" : this.follow(held)}`;
      return "\r\n".repeat(moves.replaceAll("\b", "").length) + this.follow(held);
    }
    // A manual page makes bold and underlined letters by striking over them.
    const covered = last.slice(kept.length);
    if (
      covered === "_" ||
      next.startsWith(covered) ||
      /^[ |/\\-]$/.test(covered) ||
      isRedraw(last, kept + next, false)
    )
      return moves + this.follow(held);
    this.line = last;
    return this.follow(pictureOf("\b").repeat(moves.length) + held);
  }
}
