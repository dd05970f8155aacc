import { EventEmitter, once } from "node:events";
import { type CallContext, type CommandEnding, timeLimited, withNotes } from "@tool-host/core";
import {
  type Allowance,
  type Output,
  type Progress,
  throwIfAborted,
  ToolHostError,
} from "@tool-host/protocol";
import { type Child, type Exit, leftHalfDone, signalMeantBy } from "@tool-host/system";
import type { Capture } from "./capture.ts";
import type { Excerpt } from "./output-store.ts";

type TerminalStatus = "running" | "exited" | "timedOut" | "killed";

interface TerminalOutput extends Excerpt {
  status: TerminalStatus;
  exit?: Exit;
  /** The command has exited, but a process that it started still holds its output. */
  lingering: boolean;
  /** The command has exited, but a process that it started still runs. */
  leftRunning: boolean;
}

export interface WaitLimit {
  /** The longest wait. */
  ms: number;
  /** Also stop waiting when there is output and it has paused, as at a prompt. */
  untilQuiet?: boolean;
}

/** How long a call waits for an answer from a program that is expected to go on running. */
export const UNTIL_QUIET = { ms: 5_000, untilQuiet: true };
const QUIET_MS = 400;
const PROGRESS_MS = 1_000;
const MAX_UNREAD_INPUT_MIB = 8;
/** A PTY that gathers lines drops the rest of a longer one. */
const [LINUX_LINE_BYTES, OTHER_LINE_BYTES] = [4_095, 1_023];
const MAX_LINE_BYTES = process.platform === "linux" ? LINUX_LINE_BYTES : OTHER_LINE_BYTES;

const CTRL_D = "\x04";
const CTRL_Z = "\x1a";

/** One command: running until it exits by itself, times out or is killed, and readable after that. */
export class Terminal {
  status: TerminalStatus = "running";
  /** It was stopped, but some of its processes may still be there. */
  survivors = false;
  /** Why it was killed, unless the agent did that. */
  reason: string | undefined;
  /** What it takes of the memory that the leases of a pairing share, apart from its output. */
  weight: Allowance | undefined;
  private exit: Exit | undefined;
  private stopping: Promise<void> | undefined;
  /** How much of an unfinished line has been typed. */
  private lineBytes = 0;
  private readonly began = performance.now();
  private readonly timer: NodeJS.Timeout | undefined;
  /** Any number of calls may wait for its `finished`. */
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(
    readonly id: string,
    readonly command: string,
    readonly child: Child,
    readonly capture: Capture,
    readonly timeoutMs: number | undefined,
    /** How much output goes into a result's text. */
    private readonly textChars: number,
  ) {
    if (timeoutMs !== undefined) this.timer = setTimeout(() => void this.stop("timedOut"), timeoutMs);
    void child.exit.then(async (exit) => {
      clearTimeout(this.timer);
      this.exit = exit;
      if (this.stopping) return;
      await capture.drain().catch(() => undefined);
      this.finish("exited");
    });
  }

  get onPty(): boolean {
    return this.child.resize !== undefined;
  }

  /** Ends the whole tree. A command that had already exited keeps its status, and loses what it left running. */
  stop(status: "timedOut" | "killed", reason?: string): Promise<void> {
    if (!this.stopping) this.reason = reason;
    clearTimeout(this.timer);
    const outcome = this.exit ? "exited" : status;
    return (this.stopping ??= this.child
      .end()
      .then((allGone) => {
        this.survivors = !allGone;
        return this.capture.drain();
      })
      .catch(() => (this.survivors = true))
      .then(() => this.finish(outcome)));
  }

  /** The lease is ending, and takes the processes with it. */
  abandon(): void {
    clearTimeout(this.timer);
    if (!this.exit) this.stopping ??= Promise.resolve(this.finish("killed"));
  }

  async type(text: string): Promise<void> {
    const { stdin } = this.child;
    // oxlint-disable-next-line no-control-regex -- Ctrl-C, Ctrl-D and Ctrl-U also end a line.
    const lines = text.split(/[\r\n\x03\x04\x15]/);
    const lengths = lines.map((line, at) => Buffer.byteLength(line) + (at === 0 ? this.lineBytes : 0));
    const wouldBeCut = lengths.some((bytes) => bytes > MAX_LINE_BYTES) && (await this.child.gathersLines?.());
    const refuse = (why: string) => new ToolHostError("InvalidInput", `Nothing was typed: ${why}`);
    if (this.exit || this.stopping)
      throw refuse("the command has ended. Call WriteStdin without input for its last output.");
    if (!stdin)
      throw refuse(
        "the command has no input. Start it with interactive or runInBackground, or end it with kill.",
      );
    if (!stdin.writable) throw refuse("the command's input is closed. Start it again.");
    if (wouldBeCut) {
      throw new ToolHostError(
        "LimitExceeded",
        `Nothing was typed: this terminal would cut a line after ${MAX_LINE_BYTES} bytes. Use a file, or runInBackground in place of interactive.`,
      );
    }
    if (stdin.writableLength + Buffer.byteLength(text) > MAX_UNREAD_INPUT_MIB << 20) {
      throw new ToolHostError(
        "LimitExceeded",
        `Nothing was typed: at most ${MAX_UNREAD_INPUT_MIB} MiB can wait for the command to read it. Use a file.`,
      );
    }
    // The Enter key sends a return, and a full-screen program knows it by nothing else.
    const keys = this.onPty ? text.replace(/\r?\n/g, "\r") : text;
    stdin.write(Buffer.from(keys)); // As bytes, so that it waits outside the heap.
    this.lineBytes = lengths.at(-1) ?? 0;
    this.capture.lastOutputAt = undefined;
    this.capture.overwrites.expectEditing();
  }

