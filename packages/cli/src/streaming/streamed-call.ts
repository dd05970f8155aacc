import { constants } from "node:os";
import type { ApprovalHandler } from "@tool-host/agent";
import { encodeSize, Lane, STREAM_TOOL, type StreamInput } from "@tool-host/capabilities/shell";
import {
  deferred,
  messageOf,
  type Progress,
  type Result,
  systemCode,
  toFailure,
  ToolHostError,
  unlessAborted,
  within,
} from "@tool-host/protocol";
import { exitStatusOf, OWN_FAILURE } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { askAtKeyboard, showWaiting } from "../terminal/calls.ts";
import { invoker } from "../terminal/invoker.ts";
import { notice, showFailure } from "../terminal/output.ts";
import {
  type CommandFlags,
  commandNotes,
  commandOf,
  hasNoInput,
  InputSender,
  type OutputName,
  ProgramStreams,
  refuseStrayWorkspace,
} from "./program.ts";
import { Escape, RawTerminal } from "./raw-terminal.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** Whoever types the way out takes the link for dead, so the host gets only this long to answer. */
const STOP_MS = 3_000;
/** In a resident, each write is a round trip to the client. */
const WRITES_AHEAD = 8;

/** Why this end stopped the call: a signal, or what counts as one, or a failure. */
type Stop = NodeJS.Signals | ToolHostError;

