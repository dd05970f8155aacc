import type { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { deferred, MAX_PACKET_BYTES, type Pipe, unlessAborted, within } from "@tool-host/protocol";
import type { Child, Exit } from "@tool-host/system";
import { badPacket, decodeSize, INPUT_PACKET_BYTES, INPUT_PACKETS, Lane } from "./stream-lanes.ts";

/** After the exit, output that a process in the background holds open is followed until it pauses for this long. */
const LINGER_MS = 250;
const KEPT_BYTES = 4096;
const CREDIT_BATCH = INPUT_PACKETS / 8;

/** Resolves when the program may be given input. Its question is withdrawn when `signal` aborts. */
type TypingPermit = (signal: AbortSignal) => Promise<void>;

/** One output of a child, sent no faster than the caller takes it. */
class Outlet {
  readonly done: Promise<void>;
  /** The end of what was sent. */
  tail: Buffer = Buffer.alloc(0);
  private ended = false;
  private sending = false;
  private sent = 0;

  constructor(stream: Readable, lane: number, pipe: Pipe) {
    this.done = this.pump(stream, lane, pipe);
  }

  /** Resolves when the output has ended or paused. Waiting for a slow caller is no pause. */
  async drain(): Promise<void> {
    for (let before = -1; !this.ended && (this.sending || before < this.sent);) {
      before = this.sent;
      if (
        await within(
          LINGER_MS,
          this.done.then(() => true),
        )
      )
        return;
      // On a busy machine the timer can come before the event loop has polled the pipe.
      await nextTurn();
      await nextTurn();
    }
  }

  private async pump(stream: Readable, lane: number, pipe: Pipe): Promise<void> {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      this.sending = true;
      this.tail = (chunk.length < KEPT_BYTES ? Buffer.concat([this.tail, chunk]) : chunk).subarray(
        -KEPT_BYTES,
      );
      for (let at = 0; at < chunk.length; at += MAX_PACKET_BYTES)
        await pipe.send(lane, chunk.subarray(at, at + MAX_PACKET_BYTES));
      this.sending = false;
      this.sent++;
    }
    this.ended = true;
  }
}

/** Gives the child what the caller sends, until the pipe closes. Rejects on a bad packet or a refusal. */
async function feed(child: Child, pipe: Pipe, permit: () => Promise<void>): Promise<void> {
  let [credit, taken, ended] = [0, 0, false];
  let permitted: Promise<void> | undefined;
  const grant = (packets: number) => {
    credit += packets;
    pipe.send(Lane.credit, Buffer.of(packets)).catch(() => undefined); // It fails only when the call is over.
  };
  // A program that has closed its input earns no more credit, so the caller stops sending.
  const written = (error: unknown) => {
    if (!error && ++taken % CREDIT_BATCH === 0) grant(CREDIT_BATCH);
  };

  grant(INPUT_PACKETS);
  for (let packet; (packet = await pipe.receive());) {
    const { lane, bytes } = packet;
    if (lane === Lane.stdin && !ended && credit-- > 0 && bytes.length <= INPUT_PACKET_BYTES) {
      await (permitted ??= permit());
      child.stdin?.write(bytes, written);
    } else if (lane === Lane.endOfInput && !ended && bytes.length === 0) {
      ended = true;
      child.stdin?.end();
    } else if (lane === Lane.resize && child.resize) {
      child.resize(decodeSize(bytes));
    } else {
      throw badPacket(lane);
    }
  }
}

/** Joins a child to a pipe until it has exited and its output is sent. Any other way out ends its whole tree. */
export async function streamChild(
  child: Child,
  pipe: Pipe,
  permit: TypingPermit,
  signal: AbortSignal,
): Promise<{ exit: Exit; lastOutput: string }> {
  const [over, failure] = [new AbortController(), deferred<never>()];
  feed(child, pipe, () => permit(over.signal)).catch(failure.reject);
  const outlets = [new Outlet(child.stdout, Lane.stdout, pipe)];
  if (child.stderr) outlets.push(new Outlet(child.stderr, Lane.stderr, pipe));
  for (const { done } of outlets) done.catch(failure.reject);
  const finished = child.exit.then(async (exit) => {
    await Promise.all(outlets.map((outlet) => outlet.drain()));
    return { exit, lastOutput: outlets.map(({ tail }) => tail.toString()).join("\n") };
  });
  try {
    return await unlessAborted(Promise.race([failure.promise, finished]), signal);
  } catch (error) {
    over.abort();
    // Before its input is closed, or the program would take what it has read so far for the whole.
    await child.end();
    throw error;
  } finally {
    over.abort();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
  }
}
