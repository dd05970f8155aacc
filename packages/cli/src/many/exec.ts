import { STREAM_TOOL } from "@tool-host/capabilities/shell";
import {
  Changes,
  describeJobState,
  hasCode,
  JobInfo,
  messageOf,
  type Outcome,
  PipeEnd,
  toFailure,
  ToolHostError,
  within,
} from "@tool-host/protocol";
import {
  type CommandFlags,
  commandNotes,
  commandOf,
  hasNoInput,
  type OutputName,
  ProgramStreams,
  warnOfInput,
} from "../streaming/program.ts";
import { notice, print } from "../terminal/output.ts";
import { fanOut, type PlaceWork } from "./fan-out.ts";
import type { ManyFlags } from "./flags.ts";
import { LabelledLines } from "./lines.ts";

/** How much of each of a machine's two outputs `--json` keeps. */
const MAX_KEPT_BYTES = 1024 * 1024;

/** How long the output of a command that was stopped gets to reach a slow reader. */
const DRAIN_MS = 1_000;

const MAX_INPUT_BYTES = 16 * 1024 * 1024;

/** This process's stdin, kept so that every machine gets all of it, also one whose turn comes late. A keyboard gives none. */
class SharedInput {
  private readonly chunks: Buffer[] = [];
  private end: true | ToolHostError | undefined = process.stdin.isTTY || undefined;
  private readonly changes = new Changes();
  // oxlint-disable-next-line no-unused-private-class-members -- `??=` reads it.
  private recording: Promise<void> | undefined;

  /** Throws if the input cannot be given whole. */
  async *read(): AsyncGenerator<Buffer> {
    if (!this.end) this.recording ??= this.record();
    for (let at = 0; ;) {
      if (this.end instanceof ToolHostError) throw this.end;
      const chunk = this.chunks[at];
      if (chunk) {
        at++;
        yield chunk;
      } else if (this.end) return;
      else await this.changes.next();
    }
  }

  private async record(): Promise<void> {
    let size = 0;
    try {
      for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
        if ((size += chunk.length) > MAX_INPUT_BYTES) break;
        this.chunks.push(chunk);
        this.changes.notify();
      }
      const tooLong = `Input for several machines can be ${MAX_INPUT_BYTES / 2 ** 20} MiB at most, so the command was stopped. Push a file instead.`;
      this.end = size <= MAX_INPUT_BYTES || new ToolHostError("LimitExceeded", tooLong);
    } catch (error) {
      this.end = new ToolHostError(
        "FileIoError",
        `The input could not be read (${messageOf(error)}), so the command was stopped.`,
      );
    }
    this.changes.notify();
  }
}

/** Where one machine's output goes. */
interface OutputSink {
  write(stream: OutputName, bytes: Buffer): Promise<unknown> | undefined;
  end?(): void;
}

/** Each write holds whole lines, and is waited for, which slows the command down to its reader. */
function printed(label: string, readerLeft: AbortSignal): OutputSink {
  const lines = { stdout: new LabelledLines(label), stderr: new LabelledLines(label) };
  return {
    write: (stream, bytes) =>
      readerLeft.aborted
        ? undefined
        : new Promise((done) => process[stream].write(lines[stream].push(bytes), done)),
    end: () =>
      (["stdout", "stderr"] as const).forEach((stream) => process[stream].write(lines[stream].end())),
  };
}

function kept(into: Record<string, unknown>): OutputSink {
  const hold = () => ({ text: "", size: 0, decoder: new TextDecoder() });
  const held = { stdout: hold(), stderr: hold() };
  Object.assign(into, { stdout: "", stderr: "", truncated: false });
  return {
    write(stream, bytes) {
      const own = held[stream];
      const fitting = bytes.subarray(0, MAX_KEPT_BYTES - own.size);
      own.size += fitting.length;
      into[stream] = own.text += own.decoder.decode(fitting, { stream: true });
      if (fitting.length < bytes.length) into.truncated = true;
      return undefined;
    },
  };
}

/** `exec` on several places, or on one with `--json`. */
export async function execOnMany(list: string, words: string[], flags: ManyFlags & CommandFlags) {
  if (flags.detach) warnOfInput();
  const request = commandOf(words, flags);
  const input = new SharedInput();
  const readerLeft = new AbortController();
  // Nobody reads any more, as after `head`, and a command that never ends would run on unseen.
  process.stdout.once("error", () => {
    readerLeft.abort();
    process.emit("SIGHUP", "SIGHUP");
  });

  const work: PlaceWork = async ({ target, label }, { talk, options, extra, places }): Promise<Outcome> => {
    const [program, failed] = [new ProgramStreams(), new AbortController()];
    const width = Math.max(...places.map((place) => place.label.length));
    const sink = flags.json ? kept(extra) : printed(label.padEnd(width), readerLeft.signal);
    if (process.stdin.isTTY || hasNoInput()) program.endInput();
    // A command may end without reading its input.
    const feed = () =>
      void program
        .send(input.read())
        .catch((error: unknown) => hasCode(error, "Cancelled") || failed.abort(error));
    async function drain(): Promise<void> {
      for await (const [stream, bytes] of program.output(feed)) await sink.write(stream, bytes);
      sink.end?.();
    }
    const connected = drain().catch((error: unknown) => failed.abort(error));
    const signal = AbortSignal.any([failed.signal, options.signal]);
    const result = await talk.stream(STREAM_TOOL, { ...request, target }, program.pipe, {
      ...options,
      signal,
    });
    await (signal.aborted && !result.ok ? within(DRAIN_MS, connected) : connected);
    for (const note of commandNotes(result)) notice(`${label.padEnd(width)} | tool-host: ${note}`);
    return failed.signal.aborted ? { ok: false, error: toFailure(failed.signal.reason) } : result;
  };
  const startJob: PlaceWork = async ({ target, label }, { talk, options }) => {
    const result = await talk.stream(STREAM_TOOL, { ...request, target }, new PipeEnd(), options);
    if (!result.ok) return result;
    const job = JobInfo.parse(result.data);
    if (!flags.json) print(`${label} | ${job.jobId}`);
    return { ok: true, text: `Job ${job.jobId}: ${describeJobState(job)}.`, data: job };
  };
  return fanOut(list, flags, { workspace: flags.workspace, oneCall: true }, flags.detach ? startJob : work);
}
