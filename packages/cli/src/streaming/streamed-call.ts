import { constants } from "node:os";
import { badPacket, encodeSize, Lane, STREAM_TOOL, type StreamInput } from "@tool-host/capabilities/shell";
import {
  deferred,
  messageOf,
  PipeEnd,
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
import { showWaiting } from "../terminal/calls.ts";
import { askAtKeyboard } from "../terminal/keyboard.ts";
import { notice, showFailure } from "../terminal/output.ts";
import { InputLane, InputSender } from "./input-sender.ts";
import { Escape, RawTerminal } from "./raw-terminal.ts";
import { commandNotes, commandOf, refuseStrayWorkspace } from "./request.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** Whoever types the way out takes the link for dead, so the host gets only this long to answer. */
const STOP_MS = 3_000;

/** Why this end stopped the call: a signal, or what counts as one, or a failure. */
type Stop = NodeJS.Signals | ToolHostError;

/** One run of `exec` or `shell`: this process's streams, joined to a program's until one of them ends. */
export class StreamedCall {
  private readonly pipe = new PipeEnd();
  private readonly stopped = new AbortController();
  private readonly escaped = deferred();
  private readonly terminal: RawTerminal | undefined;
  private readonly input: InputSender;
  private reason: Stop | undefined;
  private started = false;

  constructor(
    private readonly place: string,
    private readonly words: string[] | "shell",
    private readonly flags: { workspace?: string; unsandboxed?: boolean },
  ) {
    const escape = new Escape();
    if (words === "shell")
      this.terminal = new RawTerminal(
        (size) => void this.pipe.send(Lane.resize, encodeSize(size)).catch(() => undefined),
      );
    this.input = new InputSender(new InputLane(this.pipe), (bytes) => {
      const passed = this.terminal ? escape.filter(bytes) : bytes;
      if (!passed) this.leave();
      return passed;
    });
  }

  async run(timeoutMs?: number): Promise<void> {
    // Once each, so that a second Ctrl-C ends this process at once.
    for (const name of SIGNALS) process.once(name, () => this.stop(name));
    const timer = timeoutMs && setTimeout(() => this.timeOut(timeoutMs), timeoutMs);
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
    if (this.reason !== undefined) process.exit();
  }

  private request(): StreamInput {
    const { words, terminal, place } = this;
    refuseStrayWorkspace(place, this.flags);
    if (words !== "shell") return commandOf(words);
    if (terminal && process.stdin.isTTY) return { terminal: { term: terminal.term, ...terminal.size } };
    throw new ToolHostError(
      "InvalidInput",
      "shell needs a terminal as its input. To run a script, pipe it to: tool-host exec PLACE -- bash",
    );
  }

  private async call(): Promise<Result> {
    const input = {
      ...this.request(),
      ...(this.flags.unsandboxed && { unsandboxed: true }),
      target: this.place,
    };
    const shown = this.show().catch((error: unknown) => this.stop(ToolHostError.from(toFailure(error))));
    const result = await withAgent(
      (agent) =>
        agent.conversation().stream(STREAM_TOOL, input, this.pipe, {
          signal: this.stopped.signal,
          onProgress: (update) => this.tell(update),
          onApproval: (...question) => this.input.lend(() => askAtKeyboard(...question)),
        }),
      { workspace: this.flags.workspace, oneCall: true },
    );
    await shown;
    return result;
  }

  /** Takes the next packet only when the last is written, which is what slows the program down to its reader. */
  private async show(): Promise<void> {
    const { signal } = this.stopped;
    for (let packet; (packet = await this.pipe.receive()) && !signal.aborted;) {
      const { lane, bytes } = packet;
      if (lane === Lane.credit && bytes.length === 1) {
        this.begin();
        this.input.lane.grant(bytes.readUInt8());
        continue;
      }
      if (lane !== Lane.stdout && lane !== Lane.stderr) throw badPacket(lane);
      this.terminal?.follow(bytes);
      const stream = lane === Lane.stdout ? process.stdout : process.stderr;
      const error = await unlessAborted(new Promise((done) => stream.write(bytes, done)), signal);
      if (error) this.streamFailed("The output could not be written", error);
    }
  }

  private begin(): void {
    if (this.started) return;
    this.started = true;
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

  private leave(): void {
    this.stop(
      new ToolHostError(
        "Cancelled",
        `Left the shell on ${this.place}. If the link is down, it runs on until your next command there.`,
      ),
    );
    this.escaped.resolve();
  }

  private timeOut(ms: number): void {
    const message = `${this.place}: The command was not done in ${ms / 1000} s, and was told to stop.`;
    this.stop(new ToolHostError("Timeout", message));
    this.escaped.resolve();
  }

  private stop(reason: Stop): void {
    this.reason ??= reason;
    this.stopped.abort();
    this.release(false);
  }

  private release(inOrder: boolean): void {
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
