/// <reference lib="es2024.arraybuffer" />
import * as fs from "node:fs";
import { performance } from "node:perf_hooks";
import { promisify } from "node:util";
import { orUndefined } from "@tool-host/protocol";
import { HAS_FD_PATHS } from "./pinned-folder.ts";

const write = promisify(fs.write);

/** One run is written while the next is gathered. */
const RUN_BYTES = 2 * 1024 * 1024;
/** ext4 and XFS. Elsewhere a direct write may skip compression, or wait for a server. */
const DIRECT_TYPES = [0xef53, 0x58465342];
/** A run is late if the process sat idle over it for longer than the cache could have cost. */
const LATE_MS = 2;
/** With this many more runs late than on time, the disk is slow and has not just stalled. */
const MAX_LATE_RUNS = 32;

/** The same file, opened so that writes go past the system's cache. */
function openDirect(fd: number): number | undefined {
  if (!HAS_FD_PATHS) return undefined;
  const path = `/proc/self/fd/${fd}`;
  return orUndefined(() =>
    DIRECT_TYPES.includes(fs.statfsSync(path).type)
      ? fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_DIRECT)
      : undefined,
  );
}

/**
 * Fills a very large new file from the thread pool, while its next bytes arrive. It goes straight to a disk that keeps
 * up, since finding pages for the cache can take more processor time than decrypting and hashing together.
 */
export class WriteBehind {
  /** A resizable buffer begins on a page, as a direct write needs, and can be given back at once. */
  private readonly memory = new ArrayBuffer(2 * RUN_BYTES, { maxByteLength: 2 * RUN_BYTES });
  private readonly direct: number | undefined;
  private isDirect = true;
  private lateRuns = 0;
  /** Where in the file the run that is being gathered begins. */
  private position = 0;
  private gathered = 0;
  /** One that has failed stays here. */
  private writing = Promise.resolve();

  constructor(private readonly fd: number) {
    this.direct = openDirect(fd);
  }

  /** `bytes` may be used again once this resolves. It rejects if an earlier write has failed. */
  async add(bytes: Uint8Array): Promise<void> {
    for (let at = 0; at < bytes.length;) {
      const part = bytes.subarray(at, at + RUN_BYTES - this.gathered);
      this.run(RUN_BYTES).set(part, this.gathered);
      at += part.length;
      if ((this.gathered += part.length) === RUN_BYTES) await this.startWrite();
    }
  }

  /** Resolves when all that was added is written. */
  async finish(): Promise<void> {
    await this.startWrite();
    await this.writing;
  }

  /** Once this resolves, nothing uses the file any more. */
  async close(): Promise<void> {
    await this.writing.catch(() => undefined);
    this.memory.resize(0);
    if (this.direct !== undefined) fs.closeSync(this.direct);
  }

  private run(length: number): Uint8Array {
    return new Uint8Array(this.memory, this.position % (2 * RUN_BYTES), length);
  }

  private async startWrite(): Promise<void> {
    const before = performance.eventLoopUtilization();
    await this.writing;
    const isLate = performance.eventLoopUtilization(before).idle > LATE_MS;
    this.lateRuns = Math.max(0, this.lateRuns + (isLate ? 1 : -1));
    if (this.lateRuns >= MAX_LATE_RUNS) this.isDirect = false;
    this.writing = this.write(this.run(this.gathered), this.position);
    this.writing.catch(() => undefined);
    this.position += this.gathered;
    this.gathered = 0;
  }

  private async write(run: Uint8Array, position: number): Promise<void> {
    let done = run.length === RUN_BYTES ? await this.writeDirect(run, position) : 0;
    // A disk that fills up first takes a part, and gives its error only for the rest.
    while (done < run.length)
      done += (await write(this.fd, run, done, run.length - done, position + done)).bytesWritten;
  }

  /** Resolves to how many bytes were taken. */
  private async writeDirect(run: Uint8Array, position: number): Promise<number> {
    if (this.direct === undefined || !this.isDirect) return 0;
    try {
      return (await write(this.direct, run, 0, run.length, position)).bytesWritten;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EINVAL") throw error;
      this.isDirect = false;
      return 0;
    }
  }
}