/** One run of `exec` or `shell`: this process's streams, joined to a program's until one of them ends. */
export class StreamedCall {
  private readonly program = new ProgramStreams();
  private readonly stopped = new AbortController();
  private readonly escaped = deferred();
  private readonly terminal: RawTerminal | undefined;
  private readonly input: InputSender;
  private reason: Stop | undefined;
  private isReleased = false;
  /** Settles when no question is on the screen. */
  private asking: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly place: string,
    private readonly words: string[] | "shell",
    private readonly flags: CommandFlags,
  ) {
    const escape = new Escape();
    const left = `Left the shell on ${place}. If the link is down, it runs on until your next command there.`;
    if (words === "shell")
      this.terminal = new RawTerminal(
        (size) => void this.program.pipe.send(Lane.resize, encodeSize(size)).catch(() => undefined),
      );
    this.input = new InputSender(this.program, (bytes) => {
      const passed = this.terminal ? escape.filter(bytes) : bytes;
      if (!passed) this.abandon("Cancelled", left);
      return passed;
    });
  }

  async run(timeoutMs = 0): Promise<void> {
    // Once each, so that a second Ctrl-C ends this process at once.
    for (const name of SIGNALS) process.once(name, () => this.stop(name));
    const late = `${this.place}: The command was not done in ${timeoutMs / 1000} s, and was told to stop.`;
    const timer = timeoutMs && setTimeout(() => this.abandon("Timeout", late), timeoutMs);
    const call = this.call();
    try {
      const result = await Promise.race([call, this.escaped.promise.then(() => within(STOP_MS, call))]);
      this.release(result?.ok === true);
      for (const note of commandNotes(result)) notice(`tool-host: ${note}`);
      process.exitCode = this.statusOf(result);
    } catch (error) {
      this.release(false);
      showFailure(toFailure(error));
      process.exitCode = OWN_FAILURE;
    }
    clearTimeout(timer);
    // A reader that has stalled, or a dead link, would keep this process alive.
    if (this.reason !== undefined) invoker.exit();
  }

  private request(): StreamInput {
    const { words, terminal, place, flags } = this;
    refuseStrayWorkspace(place, flags);
    if (words !== "shell") return commandOf(words, flags);
    if (terminal && process.stdin.isTTY)
      return {
        terminal: { term: terminal.term, ...terminal.size },
        ...(flags.unsandboxed && { unsandboxed: true }),
      };
    throw new ToolHostError(
      "InvalidInput",
      "shell needs a terminal as its input. To run a script, pipe it to: tool-host exec PLACE -- bash",
    );
  }

  private async call(): Promise<Result> {
    const input = { ...this.request(), target: this.place };
    if (hasNoInput()) this.program.endInput();
    const shown = this.show().catch((error: unknown) => this.stop(ToolHostError.from(toFailure(error))));
    const result = await withAgent(
      (agent) =>
        agent.conversation().stream(STREAM_TOOL, input, this.program.pipe, {
          signal: this.stopped.signal,
          onProgress: (update) => this.tell(update),
          onApproval: (...question) => this.ask(...question),
        }),
      { workspace: this.flags.workspace, oneCall: true },
    );
    await shown;
    return result;
  }

  /** Takes packets only a little ahead of what is written, which is what slows the program down to its reader. */
  private async show(): Promise<void> {
    const { signal } = this.stopped;
    const writes: Promise<void>[] = [];
    const awaitWrites = (count: number) => unlessAborted(Promise.all(writes.splice(0, count)), signal);
    let last: OutputName | undefined;
    for await (const [name, bytes] of this.program.output(() => this.begin())) {
      // Both outputs may be one pipe, where neither must overtake the other.
      if (name !== last) await awaitWrites(writes.length);
      else if (writes.length >= WRITES_AHEAD) await awaitWrites(WRITES_AHEAD / 2);
      await this.asking;
      if (signal.aborted) return;
      this.terminal?.follow(bytes);
      writes.push(this.write((last = name), bytes));
    }
    await awaitWrites(writes.length);
  }

  private async write(name: OutputName, bytes: Buffer): Promise<void> {
    const error = await new Promise((done) => process[name].write(bytes, done));
    if (error) this.streamFailed("The output could not be written", error);
  }

  /** The person gets their terminal back for a question. The program's output waits, or it could redraw the question. */
  private ask(...question: Parameters<ApprovalHandler>): Promise<boolean> {
    const answer = this.asking.then(async () => {
      const raw = this.terminal?.isRaw ? this.terminal : undefined;
      raw?.leave({ abruptly: false });
      try {
        return await this.input.lend(async () => askAtKeyboard(...question));
      } finally {
        if (!this.isReleased) raw?.enter();
      }
    });
    this.asking = answer.catch(() => undefined);
    return answer;
  }

  private begin(): void {
    if (this.stopped.signal.aborted) return;
    this.input.start((error) => this.streamFailed("The input could not be read", error));
    this.terminal?.enter();
  }

  private tell(update: Progress): void {
    if (!this.terminal?.isRaw) return showWaiting(update);
    const wayOut = update.kind === "reconnecting" ? " To leave, press Enter and type ~." : "";
    process.stderr.write("\r\n");
    notice(`tool-host: ${update.message}${wayOut}`);
    process.stderr.write("\r");
  }

  private streamFailed(what: string, error: unknown): void {
    const readerLeft = ["EPIPE", "ECONNRESET"].includes(systemCode(error) ?? "");
    this.stop(
      readerLeft
        ? "SIGPIPE"
        : new ToolHostError("FileIoError", `${what} (${messageOf(error)}), so the command was stopped.`),
    );
  }

  /** Stops the call, and waits only briefly for the host to confirm that. */
  private abandon(code: "Cancelled" | "Timeout", message: string): void {
    this.stop(new ToolHostError(code, message));
    this.escaped.resolve();
  }

  private stop(reason: Stop): void {
    this.reason ??= reason;
    this.stopped.abort();
    this.release(false);
  }

  private release(inOrder: boolean): void {
    this.isReleased = true;
    this.terminal?.leave({ abruptly: !inOrder });
    this.input.stop();
  }

  private statusOf(result: Result | undefined): number {
    const { reason } = this;
    if (reason instanceof ToolHostError) throw reason;
    // After a signal, the only failure worth telling is that the command may still be running.
    if (result?.ok === false && (reason === undefined || result.error.code === "RemoteOutcomeUnknown"))
      throw ToolHostError.from(result.error);
    if (reason !== undefined) return 128 + (reason === "SIGPIPE" ? 13 : constants.signals[reason]);
    return exitStatusOf(result?.ok ? result.data.exitCode : undefined);
  }
}
