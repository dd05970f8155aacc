import { Changes, messageOf, ToolHostError } from "@tool-host/protocol";

const MAX_BYTES = 16 * 1024 * 1024;

/** This process's stdin, kept so that every machine gets all of it, also one whose turn comes late. A keyboard gives none. */
export class SharedInput {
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
        if ((size += chunk.length) > MAX_BYTES) break;
        this.chunks.push(chunk);
        this.changes.notify();
      }
      const tooLong = `Input for several machines can be ${MAX_BYTES / 2 ** 20} MiB at most, so the command was stopped. Push a file instead.`;
      this.end = size <= MAX_BYTES || new ToolHostError("LimitExceeded", tooLong);
    } catch (error) {
      this.end = new ToolHostError(
        "FileIoError",
        `The input could not be read (${messageOf(error)}), so the command was stopped.`,
      );
    }
    this.changes.notify();
  }
}
