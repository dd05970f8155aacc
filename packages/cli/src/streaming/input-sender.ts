import { Transform } from "node:stream";
import { INPUT_PACKET_BYTES, Lane } from "@tool-host/capabilities/shell";
import { Changes, type Pipe } from "@tool-host/protocol";

/** Reading goes on this far past what can be sent, so that the way out of a dead link is still seen. */
const READ_AHEAD_BYTES = 1024 * 1024;

/** A program's input. It is sent as far as the program has given credit for it. */
export class InputLane {
  private credit = 0;
  private readonly granted = new Changes();

  constructor(private readonly pipe: Pipe) {}

  grant(packets: number): void {
    this.credit += packets;
    this.granted.notify();
  }

  async send(source: AsyncIterable<Buffer>): Promise<void> {
    for await (const bytes of source) {
      for (let at = 0; at < bytes.length; at += INPUT_PACKET_BYTES) {
        while (this.credit === 0) await this.granted.next();
        this.credit--;
        await this.pipe.send(Lane.stdin, bytes.subarray(at, at + INPUT_PACKET_BYTES));
      }
    }
    await this.pipe.send(Lane.endOfInput, Buffer.alloc(0));
  }
}

/** Joins this process's stdin to one program's input. */
export class InputSender {
  private state: "unstarted" | "started" | "stopped" = "unstarted";
  private readonly queue: Transform;

  constructor(
    readonly lane: InputLane,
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
    this.lane.send(this.queue).catch(() => undefined); // The call is over, and its result says why.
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
