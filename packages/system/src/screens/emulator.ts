import type { IBuffer, IMarker, Terminal } from "@xterm/headless";
import type { Size } from "../processes/child.ts";

/** Takes text that has left the screen, and so can no longer change. */
export type Settle = (text: string) => void;

/** Turns what a program prints into what a person would see. */
export interface Screen {
  write(text: string): Promise<void> | void;
  /** What follows the settled text. The program may still change it. */
  live(): string;
  /** What a full-screen program is showing in its place, if one is. */
  fullScreen?(): string | undefined;
  dispose?(): void;
}

/** Rows that have scrolled off are taken this many at a time, well before the emulator forgets them. */
const BATCH = 100;
/** Sequences that the emulator repeats as often as they say, with this whole process waiting: `CSI 999999999 S`. */
const REPEATED = ["b", "I", "L", "M", "S", "T", "Z"];
/** More than the screen has cells. */
const MAX_REPEATS = 5_000;
/** The emulator lets this process do other work only between two writes. */
const WRITE_CHARACTERS = 4_096;
/** A program without a terminal counts characters, and not their widths. Bits 1 and 2 of the properties are the width. */
const ONE_CELL_EACH = { version: "one cell", wcwidth: () => 1 as const, charProperties: () => 1 << 1 };

/** Rows as text. A line that only wrapped is one line again. */
function textOf(buffer: IBuffer, from: number, to: number): string {
  let text = "";
  for (let row = from; row < to; row++) {
    text += buffer.getLine(row)?.translateToString(true) ?? "";
    // The emulator's rows are a ring, in which the row after the last is the first.
    if (row + 1 >= buffer.length || !buffer.getLine(row + 1)?.isWrapped) text += "\n";
  }
  return text;
}

/** The terminal emulator. It is the screen of a command on a PTY. */
export class Emulator implements Screen {
  /** On the last row that was settled. It moves as older rows are dropped. */
  private settled: IMarker | undefined;

  /** `reply` gets the answers to a program on a PTY that asks, say, where the cursor is. */
  static async open({ columns, rows }: Size, settle: Settle, reply?: (text: string) => void) {
    const { default: xterm } = await import("@xterm/headless");
    const options = { cols: columns, rows, scrollback: 2 * BATCH, allowProposedApi: true };
    const terminal = new xterm.Terminal({ ...options, logLevel: "off" });
    if (reply) terminal.onData(reply);
    else {
      terminal.unicode.register(ONE_CELL_EACH);
      terminal.unicode.activeVersion = ONE_CELL_EACH.version;
    }
    return new Emulator(terminal, settle);
  }

  private constructor(
    private readonly terminal: Terminal,
    private readonly settle: Settle,
  ) {
    terminal.onScroll(() => this.takeScrolled(BATCH));
    for (const final of REPEATED)
      terminal.parser.registerCsiHandler({ final }, ([count]) => Number(count) > MAX_REPEATS);
    // A reset makes new buffers, and `clear` drops the rows that have scrolled off.
    terminal.parser.registerEscHandler({ final: "c" }, () => {
      this.takeAll();
      this.settled = undefined;
      return false;
    });
    terminal.parser.registerCsiHandler({ final: "J" }, ([mode]) => {
      if (mode === 2) this.takeAll();
      else this.takeScrolled(1);
      return false;
    });
  }

  write(text: string): Promise<void> {
    for (let at = 0; at < text.length; at += WRITE_CHARACTERS)
      this.terminal.write(text.slice(at, at + WRITE_CHARACTERS));
    return new Promise((resolve) => this.terminal.write("", resolve));
  }

  live(): string {
    return textOf(this.terminal.buffer.normal, this.firstLiveRow(), this.lastLiveRow() + 1).replace(
      /\n$/,
      "",
    );
  }

  /** The sequences that lead from the end of `live()` to the cursor. None if the next text would simply follow. */
  movesToCursor(): string {
    const { normal } = this.terminal.buffer;
    const row = normal.baseY + normal.cursorY;
    const [up, line] = [this.lastLiveRow() - row, normal.getLine(row)?.translateToString(true) ?? ""];
    if (up === 0 && Array.from(line).length === normal.cursorX) return "";
    return `${up > 0 ? `\x1b[${up}A` : ""}\x1b[${normal.cursorX + 1}G`;
  }

  fullScreen(): string | undefined {
    const { active } = this.terminal.buffer;
    if (active.type === "normal") return undefined;
    return `${textOf(active, 0, active.length).replace(/ +$/gm, "").trimEnd()}\n`;
  }

  dispose(): void {
    this.terminal.dispose();
  }

  private firstLiveRow(): number {
    return this.settled && !this.settled.isDisposed ? this.settled.line + 1 : 0;
  }

  private lastLiveRow(): number {
    const { normal } = this.terminal.buffer;
    let last = normal.length - 1;
    while (last > normal.baseY + normal.cursorY && !normal.getLine(last)?.translateToString(true)) last--;
    return last;
  }

  /** A test runner that clears the screen would take earlier errors with it. */
  private takeAll(): void {
    this.takeScrolled(1);
    const shown = this.terminal.buffer.active.type === "normal" ? this.live() : "";
    if (shown.trim() !== "") this.settle(shown.endsWith("\n") ? shown : `${shown}\n`);
  }

  private takeScrolled(atLeast: number): void {
    const { active } = this.terminal.buffer;
    const first = this.firstLiveRow();
    if (active.type !== "normal" || active.baseY - first < atLeast) return;
    this.settle(textOf(active, first, active.baseY));
    this.settled?.dispose();
    this.settled = this.terminal.registerMarker(-active.cursorY - 1);
  }
}
