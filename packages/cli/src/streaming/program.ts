import { Transform } from "node:stream";
import { badPacket, INPUT_PACKET_BYTES, Lane, type StreamInput } from "@tool-host/capabilities/shell";
import { Changes, PipeEnd, type Result, ToolHostError } from "@tool-host/protocol";
import { invoker } from "../terminal/invoker.ts";
import { notice } from "../terminal/output.ts";

export interface CommandFlags {
  workspace?: string;
  unsandboxed?: boolean;
  detach?: boolean;
}

/** One word is a shell line, and several reach the program as they are. */
export const commandOf = (words: string[], { unsandboxed, detach }: CommandFlags): StreamInput => ({
  ...(words.length === 1 ? { command: words[0] } : { argv: words }),
  ...(detach && { detach }),
  ...(unsandboxed && { unsandboxed }),
});

export function refuseStrayWorkspace(place: string, { workspace }: CommandFlags): void {
  if (workspace === undefined || place === "local") return;
  throw new ToolHostError(
    "InvalidInput",
    "--workspace is only for the place local. Name a machine's workspace as MACHINE/WORKSPACE, or a folder in it with cd.",
  );
}

/** Stdin is not read to find out whether it holds anything: it may be the list of a `while read` loop. */
export function warnOfInput(): void {
  if (!process.stdin.isTTY && invoker.inputKind() === "data")
    notice("A job gets no input: whatever is piped to this command is not passed on. Push it as a file.");
}

export const hasNoInput = () => invoker.inputKind() === "null";

const LEFT_RUNNING =
  "What the command left in the background is ended now. To keep it running, use tool-host exec --detach.";

/** What there is to say about a command besides its output, worded for someone who typed it. */
export function commandNotes(result: Result | undefined): string[] {
  if (!result?.ok) return [];
  const { notes } = (result.data.sandbox ?? {}) as { notes?: unknown };
  const ofSandbox = Array.isArray(notes) ? notes.map(String) : [];
  return result.data.leftRunning === true ? [...ofSandbox, LEFT_RUNNING] : ofSandbox;
}

/** Reading goes on this far past what can be sent, so that the way out of a dead link is still seen. */
const READ_AHEAD_BYTES = 512 * 1024;

export type OutputName = "stdout" | "stderr";

/** The streams of a program at the other end of a pipe. Input is sent as far as it has given credit for it. */
export class ProgramStreams {
  readonly pipe = new PipeEnd();
  private credit = 0;
  private ending: Promise<void> | undefined;
  private readonly granted = new Changes();

  /** Its output, until the pipe closes. `onStart` is called once, when it first takes input. */
  async *output(onStart: () => void): AsyncGenerator<[OutputName, Buffer]> {
    for (let packet, hasStarted = false; (packet = await this.pipe.receive());) {
      const { lane, bytes } = packet;
      if (lane === Lane.stdout) yield ["stdout", bytes];
      else if (lane === Lane.stderr) yield ["stderr", bytes];
      else if (lane === Lane.credit && bytes.length === 1) {
        if (!hasStarted) onStart();
        hasStarted = true;
        this.credit += bytes.readUInt8();
        this.granted.notify();
      } else throw badPacket(lane);
    }
  }

  async send(source: AsyncIterable<Buffer>): Promise<void> {
    for await (const bytes of source) {
      for (let at = 0; at < bytes.length; at += INPUT_PACKET_BYTES) {
        while (this.credit === 0) await this.granted.next();
        this.credit--;
        await this.pipe.send(Lane.stdin, bytes.subarray(at, at + INPUT_PACKET_BYTES));
      }
    }
    this.endInput();
    await this.ending;
  }

  /** Ahead of the call, this lets the host tell its owner that the command line is all that a yes allows. */
  endInput(): void {
    this.ending ??= this.pipe.send(Lane.endOfInput, Buffer.alloc(0));
    this.ending.catch(() => undefined); // The call is over, and its result says why.
  }
}

/** Joins this process's stdin to one program's input. */
export class InputSender {
  private state: "unstarted" | "started" | "stopped" = "unstarted";
  private readonly queue: Transform;

  constructor(
    private readonly program: ProgramStreams,
    filter: (bytes: Buffer) => Buffer | undefined,
  ) {
    this.queue = new Transform({
      readableHighWaterMark: READ_AHEAD_BYTES,
      transform: (bytes: Buffer, _, done) => done(null, filter(bytes)),
    });
  }

  /** Until this is called, stdin is left unread. */
  start(onError: (error: Error) => void): void {
    this.state = "started";
    process.stdin.on("error", onError).pipe(this.queue);
    this.program.send(this.queue).catch(() => undefined); // The call is over, and its result says why.
  }

  /** Leaves a keyboard to `asking` while it runs, so that the answer does not go to the program. */
  async lend<T>(asking: () => Promise<T>): Promise<T> {
    if (this.state !== "started" || !process.stdin.isTTY) return asking();
    process.stdin.unpipe(this.queue);
    return asking().finally(() => this.state === "started" && process.stdin.pipe(this.queue));
  }

  stop(): void {
    if (this.state === "started") process.stdin.unpipe(this.queue).destroy();
    this.state = "stopped";
  }
}
