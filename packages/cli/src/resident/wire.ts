// What a client and a resident say to each other. Both are of one build and one user, so nothing is checked or versioned.
import type { Socket } from "node:net";
import type { OutputName } from "../streaming/program.ts";
import type { Invoker } from "../terminal/invoker.ts";

export type InputName = "stdin" | "keyboard";
export type { OutputName };

/** The signals that a client passes on to its command. */
export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
export type EndingSignal = (typeof ENDING_SIGNALS)[number];

export interface Screen {
  columns: number;
  rows: number;
}

export interface StreamFault {
  code?: string;
  message: string;
}

/** A command, and all that it may ask about the process that it would have run in. */
export interface Invocation {
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  inputKind: ReturnType<Invoker["inputKind"]>;
  /** The inputs that are terminals. */
  terminals: InputName[];
  /** The outputs that are. */
  screens: Partial<Record<OutputName, Screen>>;
}

export type FromClient =
  | { type: "run"; invocation: Invocation }
  | { type: "stop" }
  /** Answers `read`, with bytes. */
  | { type: "input"; name: InputName }
  | { type: "inputEnded"; name: InputName; fault?: StreamFault }
  /** Answers `write`, in order. */
  | { type: "written"; name: OutputName; fault?: StreamFault }
  | { type: "resized"; name: OutputName; screen: Screen }
  | { type: "signal"; signal: EndingSignal }
  | { type: "suspended" | "continued" };

export type FromResident =
  /** It is this client's alone. Until then, the client sends no command. */
  | { type: "ready"; mark: string }
  /** The client may read until it has sent that many chunks in all. */
  | { type: "read"; name: InputName; upTo: number }
  | { type: "close"; name: InputName }
  | { type: "rawInput"; name: InputName; isRaw: boolean }
  | { type: "rawOutput" }
  /** With bytes. */
  | { type: "write"; name: OutputName }
  /** Answers `signal`. */
  | { type: "heard" }
  /** Ctrl-Z was typed in raw mode. */
  | { type: "suspend" }
  /** The command may now take leases on that machine. */
  | { type: "reached"; machineId: string }
  | { type: "exit"; status: number | EndingSignal };

/** Two lengths: of a message's JSON, and of the bytes that follow it. */
const HEADER_BYTES = 8;

export class Wire<Incoming, Outgoing> {
  private chunks: Buffer[] = [];
  private size = 0;
  private needed = HEADER_BYTES;

  constructor(
    readonly socket: Socket,
    public hear: (message: Incoming, bytes: Buffer) => void,
  ) {
    socket.on("data", (chunk: Buffer) => this.take(chunk)).on("error", () => undefined); // `close` follows.
  }

  /** `sent` is called when the system has taken it, or never will. */
  send(message: Outgoing, bytes?: Uint8Array, sent?: () => void): void {
    const head = Buffer.from(" ".repeat(HEADER_BYTES) + JSON.stringify(message));
    head.writeUInt32LE(head.length - HEADER_BYTES, 0);
    head.writeUInt32LE(bytes?.length ?? 0, 4);
    this.socket.cork();
    if (bytes) this.socket.write(head);
    this.socket.write(bytes ?? head, sent);
    this.socket.uncork();
  }

  take(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    while (this.size >= this.needed) {
      const [first = chunk, second] = this.chunks;
      const all = second ? Buffer.concat(this.chunks) : first;
      const jsonEnd = HEADER_BYTES + all.readUInt32LE(0);
      const end = jsonEnd + all.readUInt32LE(4);
      const isWhole = all.length >= end;
      const rest = isWhole ? all.subarray(end) : all;
      [this.chunks, this.size] = [rest.length > 0 ? [rest] : [], rest.length];
      this.needed = isWhole ? HEADER_BYTES : end;
      if (isWhole)
        this.hear(
          JSON.parse(all.toString("utf8", HEADER_BYTES, jsonEnd)) as Incoming,
          all.subarray(jsonEnd, end),
        );
    }
  }
}
