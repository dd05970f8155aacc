// A client's part in a command: it reads, writes and sets its terminal when the resident says so, and passes signals on.
import { fstatSync } from "node:fs";
import type { ReadStream } from "node:tty";
import { ownProcess } from "../terminal/invoker.ts";
import { attempt } from "./roster.ts";
import {
  ENDING_SIGNALS,
  type EndingSignal,
  type FromClient,
  type FromResident,
  type InputName,
  type Invocation,
  type OutputName,
  type StreamFault,
  type Wire,
} from "./wire.ts";

export type ClientWire = Wire<FromResident, FromClient>;

/** The resident ended, or stopped answering, before its command did. */
export interface Loss {
  mark: string;
  machineIds: string[];
}

/** How long a resident gets to show that it has heard a signal. */
const SIGNAL_MS = 3_000;

const faultOf = (error: NodeJS.ErrnoException | null | undefined): StreamFault | undefined =>
  error ? { code: error.code, message: error.message } : undefined;

/** node:tty is loaded only where there may be a terminal. */
const isatty = (fd: number) =>
  attempt(() => fstatSync(fd).isCharacterDevice()) && process.getBuiltinModule("node:tty").isatty(fd);

function screenOf(name: OutputName) {
  const { columns, rows } = process[name];
  return { columns, rows };
}

interface Input {
  stream: ReadStream;
  /** In chunks. */
  sent: number;
  allowed: number;
}

class Relay {
  private readonly inputs = new Map<InputName, Input>();
  private readonly outputs = new Set<OutputName>();
  private readonly machineIds: string[] = [];
  private unheard: NodeJS.Timeout | undefined;

  constructor(private readonly wire: ClientWire) {}

  /** Resolves only if the resident is lost. Otherwise this process ends as the command does. */
  run(args: string[], cwd: string): Promise<string[]> {
    const { wire } = this;
    wire.hear = (message, bytes) => this.hear(message, bytes);
    wire.send({ type: "run", invocation: { args, env: process.env, cwd, ...this.describeStreams() } });
    for (const signal of ENDING_SIGNALS) process.on(signal, () => this.passOn(signal));
    process.once("SIGTSTP", this.suspend);
    return new Promise((lost) => wire.socket.once("close", () => (this.letGo(), lost(this.machineIds))));
  }

  private describeStreams(): Pick<Invocation, "inputKind" | "terminals" | "screens"> {
    const screens: Invocation["screens"] = {};
    for (const name of [isatty(1) && "stdout", isatty(2) && "stderr"] as const) {
      if (!name) continue;
      screens[name] = screenOf(name);
      process[name].on("resize", () => this.wire.send({ type: "resized", name, screen: screenOf(name) }));
    }
    const hasKeyboard = !isatty(0) && isatty(2) && attempt(() => ownProcess.openKeyboard().destroy());
    const terminals: InputName[] = isatty(0) ? ["stdin"] : hasKeyboard ? ["keyboard"] : [];
    return { inputKind: ownProcess.inputKind(), terminals, screens };
  }

  private hear(message: FromResident, bytes: Buffer): unknown {
    switch (message.type) {
      case "write":
        return this.write(message.name, bytes);
      case "read":
        return this.read(this.input(message.name), message.upTo);
      case "close":
        this.inputs.get(message.name)?.stream.destroy();
        return this.inputs.delete(message.name);
      case "rawInput":
        return this.input(message.name).stream.setRawMode(message.isRaw);
      case "rawOutput":
        return ownProcess.makeOutputRaw();
      case "reached":
        return this.machineIds.push(message.machineId);
      case "heard":
        clearTimeout(this.unheard);
        return (this.unheard = undefined);
      case "suspend":
        return this.suspend();
      case "exit":
        if (typeof message.status === "number") process.exit(message.status);
        this.letGo();
        return process.kill(process.pid, message.status);
      default:
        return undefined;
    }
  }

  private write(name: OutputName, bytes: Buffer): void {
    if (!this.outputs.has(name)) process[name].on("error", () => undefined); // The write is told.
    this.outputs.add(name);
    process[name].write(bytes, (error) => this.wire.send({ type: "written", name, fault: faultOf(error) }));
  }

  private read(input: Input, upTo: number): void {
    input.allowed = upTo;
    if (input.sent < upTo) input.stream.resume();
    else input.stream.pause();
  }

  /** Opened on first use. */
  private input(name: InputName): Input {
    const open = this.inputs.get(name);
    if (open) return open;
    const stream = name === "stdin" ? process.stdin : ownProcess.openKeyboard();
    const input = { stream, sent: 0, allowed: 0 };
    const ended = (error?: Error) => this.wire.send({ type: "inputEnded", name, fault: faultOf(error) });
    stream.pause().on("end", ended).on("error", ended);
    stream.on("data", (bytes: Buffer) => {
      if (++input.sent >= input.allowed) stream.pause();
      this.wire.send({ type: "input", name }, bytes);
    });
    this.inputs.set(name, input);
    return input;
  }

  private passOn(signal: EndingSignal): void {
    this.wire.send({ type: "signal", signal });
    this.unheard ??= setTimeout(() => this.wire.socket.destroy(), SIGNAL_MS);
  }

  /** Ctrl-Z stops the command's process too. */
  private readonly suspend = (): void => {
    process.off("SIGTSTP", this.suspend);
    this.wire.send({ type: "suspended" }, undefined, () => {
      process.kill(process.pid, "SIGTSTP");
      this.wire.send({ type: "continued" });
      this.unheard?.refresh();
      process.once("SIGTSTP", this.suspend);
    });
  };

  private letGo(): void {
    clearTimeout(this.unheard);
    for (const signal of [...ENDING_SIGNALS, "SIGTSTP"]) process.removeAllListeners(signal);
    for (const { stream } of this.inputs.values())
      (stream.isRaw ? stream.setRawMode(false) : stream).destroy();
  }
}

export const relay = (wire: ClientWire, args: string[], cwd: string) => new Relay(wire).run(args, cwd);
