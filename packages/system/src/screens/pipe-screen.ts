/* eslint-disable no-control-regex -- Control characters are what this file reads. */
import { Emulator, type Screen, type Settle } from "./emulator.ts";

/** How much of the text above the cursor, in characters, a program can still go back to. */
const WINDOW = 8_192;
const MAX_SEQUENCE = 4_096;
/** A few bytes must not be able to ask for much work or memory. A wider line wraps, and is still read back whole. */
const [MAX_DISTANCE, MAX_COLUMNS] = [500, 4_096];

const COLOUR = /\x1b\[[\d;:]*m/g;
/** A control sequence, a string such as a title, another escape, or a control character. */
const CONTROL =
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
/** What progress bars use. Clearing the screen is not among it: a test runner would take earlier errors with it. */
const OBEYED = /^(?:[\r\x08]|\x1b\[(?:\d*[A-G]|[012]?K|0?J))$/;
/** Erases what follows the cursor, which is nothing until the cursor has moved. */
const ERASE = /\x1b\[0?[JK]/g;
const MOVE = /[\r\x08]|\x1b(?!\[0?[JK])/;
/** The ways to start a line afresh. They are all that most progress bars do, and become one form feed. */
const RESTART =
  /\x1b\[2K(?:\r|\x1b\[[01]?G)|(?:\r|\x1b\[[01]?G)(?:\x1b\[[02]?K|(?=[^\r\n\x08\x1b]*\x1b\[0?K))/g;

/** The emulator would turn a tab into spaces and drop a byte-order mark. Decoded text has no lone surrogate to clash with. */
const disguised = (text: string) => text.replaceAll("\t", "\udc00").replaceAll("\ufeff", "\udc01");
const undisguised = (text: string) => text.replace(/\udc00/gu, "\t").replace(/\udc01/gu, "\ufeff");

/** How far the sequences in `text` that end in one of `finals` can take the cursor. */
function distance(text: string, finals: string): number {
  const counts = text.matchAll(new RegExp(`\x1b\\[(\\d*)[${finals}]`, "g"));
  const total = [...counts].reduce((sum, [, count]) => sum + (Number(count) || 1), 0);
  return Math.min(total, MAX_DISTANCE);
}

/** Where the line begins that is `up` lines above the last of `text`. */
function lineStart(text: string, up = 0): number {
  let end = text.length;
  for (let line = 0; line <= up && end >= 0; line++) end = text.slice(0, end).lastIndexOf("\n");
  return end + 1;
}

/**
 * The screen of a command without a terminal: text, with no width. The emulator is slow to load and to run, so it gets
 * only the lines that the cursor moves in, and lives for one write.
 */
export class PipeScreen implements Screen {
  private shown = "";
  /** The moves that lead from the end of `shown` to the cursor. */
  private cursor = "";
  private unfinished = "";

  constructor(private readonly settle: Settle) {}

  async write(more: string): Promise<void> {
    let text = this.unfinished + more;
    this.unfinished = UNFINISHED.exec(text.slice(-MAX_SEQUENCE))?.[0] ?? "";
    text = text.slice(0, text.length - this.unfinished.length);
    if (text.includes("\x1b")) text = text.replace(COLOUR, "");
    text = text.replaceAll("\r\n", "\n");
    if (this.cursor === "" && text.search(CONTROL) < 0) this.shown += text;
    else await this.obey(text.replace(CONTROL, (control) => (OBEYED.test(control) ? control : "")));
    this.scroll();
  }

  live(): string {
    return this.shown;
  }

  /** The lines after the last control are taken apart, since the cursor is usually back at the end by then. */
  private async obey(text: string): Promise<void> {
    const lastControl = Math.max(...["\r", "\b", "\x1b"].map((control) => text.lastIndexOf(control)));
    const plainFrom = text.indexOf("\n", lastControl) + 1;
    for (const part of [text.slice(0, plainFrom), text.slice(plainFrom)].filter(Boolean)) {
      const rest = this.append(this.cursor + part);
      this.cursor = rest && (await this.draw(rest));
    }
  }

  /** Takes `text` up to the first move that needs the emulator, and gives the rest. */
  private append(text: string): string {
    text = text.replace(RESTART, "\f").replaceAll("\n\r", "\n");
    if (this.shown === "" || this.shown.endsWith("\n")) text = text.replace(/^\r/, "");
    const move = MOVE.exec(text)?.index ?? text.length;
    const [first = "", ...restarts] = text.slice(0, move).replace(ERASE, "").split("\f");
    const pieces = [this.shown + first, ...restarts];
    const last = pieces.pop() ?? "";
    this.shown = pieces.map((piece) => piece.slice(0, lineStart(piece))).join("") + last;
    return text.slice(move).replaceAll("\f", "\r\x1b[K");
  }

  /** Has an emulator, just large enough that nothing wraps, draw `text`. Gives the moves to where it left the cursor. */
  private async draw(text: string): Promise<string> {
    const start = lineStart(this.shown, distance(text, "AF"));
    const lines = (this.shown.slice(start) + text).split("\n");
    const widest = lines.reduce((most, line) => Math.max(most, line.length), 0);
    const size = {
      columns: Math.min(MAX_COLUMNS, widest + distance(text, "CG") + 1),
      rows: Math.min(MAX_DISTANCE + 1, lines.length + distance(text, "BE")),
    };
    let scrolled = "";
    const emulator = await Emulator.open(size, (settled) => (scrolled += settled));
    await emulator.write(disguised(lines.join("\r\n")));
    this.shown = this.shown.slice(0, start) + undisguised(scrolled + emulator.live());
    const moves = emulator.movesToCursor();
    emulator.dispose();
    return moves;
  }

  private scroll(): void {
    const { shown } = this;
    const cursorLine = lineStart(shown, distance(this.cursor, "A"));
    if (shown.length - cursorLine > 4 * WINDOW) {
      this.settle(shown);
      [this.shown, this.cursor] = ["", ""];
    } else if (cursorLine > 2 * WINDOW) {
      const cut = shown.indexOf("\n", cursorLine - WINDOW) + 1;
      this.settle(shown.slice(0, cut));
      this.shown = shown.slice(cut);
    }
  }
}
