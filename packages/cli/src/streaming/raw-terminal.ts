import { MAX_CELLS, TERM_NAME } from "@tool-host/capabilities/shell";
import type { Size } from "@tool-host/system";
import { invoker } from "../terminal/invoker.ts";

/** What a full-screen program undoes as it leaves: other screen, hidden cursor, mouse and paste reports, keypad, colours. */
const PLAIN_SCREEN = "\x1b[?1047l\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004l\x1b[?1l\x1b>\x1b[0m";
/** Leaves the other screen and puts the cursor back. On the main screen it would move the cursor to a stale place. */
const BACK_TO_MAIN = "\x1b[?1049l";
const TO_OTHER = "\x1b[?1049h";
/** Lets the whole screen scroll again, without moving the cursor. */
const NO_MARGINS = "\x1b7\x1b[r\x1b8";

const [TILDE, DOT, RETURN, LINE_FEED] = [0x7e, 0x2e, 0x0d, 0x0a];

/** Watches typing for ssh's way out: `~.` at the start of a line. `~~` there types one tilde. */
export class Escape {
  private state: "lineStart" | "afterTilde" | "midLine" = "lineStart";

  /** The bytes to send on, or undefined if the person wants out. */
  filter(typed: Buffer): Buffer | undefined {
    const passed: number[] = [];
    for (const byte of typed) {
      if (this.state === "lineStart" && byte === TILDE) {
        this.state = "afterTilde";
        continue;
      }
      if (this.state === "afterTilde" && byte === DOT) return undefined;
      if (this.state === "afterTilde" && byte !== TILDE) passed.push(TILDE);
      passed.push(byte);
      this.state = byte === RETURN || byte === LINE_FEED ? "lineStart" : "midLine";
    }
    return Buffer.from(passed);
  }
}

/** The person's own terminal, while it stands in for a remote one. */
export class RawTerminal {
  isRaw = false;
  private onOtherScreen = false;
  /** The end of the last output, which may be the start of a sequence. */
  private tail = "";
  private readonly screen = [process.stdout, process.stderr].find((stream) => stream.isTTY);

  constructor(private readonly onResize: (size: Size) => void) {}

  get term(): string {
    const { TERM = "" } = process.env;
    return TERM_NAME.test(TERM) ? TERM : "xterm-256color";
  }

  /** A serial line or a fresh PTY gives its size as 0. */
  get size(): Size {
    const cells = (given: number | undefined, usual: number) => (given ? Math.min(given, MAX_CELLS) : usual);
    return { columns: cells(this.screen?.columns, 80), rows: cells(this.screen?.rows, 24) };
  }

  /** Node itself restores the terminal if the process exits or crashes before `leave`. */
  enter(): void {
    process.stdin.setRawMode(true);
    this.isRaw = true;
    invoker.makeOutputRaw();
    this.screen?.on("resize", this.resized);
    this.resized();
  }

  /** Follows what is written to the terminal, to know which screen it is on. */
  follow(output: Buffer): void {
    const text = this.tail + output.toString("latin1");
    const [entered, left] = [text.lastIndexOf(TO_OTHER), text.lastIndexOf(BACK_TO_MAIN)];
    if (entered !== left) this.onOtherScreen = entered > left;
    this.tail = text.slice(-TO_OTHER.length);
  }

  /** `abruptly` says that the remote programs had no chance to tidy the screen. */
  leave({ abruptly }: { abruptly: boolean }): void {
    if (!this.isRaw) return;
    this.isRaw = false;
    this.screen?.off("resize", this.resized);
    process.stdin.setRawMode(false);
    if (!abruptly) return;
    const tidying = (this.onOtherScreen ? BACK_TO_MAIN : "") + PLAIN_SCREEN + NO_MARGINS;
    this.screen?.write(`${this.term === "dumb" ? "" : tidying}\n`);
  }

  private readonly resized = () => this.onResize(this.size);
}