  closeInput(): void {
    const { stdin } = this.child;
    if (!stdin?.writable) return;
    if (this.onPty) {
      // A terminal has only a key for this, and in the middle of a line the first press just sends the line.
      stdin.write(process.platform === "win32" ? `${CTRL_Z}\r` : CTRL_D.repeat(this.lineBytes > 0 ? 2 : 1));
      this.lineBytes = 0;
    } else {
      stdin.end();
    }
  }

  /** Waits, then takes the output since the last read. A call that is cancelled takes none. */
  async read({ ms, untilQuiet }: WaitLimit, context: CallContext): Promise<TerminalOutput> {
    const { signal } = context;
    const deadline = performance.now() + ms;
    let reportAt = performance.now() + PROGRESS_MS;
    while (this.status === "running") {
      const questions = this.child.sandbox?.questions() ?? [];
      for (const question of questions) await context.attend(question);
      const now = performance.now();
      const quietAt = untilQuiet ? (this.capture.lastOutputAt ?? now) + QUIET_MS : Infinity;
      if (now >= Math.min(deadline, quietAt) || this.hasFinished()) break;
      if (now >= reportAt) {
        if (questions.length === 0) context.progress(this.progress());
        reportAt = now + PROGRESS_MS;
      }
      const pause = Math.ceil(Math.min(deadline, quietAt, reportAt) - now);
      await timeLimited(pause, signal, (limit) => once(this.events, "finished", { signal: limit }));
    }
    // Taken first: output that is read after a status is complete for that status.
    const { status, exit } = this;
    throwIfAborted(signal);
    const excerpt = await this.capture.read({ chars: this.textChars, forModel: context.forModel });
    const exited = status === "exited";
    const lingering = exited && !this.capture.ended;
    const leftRunning = exited && (await this.child.leftSomething());
    return { ...excerpt, status, exit: exited ? exit : undefined, lingering, leftRunning };
  }

  async ending(): Promise<CommandEnding> {
    if (this.status === "running") await once(this.events, "finished");
    const status = this.status === "running" ? "lost" : this.status;
    return { status, exitCode: status === "exited" ? this.exit?.code : undefined };
  }

  private hasFinished(): boolean {
    return this.status !== "running";
  }

  private progress(): Progress {
    const seconds = Math.round((performance.now() - this.began) / 1000);
    return { kind: "running", message: `Running for ${seconds} s, ${this.capture.bytes} bytes of output` };
  }

  private finish(status: TerminalStatus): void {
    if (this.status === "running") this.status = status;
    this.events.emit("finished");
  }
}

function describeExit({ code, signal }: Exit): string {
  const meant = signalMeantBy(code);
  const cause = signal ?? (meant && `as after ${meant}`);
  return `Exit code ${code}${cause ? ` (${cause})` : ""}.`;
}

function describeStatus(reading: TerminalOutput, terminal: Terminal, oneCall: boolean): string {
  const { status, exit, lingering, leftRunning } = reading;
  switch (status) {
    case "running":
      return `Still running. Call WriteStdin with sessionId ${terminal.id} to read more, type or kill it.`;
    case "timedOut":
      return `Timed out after ${terminal.timeoutMs ?? 0} ms and was ended. Raise timeoutMs, or use runInBackground.`;
    case "killed":
      return terminal.reason === undefined ? "Killed." : `Killed: ${terminal.reason}.`;
    case "exited": {
      const ending = describeExit(exit ?? { code: 0 });
      if (!lingering && !leftRunning) return ending;
      const fate = oneCall
        ? "ends with this call"
        : `can be read or killed with sessionId ${terminal.id}, and ends when you disconnect`;
      return `${ending} What it left in the background ${fate}. To keep it running, use detach.`;
    }
  }
}

/** What Exec and WriteStdin both answer. With `oneCall` there is no terminal to come back to. */
export function report(terminal: Terminal, reading: TerminalOutput, oneCall = false): Output {
  const { exit, lingering: _, leftRunning, brief, ...rest } = reading;
  const { output } = reading;
  const shown = brief ?? output;
  const warning = terminal.survivors ? " Some of its processes could not be ended." : "";
  const lineBreak = shown === "" || shown.endsWith("\n") ? "" : "\n";
  const failed = reading.status === "timedOut" || (exit !== undefined && exit.code !== 0);
  const notes = terminal.child.sandbox?.take(failed || leftHalfDone(output) ? output : undefined);
  const ending = `[${describeStatus(reading, terminal, oneCall)}${warning}]`;
  return {
    text: withNotes(shown + lineBreak + ending, notes ?? []),
    data: {
      ...rest,
      ...(exit && { exitCode: exit.code }),
      ...(exit?.signal && { signal: exit.signal }),
      ...(leftRunning && { leftRunning }),
      ...(notes && { sandbox: { notes } }),
      ...(!oneCall && { sessionId: terminal.id }),
    },
  };
}
