// Making a small file is mostly system time, so a second thread does it while this one decrypts and verifies.
import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { orUndefined } from "@tool-host/protocol";
import { type FileStats, HAS_FD_PATHS, PinnedFolder } from "@tool-host/system";
import { SMALL_BYTES } from "./wire.ts";

/** A thread takes files in runs of this many at most, each of which may keep a folder open. */
const RUN_FILES = 32;
const RUN_BYTES = 4 * SMALL_BYTES;
/** With this many runs waiting for the other thread, this one writes the next itself. */
const MAX_QUEUED = 4;
/** Starting a thread costs as much as writing this many files, so it is not started for fewer. */
const THREAD_FILES = 1000;
const IDLE_MS = 10_000;

const CREATE = fs.constants.O_WRONLY | fs.constants.O_CREAT | fs.constants.O_EXCL;

/** A file to make, somewhere in a staging folder. */
export interface HiddenFile {
  /** Held open until the file is settled, or else a real path. */
  folder: PinnedFolder | string;
  name: string;
  bytes: Buffer;
  mode: number;
  mtime: Date | undefined;
  /** Called once the file is whole, or with the reason why it is not. Part of it may then be there. */
  settle(outcome: FileStats | Error): void;
}

/** A path through a pinned folder, where the file's bytes end in its run, a mode, and a time in milliseconds. */
type Order = [at: string, end: number, mode: number, mtime: number | undefined];
/** An error loses its code on the way between threads, so it travels as data. */
type Outcome = FileStats | { code?: string; message: string };
type Reply = [Outcome[], ArrayBuffer];

/** Both threads run this. The other gets its text, so it may use nothing but its parameters. */
function writeRun(
  disk: typeof fs,
  orders: Order[],
  bytes: Uint8Array,
  open: (index: number) => number,
): Outcome[] {
  const now = new Date();
  return orders.map(([, end, wanted, mtime], index) => {
    try {
      const fd = open(index);
      try {
        for (let at = orders[index - 1]?.[1] ?? 0; at < end;) at += disk.writeSync(fd, bytes, at, end - at);
        if (mtime !== undefined) disk.futimesSync(fd, now, new Date(mtime));
        let stats = disk.fstatSync(fd);
        if ((stats.mode ^ wanted) & 0o7777) {
          disk.fchmodSync(fd, wanted & 0o7777);
          stats = disk.fstatSync(fd);
        }
        const { mode, uid, gid, size, mtimeMs, ino, nlink, birthtimeMs } = stats;
        return { mode, uid, gid, size, mtimeMs, ino, nlink, birthtimeMs };
      } finally {
        disk.closeSync(fd);
      }
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      return { code, message };
    }
  });
}

const PROGRAM = `
const disk = require("node:fs");
const port = require("node:worker_threads").workerData;
const writeRun = ${writeRun.toString()};
port.on("message", ([orders, buffer]) => {
  const open = (index) => disk.openSync(orders[index][0], ${CREATE}, orders[index][2] & 0o777);
  port.postMessage([writeRun(disk, orders, new Uint8Array(buffer), open), buffer], [buffer]);
});
port.postMessage(null);`;

/** All transfers of a process share one. It is used only where a path through a pinned folder needs no further proof. */
class WriterThread {
  private static current: WriterThread | undefined;
  private readonly port: MessagePort;
  private readonly idle: NodeJS.Timeout;
  private readonly waiting: ((outcomes: Outcome[] | Error) => void)[] = [];
  private readonly spare: ArrayBuffer[] = [];
  private isReady = false;

  private constructor() {
    const { port1, port2 } = new MessageChannel();
    const worker = new Worker(PROGRAM, {
      eval: true,
      workerData: port2,
      transferList: [port2],
      execArgv: [],
      env: {},
      trackUnmanagedFds: false,
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    });
    this.port = port1.on("message", (reply: Reply | null) => this.onReply(reply));
    this.idle = setTimeout(() => {
      if (this.waiting.length > 0) return void this.idle.refresh();
      this.retire();
      void worker.terminate();
    }, IDLE_MS);
    // Only after its end is it sure not to use a folder's descriptor again.
    worker.on("error", () => undefined).on("exit", () => this.onExit());
    for (const handle of [worker, this.port, this.idle]) handle.unref();
  }

