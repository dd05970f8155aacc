import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { makePrivateFolder } from "@tool-host/platform";
import { type Allowance, hasCode, messageOf, systemCode } from "@tool-host/protocol";

export const MAX_SPILL_MIB = 100;

/** A terminal's output from its start, for ReadFile to page. Writes wait for the disk, which holds the command back. */
export class SpillFile {
  /** How many characters it holds. */
  length = 0;
  /** Why it takes no more, once that is so. */
  stopped: string | undefined;
  private fd: number | undefined;

  /** `disk` is this file's part of what all of an agent's output files may take. */
  constructor(
    readonly path: string,
    private room = MAX_SPILL_MIB << 20,
    private readonly disk?: Allowance,
  ) {}

  append(text: string): void {
    if (this.stopped !== undefined) return;
    let bytes = Buffer.from(text);
    const fits = bytes.length <= this.room;
    if (!fits) {
      let end = this.room;
      while (((bytes[end] ?? 0) & 0xc0) === 0x80) end--; // Back to the start of a character.
      bytes = bytes.subarray(0, end);
    }
    try {
      this.disk?.take(bytes.length);
      if (this.fd === undefined) makePrivateFolder(dirname(this.path));
      writeFileSync((this.fd ??= openSync(this.path, "ax", 0o600)), bytes);
      this.room -= bytes.length;
      this.length += fits ? text.length : bytes.toString().length;
      if (!fits) this.stop(`it is limited to ${MAX_SPILL_MIB} MiB`);
    } catch (error) {
      if (hasCode(error, "LimitExceeded")) this.stop(error.message);
      else this.stop(`writing failed with ${systemCode(error) ?? messageOf(error)}`);
    }
  }

  stop(reason: string): void {
    this.stopped ??= reason;
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  remove(): void {
    this.stop("it was removed");
    try {
      if (this.length > 0) rmSync(this.path, { force: true });
    } catch {
      // Windows keeps a file that is being read. It goes with the lease's folder.
    }
    this.length = 0;
    this.disk?.release();
  }
}
