import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { within } from "@tool-host/protocol";
import type { Child } from "@tool-host/system";

const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;
const KEPT_STDERR_CHARACTERS = 16_384;
/** How long output may go on after the exit. Whatever the server left behind may hold its pipes for ever. */
const LAST_OUTPUT_MS = 200;

/**
 * MCP over a child's stdin and stdout. Unlike the SDK's own transport, it ends the whole process tree, as `npx` needs,
 * and the server does not share the terminal's Ctrl-C.
 */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why it closed, unless it was asked to. */
  ending: string | undefined;
  stderr = "";

  private readonly buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  private closing: Promise<unknown> | undefined;

  constructor(private readonly child: Child) {}

  start(): Promise<void> {
    const { stdout, stderr, exit } = this.child;
    stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    stderr?.setEncoding("utf8");
    stderr?.on("data", (text: string) => (this.stderr = (this.stderr + text).slice(-KEPT_STDERR_CHARACTERS)));
    const read = [stdout, stderr ?? stdout].map((each) => new Promise((done) => each.once("close", done)));
    void exit.then(async ({ code }) => {
      await within(LAST_OUTPUT_MS, Promise.all(read));
      await this.close(`it exited with status ${code}`);
    });
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.child.stdin?.write(serializeMessage(message));
    return Promise.resolve();
  }

  async close(ending?: string): Promise<void> {
    if (!this.closing) {
      this.ending = ending;
      this.child.stdin?.end();
      this.closing = this.child.end();
      this.onclose?.();
    }
    await this.closing;
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch {
      void this.close("it sent a message of over 32 MiB");
    }
    for (;;) {
      try {
        const message = this.buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers also log to stdout.
      }
    }
  }
}
