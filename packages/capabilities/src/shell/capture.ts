import type { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf, within } from "@tool-host/protocol";
import { legacyCodePage, OutputDecoder, type Overwrites, type Screen } from "@tool-host/system";
import pLimit from "p-limit";
import type { Excerpt, OutputStore, TextBudget } from "./output-store.ts";

/** How long after an exit a helper of the command, such as the `tee` in `> >(tee log)`, gets to finish. */
const LINGER_MS = 100;
/** More than a pipe and its stream can hold: after this much, what was printed before the exit has been read. */
const MAX_BUFFERED_BYTES = 2 << 20;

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

/** Carries a child's bytes through decoding and the screen into the store, no faster than they can be taken. */
export class Capture {
  bytes = 0;
  /** When bytes last came, by `performance.now()`, if any did since the last read. */
  lastOutputAt: number | undefined;
  /** No process can print here any more. */
  ended = false;

  private readonly decoders: OutputDecoder[] = [];
  private done: Promise<unknown> = Promise.resolve();
  /** Work on the screen happens in order, one step at a time. */
  private readonly serially = pLimit(1);

  constructor(
    private screen: Screen | undefined,
    readonly overwrites: Overwrites,
    private readonly transcript: Transcript,
    readonly store: OutputStore,
  ) {}

  follow(streams: Readable[], env: Record<string, string>): void {
    this.done = Promise.allSettled(
      streams.map((stream) => this.pump(stream, new OutputDecoder(() => legacyCodePage(env)))),
    ).then(() =>
      this.serially(async () => {
        this.ended = true;
        await this.catchUp();
        this.screen?.dispose?.();
        this.screen = undefined;
        this.store.end();
      }),
    );
    this.done.catch(() => undefined);
  }

  /** Resolves once all that was printed before now has been taken, even if a background process holds the pipe. */
  async drain(): Promise<void> {
    await within(LINGER_MS, this.done);
    const enough = this.bytes + MAX_BUFFERED_BYTES;
    for (let before = -1; !this.ended && before < this.bytes && this.bytes < enough;) {
      before = this.bytes;
      await this.serially(() => undefined);
      // Between two turns the event loop has polled the pipe, so unlike a timer this holds on a busy machine.
      await nextTurn();
      await nextTurn();
    }
  }

  read(budget: TextBudget): Promise<Excerpt> {
    return this.serially(async () => {
      await this.catchUp();
      this.lastOutputAt = undefined;
      return this.store.read(budget);
    });
  }

  private async pump(stream: Readable, decoder: OutputDecoder): Promise<void> {
    this.decoders.push(decoder);
    try {
      for await (const chunk of stream as AsyncIterable<Buffer>) {
        this.bytes += chunk.length;
        await this.serially(async () => {
          await this.show(await decoder.write(chunk));
          this.lastOutputAt = performance.now();
        });
      }
    } catch (error) {
      const note = `\r\n[The rest of the output could not be read: ${messageOf(error)}]\r\n`;
      await this.serially(() => this.show(note));
    }
  }

  private async show(text: string): Promise<void> {
    if (text !== "") await this.screen?.write(this.overwrites.write(text));
  }

  private async catchUp(): Promise<void> {
    if (!this.screen) return;
    for (const decoder of this.decoders) await this.show(await decoder.flush(this.ended));
    const held = this.overwrites.flush();
    if (held !== "") await this.screen.write(held);
    this.transcript.catchUp(this.screen);
  }
}
