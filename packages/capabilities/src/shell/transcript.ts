import type { Screen } from "@tool-host/system";

/**
 * Turns a screen, which changes, into text that only grows. What was told once is not told again; where the program
 * has since rewritten a line, the text goes on from that line as it now stands.
 */
export class Transcript {
  /** The part of the screen's live text that has been told. */
  private told = "";
  private toldFullScreen: string | undefined;
  private atLineStart = true;

  constructor(private readonly output: (text: string) => void) {}

  settle(text: string): void {
    if (this.told.startsWith(text)) {
      this.told = this.told.slice(text.length);
    } else {
      this.tell(text);
      this.told = "";
    }
  }

  /** Tells what the screen shows now. */
  catchUp(screen: Screen): void {
    const live = screen.live();
    this.tell(live);
    this.told = live;
    const full = screen.fullScreen?.();
    if (full !== undefined && full !== this.toldFullScreen) this.emitOnNewLine(full);
    this.toldFullScreen = full;
  }

  private tell(text: string): void {
    if (text.startsWith(this.told)) return this.emit(text.slice(this.told.length));
    let same = 0;
    while (same < text.length && text[same] === this.told[same]) same++;
    this.emitOnNewLine(text.slice(text.slice(0, same).lastIndexOf("\n") + 1));
  }

  private emitOnNewLine(text: string): void {
    this.emit(this.atLineStart || text === "" ? text : `\n${text}`);
  }

  private emit(text: string): void {
    if (text === "") return;
    this.atLineStart = text.endsWith("\n");
    this.output(text);
  }
}
