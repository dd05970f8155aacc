// A client's streams, as its command sees them in the resident.
import { EventEmitter } from "node:events";
import { Readable } from "node:stream";
import type { FromResident, InputName, OutputName, Screen, StreamFault } from "./wire.ts";

export type Send = (message: FromResident, bytes?: Uint8Array) => void;

/** Of 64 KiB each. Asking for one at a time would leave both processes waiting for each other. */
const CHUNKS_AHEAD = 8;

const errorOf = ({ code, message }: StreamFault) => Object.assign(new Error(message), { code });

/** The client reads only while the command does, so what is typed ahead or piped on stays for the next program. */
export class ClientInput extends Readable {
  isRaw = false;
  private received = 0;
  private allowed = 0;
  private isWanted = false;

  constructor(
    private readonly name: InputName,
    readonly isTTY: true | undefined,
    private readonly send: Send,
  ) {
    super({ highWaterMark: 0 });
    this.on("pause", () => isTTY && this.allow(0));
    this.on("resume", () => this.isWanted && this._read());
  }

  override _read(): void {
    this.isWanted = true;
    if (this.isTTY && this.readableFlowing === false && this.listenerCount("readable") === 0) return;
    const chunks = this.isTTY ? 1 : CHUNKS_AHEAD;
    if (this.allowed - this.received <= chunks / 2) this.allow(chunks);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.send({ type: "close", name: this.name });
    done(error);
  }

  setRawMode(isRaw: boolean): this {
    this.isRaw = isRaw;
    if (this.isTTY && !this.destroyed) this.send({ type: "rawInput", name: this.name, isRaw });
    return this;
  }

  deliver(bytes: Buffer): void {
    this.isWanted = false;
    this.received++;
    this.push(bytes);
  }

  finish(fault: StreamFault | undefined): void {
    if (fault) this.destroy(errorOf(fault));
    else this.push(null);
  }

  private allow(chunks: number): void {
    this.allowed = this.received + chunks;
    this.send({ type: "read", name: this.name, upTo: this.allowed });
  }
}

type Written = (error?: Error) => void;

/** Not a `Writable`, which would hold a write back until the last is done, and let the other output overtake it. */
export class ClientOutput extends EventEmitter {
  readonly isTTY: true | undefined;
  columns: number | undefined;
  rows: number | undefined;
  private readonly pending: (Written | undefined)[] = [];
  private isClosed = false;

  constructor(
    private readonly name: OutputName,
    screen: Screen | undefined,
    private readonly send: Send,
  ) {
    super();
    this.isTTY = screen && true;
    if (screen) this.resize(screen);
  }

  /** `written` is called when the client has written it. */
  write(chunk: string | Uint8Array, written?: Written): boolean {
    this.pending.push(written);
    if (this.isClosed) setImmediate(() => this.close());
    else
      this.send({ type: "write", name: this.name }, typeof chunk === "string" ? Buffer.from(chunk) : chunk);
    return true;
  }

  async flush(): Promise<void> {
    if (this.pending.length > 0) await new Promise((done) => this.write("", done));
  }

  confirm(fault: StreamFault | undefined): void {
    const error = fault && errorOf(fault);
    this.pending.shift()?.(error);
    if (error && this.listenerCount("error") > 0) this.emit("error", error);
  }

  resize({ columns, rows }: Screen): void {
    [this.columns, this.rows] = [columns, rows];
    this.emit("resize");
  }

  close(): void {
    this.isClosed = true;
    while (this.pending.length > 0) this.confirm({ code: "EPIPE", message: "write EPIPE" });
  }
}
