/* eslint-disable no-control-regex -- Control characters are what this file reads. */
import { Emulator, type Screen, type Settle } from "./emulator.ts";

/** How much of the latest plain text, in characters, a program can still go back to. */
const WINDOW = 8_192;
const MAX_SEQUENCE = 4_096;
/** Larger than any progress display. A line that is wider is still read back whole. */
const SIZE = { columns: 500, rows: 100 };
/** The emulator would turn a tab into spaces, so it is given this noncharacter in its place. */
const TAB = "\ufdd0";

const COLOUR = /\x1b\[[\d;:]*m/g;
/** A control sequence, a string such as a title, another escape, or a control character. */
const CONTROL =
  /\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
/** What progress bars use. Clearing the screen is not among it: a test runner would take earlier errors with it. */
const MOVE = /[\r\x08]|\x1b\[(?:\d*[A-G]|[12]K)/;
/** Erases what follows the cursor, which is nothing until the cursor has moved. */
const ERASE = /\x1b\[0?[JK]/g;

/**
 * The screen of a command without a terminal. Plain text passes unchanged, and only while a program moves the cursor
 * does its output go through the emulator, which is slow to load and to run.
 */
export class PipeScreen implements Screen {
  private plain = "";
  private emulator: Emulator | undefined;
  private unfinished = "";

  constructor(private readonly settle: Settle) {}

  async write(more: string): Promise<void> {
    let text = this.unfinished + more;
    this.unfinished = UNFINISHED.exec(text.slice(-MAX_SEQUENCE))?.[0] ?? "";
    text = text.slice(0, text.length - this.unfinished.length);
    text = text.replace(COLOUR, "").replaceAll("\r\n", "\n");
    const seen = { move: false };
    text = text.replace(CONTROL, (control) => {
      if (!MOVE.test(control)) return control.match(ERASE) ? control : "";
      seen.move = true;
      return control;
    });
    if (seen.move || this.emulator?.isAtEnd() === false) return this.draw(text);
    this.plain = this.live() + text.replace(ERASE, "");
    this.dispose();
    if (this.plain.length <= 2 * WINDOW) return;
    const cut = this.plain.indexOf("\n", this.plain.length - WINDOW) + 1 || this.plain.length;
    this.settle(this.plain.slice(0, cut));
    this.plain = this.plain.slice(cut);
  }

  live(): string {
    return this.emulator?.live().replaceAll(TAB, "\t") ?? this.plain;
  }

  dispose(): void {
    this.emulator?.dispose();
    this.emulator = undefined;
  }

  private async draw(text: string): Promise<void> {
    this.emulator ??= await Emulator.open(SIZE, (settled) => this.settle(settled.replaceAll(TAB, "\t")));
    const drawn = (this.plain + text).replaceAll("\t", TAB).replaceAll("\n", "\r\n");
    this.plain = "";
    await this.emulator.write(drawn);
  }
}
