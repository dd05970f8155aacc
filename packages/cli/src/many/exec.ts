import { badPacket, INPUT_PACKET_BYTES, Lane, STREAM_TOOL } from "@tool-host/capabilities/shell";
import {
  Changes,
  describeJobState,
  hasCode,
  JobInfo,
  type Outcome,
  PipeEnd,
  toFailure,
  within,
} from "@tool-host/protocol";
import { warnOfInput } from "../jobs/no-input.ts";
import { withAgent } from "../roles.ts";
import { commandNotes } from "../streaming/command-notes.ts";
import { commandOf } from "../streaming/request.ts";
import { notice, print } from "../terminal/output.ts";
import type { ManyFlags } from "./flags.ts";
import { LabelledLines } from "./lines.ts";
import { SharedInput } from "./shared-input.ts";
import { sweep, type Work } from "./sweep.ts";

/** How much of each of a machine's two outputs `--json` keeps. */
const MAX_KEPT_BYTES = 1024 * 1024;

/** How long the output of a command that was stopped gets to reach a slow reader. */
const DRAIN_MS = 1_000;

type Stream = "stdout" | "stderr";

/** Where one machine's output goes. */
interface Outlet {
  write(stream: Stream, bytes: Buffer): Promise<unknown> | undefined;
  end(): void;
}

let readerLeft = false;

/** Each write holds whole lines, and is waited for, which slows the command down to its reader. */
function printed(label: string): Outlet {
  const lines = { stdout: new LabelledLines(label), stderr: new LabelledLines(label) };
  return {
    write: (stream, bytes) =>
      readerLeft ? undefined : new Promise((done) => process[stream].write(lines[stream].push(bytes), done)),
    end: () =>
      (["stdout", "stderr"] as const).forEach((stream) => process[stream].write(lines[stream].end())),
  };
}

function kept(into: Record<string, unknown>): Outlet {
  const held = {
    stdout: { text: "", size: 0, decoder: new TextDecoder() },
    stderr: { text: "", size: 0, decoder: new TextDecoder() },
  };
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
    end: () => undefined,
  };
}

/** Joins one machine's command to the shared input and to its outlet, until the pipe closes. */
async function attend(pipe: PipeEnd, input: SharedInput, outlet: Outlet, fail: (error: unknown) => void) {
  let credit = 0;
  let feeding: Promise<void> | undefined;
  const granted = new Changes();
  const feed = async () => {
    for await (const bytes of input.read()) {
      for (let at = 0; at < bytes.length; at += INPUT_PACKET_BYTES, credit--) {
        while (credit === 0) await granted.next();
        await pipe.send(Lane.stdin, bytes.subarray(at, at + INPUT_PACKET_BYTES));
      }
    }
    await pipe.send(Lane.endOfInput, Buffer.alloc(0));
  };
  for (let packet; (packet = await pipe.receive());) {
    const { lane, bytes } = packet;
    if (lane === Lane.credit && bytes.length === 1) {
      credit += bytes.readUInt8();
      granted.notify();
      // A command may end without reading its input.
      feeding ??= feed().catch((error: unknown) => {
        if (!hasCode(error, "Cancelled")) fail(error);
      });
    } else if (lane === Lane.stdout || lane === Lane.stderr) {
      await outlet.write(lane === Lane.stdout ? "stdout" : "stderr", bytes);
    } else {
      throw badPacket(lane);
    }
  }
  outlet.end();
}

/** `exec` on several places, or on one with `--json`. */
export async function execOnMany(
  list: string,
  words: string[],
  flags: ManyFlags & { workspace?: string; detach?: boolean; unsandboxed?: boolean },
) {
  if (flags.detach) warnOfInput();
  const request = commandOf(words);
  if (flags.unsandboxed) request.unsandboxed = true;
  const input = new SharedInput();
  // Nobody reads any more, as after `head`, and a command that never ends would run on unseen.
  process.stdout.once("error", () => {
    readerLeft = true;
    process.emit("SIGHUP", "SIGHUP");
  });

  const work: Work = async ({ target, label }, { talk, options, extra, places }): Promise<Outcome> => {
    const [pipe, failed] = [new PipeEnd(), new AbortController()];
    const width = Math.max(...places.map((place) => place.label.length));
    const fail = (error: unknown) => failed.abort(error);
    const attending = attend(
      pipe,
      input,
      flags.json ? kept(extra) : printed(label.padEnd(width)),
      fail,
    ).catch(fail);
    const signal = AbortSignal.any([failed.signal, options.signal]);
    const result = await talk.stream(STREAM_TOOL, { ...request, target }, pipe, { ...options, signal });
    await (signal.aborted && !result.ok ? within(DRAIN_MS, attending) : attending);
    for (const note of commandNotes(result)) notice(`${label.padEnd(width)} | tool-host: ${note}`);
    return failed.signal.aborted ? { ok: false, error: toFailure(failed.signal.reason) } : result;
  };
  const startJob: Work = async ({ target, label }, { talk, options }) => {
    const result = await talk.stream(
      STREAM_TOOL,
      { ...request, detach: true, target },
      new PipeEnd(),
      options,
    );
    if (!result.ok) return result;
    const job = JobInfo.parse(result.data);
    if (!flags.json) print(`${label} | ${job.jobId}`);
    return { ok: true, text: `Job ${job.jobId}: ${describeJobState(job)}.`, data: job };
  };
  return withAgent((agent) => sweep(agent, list, flags, flags.detach ? startJob : work), {
    workspace: flags.workspace,
    oneCall: true,
  });
}