  static start(): void {
    if (HAS_FD_PATHS && availableParallelism() > 1) this.current ??= orUndefined(() => new WriterThread());
    this.current?.idle.refresh();
  }

  /** The thread, if it has room for a run now. */
  static free(): WriterThread | undefined {
    return this.current?.hasRoom() ? this.current : undefined;
  }

  /** Takes `buffer` away, and gives another for the next run. */
  write(orders: Order[], buffer: ArrayBuffer, done: (outcomes: Outcome[] | Error) => void): ArrayBuffer {
    this.port.postMessage([orders, buffer], [buffer]);
    this.waiting.push(done);
    this.port.ref();
    return this.spare.pop() ?? new ArrayBuffer(RUN_BYTES);
  }

  hasRoom(): boolean {
    this.poll();
    return this.isReady && this.waiting.length < MAX_QUEUED;
  }

  private poll(): void {
    for (let reply; (reply = receiveMessageOnPort(this.port));) this.onReply(reply.message as Reply | null);
  }

  private onReply(reply: Reply | null): void {
    this.isReady = true;
    if (reply) {
      this.spare.push(reply[1]);
      this.waiting.shift()?.(reply[0]);
    }
    if (this.waiting.length === 0) this.port.unref();
    this.idle.refresh();
  }

  private retire(): void {
    if (WriterThread.current === this) WriterThread.current = undefined;
  }

  private onExit(): void {
    this.poll();
    this.retire();
    clearTimeout(this.idle);
    for (const done of this.waiting.splice(0)) done(new Error("The thread that writes files has ended."));
  }
}

/** Makes a transfer's small new files, in no set order. */
export class FileWriter {
  private readonly run: { file: HiddenFile; end: number }[] = [];
  private bytes = new Uint8Array(RUN_BYTES);
  /** Resolves when the other thread has settled the last run that it was given. */
  private away = Promise.resolve();

  constructor(expectedFiles: number) {
    if (expectedFiles >= THREAD_FILES) WriterThread.start();
  }

  /** The file's bytes are copied at once. */
  add(file: HiddenFile): void {
    const { length } = file.bytes;
    if (this.run.length === RUN_FILES || this.used + length > RUN_BYTES) this.write(WriterThread.free());
    this.bytes.set(file.bytes, this.used);
    this.run.push({ file, end: this.used + length });
  }

  /** Resolves once every file is settled. */
  flush(): Promise<void> {
    this.write(undefined);
    return this.away;
  }

  private get used(): number {
    return this.run.at(-1)?.end ?? 0;
  }

  private write(thread: WriterThread | undefined): void {
    const [run, pins] = [this.run.splice(0), new Map<string, PinnedFolder>()];
    const pinOf = ({ folder }: HiddenFile) => {
      if (typeof folder !== "string") return folder;
      const pin = pins.get(folder) ?? PinnedFolder.open(folder);
      pins.set(folder, pin);
      return pin;
    };
    const settle = (outcomes: Outcome[] | Error) => {
      for (const pin of pins.values()) pin.close();
      for (const [index, { file }] of run.entries()) {
        if (outcomes instanceof Error) file.settle(outcomes);
        else {
          const outcome = outcomes[index] as Outcome;
          file.settle("ino" in outcome ? outcome : Object.assign(new Error(), outcome));
        }
      }
    };
    let orders: Order[];
    try {
      for (const folder of new Set(run.map(({ file }) => file.folder)))
        if (typeof folder !== "string") folder.verify();
      orders = run.map(({ file, end }) => [pinOf(file).at(file.name), end, file.mode, file.mtime?.getTime()]);
    } catch (error) {
      return settle(error as Error);
    }
    if (thread) {
      this.away = new Promise((resolve) => {
        const done = (outcomes: Outcome[] | Error) => resolve(settle(outcomes));
        this.bytes = new Uint8Array(thread.write(orders, this.bytes.buffer, done));
      });
      return;
    }
    const open = (index: number) => {
      const { file } = run[index] as (typeof run)[number];
      return pinOf(file).openEntry(file.name, CREATE, file.mode & 0o777);
    };
    settle(writeRun(fs, orders, this.bytes, open));
  }
}
