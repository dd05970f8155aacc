import type { IBuffer, IMarker, Terminal } from "@xterm/headless";
import type { Size } from "../processes/child.ts";
import type { Screen, Settle } from "./screen.ts";

/** Rows that have scrolled off are taken this many at a time, well before the emulator forgets them. */
const BATCH = 100;
/** Sequences that the emulator repeats as often as they say, with this whole process waiting: `CSI 999999999 S`. */
const REPEATED = ["b", "I", "L", "M", "S", "T", "Z"];
/** More than the screen has cells. */
const MAX_REPEATS = 5_000;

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

/** The screen of a command on a PTY: a whole terminal emulator. */
export class PtyScreen implements Screen {
  /** On the last row that was settled. It moves as older rows are dropped. */
  private settled: IMarker | undefined;

  /** `reply` gets the terminal's answers to a program that asks, say, where the cursor is. */
  static async open({ columns, rows }: Size, settle: Settle, reply: (text: string) => void) {
    const { default: xterm } = await import("@xterm/headless");
    const options = { cols: columns, rows, scrollback: 2 * BATCH, allowProposedApi: true };
    const emulator = new xterm.Terminal({ ...options, logLevel: "off" });
    emulator.onData(reply);
    return new PtyScreen(emulator, settle);
  }

  private constructor(
    private readonly emulator: Terminal,
    private readonly settle: Settle,
  ) {
    emulator.onScroll(() => this.takeScrolled(BATCH));
    for (const final of REPEATED)
      emulator.parser.registerCsiHandler({ final }, ([count]) => Number(count) > MAX_REPEATS);
    // A reset makes new buffers, and `clear` drops the rows that have scrolled off.
    emulator.parser.registerEscHandler({ final: "c" }, () => {
      this.takeAll();
      this.settled = undefined;
      return false;
    });
    emulator.parser.registerCsiHandler({ final: "J" }, ([mode]) => {
      if (mode === 2) this.takeAll();
      else this.takeScrolled(1);
      return false;
    });
  }

  write(text: string): Promise<void> {
    return new Promise((resolve) => this.emulator.write(text, resolve));
  }

  live(): string {
    const { normal } = this.emulator.buffer;
    const cursorRow = normal.baseY + normal.cursorY;
    let last = normal.length - 1;
    while (last > cursorRow && !normal.getLine(last)?.translateToString(true)) last--;
    return textOf(normal, this.firstLiveRow(), last + 1).replace(/\n$/, "");
  }

  fullScreen(): string | undefined {
    const { active } = this.emulator.buffer;
    if (active.type === "normal") return undefined;
    return `${textOf(active, 0, active.length).replace(/ +$/gm, "").trimEnd()}\n`;
  }

  dispose(): void {
    this.emulator.dispose();
  }

  private firstLiveRow(): number {
    return this.settled && !this.settled.isDisposed ? this.settled.line + 1 : 0;
  }

  /** A test runner that clears the screen would take earlier errors with it. */
  private takeAll(): void {
    this.takeScrolled(1);
    const shown = this.emulator.buffer.active.type === "normal" ? this.live() : "";
    if (shown.trim() !== "") this.settle(shown.endsWith("\n") ? shown : `${shown}\n`);
  }

  private takeScrolled(atLeast: number): void {
    const { active } = this.emulator.buffer;
    const first = this.firstLiveRow();
    if (active.type !== "normal" || active.baseY - first < atLeast) return;
    this.settle(textOf(active, first, active.baseY));
    this.settled?.dispose();
    this.settled = this.emulator.registerMarker(-active.cursorY - 1);
  }
}
