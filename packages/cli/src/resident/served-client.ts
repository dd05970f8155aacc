import { readSync } from "node:fs";
import { deferred, systemCode } from "@tool-host/protocol";
import { type Invoker, ownProcess, setInvoker } from "../terminal/invoker.ts";
import { ClientInput, ClientOutput, type Send } from "./client-streams.ts";
import type {
  EndingSignal,
  FromClient,
  FromResident,
  InputName,
  Invocation,
  OutputName,
  Wire,
} from "./wire.ts";

export type ResidentWire = Wire<FromClient, FromResident>;

const SUSPENDED_POLL_MS = 50;

/** Gives this process those variables, arguments and streams. Returns what it had, to be put back. */
function become(like: { env: NodeJS.ProcessEnv; argv: string[]; streams: PropertyDescriptorMap }) {
  const {
    stdin = {},
    stdout = {},
    stderr = {},
  } = Object.getOwnPropertyDescriptors(process) as PropertyDescriptorMap;
  const former = { env: { ...process.env }, argv: process.argv, streams: { stdin, stdout, stderr } };
  Object.defineProperties(process, like.streams);
  process.argv = like.argv;
  for (const name of Object.keys(former.env))
    if (!Object.hasOwn(like.env, name)) Reflect.deleteProperty(process.env, name);
  for (const [name, value] of Object.entries(like.env))
    if (former.env[name] !== value) process.env[name] = value;
  return former;
}

/**
 * One client, for whose command this process stands in for the client's own. That is why a resident serves one at a time:
 * the commands know nothing of it, and nothing of one client is there for another to meet.
 */
export class ServedClient implements Invoker {
  /** Settles when the client is to exit, or has. */
  readonly exited = deferred<number | EndingSignal>();
  private readonly inputs: Partial<Record<InputName, ClientInput>>;
  private readonly outputs: Record<OutputName, ClientOutput>;
  private readonly former;
  private isOver = false;
  private isSuspended = false;

  /** `onSignal` is to pass a signal on to the command. */
  constructor(
    private readonly wire: ResidentWire,
    private readonly invocation: Invocation,
    private readonly onSignal: (signal: EndingSignal) => void,
  ) {
    const { args, env, terminals, screens } = invocation;
    const stdin = new ClientInput("stdin", terminals.includes("stdin") || undefined, this.send);
    if (invocation.inputKind === "null") stdin.push(null);
    const stdout = new ClientOutput("stdout", screens.stdout, this.send);
    const stderr = new ClientOutput("stderr", screens.stderr, this.send);
    [this.inputs, this.outputs] = [{ stdin }, { stdout, stderr }];
    const streams = { stdin: { value: stdin }, stdout: { value: stdout }, stderr: { value: stderr } };
    this.former = become({ env, argv: [...process.argv.slice(0, 2), ...args], streams });
    setInvoker(this);
    wire.hear = (message, bytes) => this.hear(message, bytes);
    wire.socket.once("close", () => this.abandon());
  }

  readonly send: Send = (message, bytes) => {
    if (!this.isOver) this.wire.send(message, bytes);
  };

  inputKind() {
    return this.invocation.inputKind;
  }

  openKeyboard(): ClientInput {
    if (!this.invocation.terminals.includes("keyboard")) throw new Error("There is no terminal.");
    return (this.inputs.keyboard = new ClientInput("keyboard", true, this.send));
  }

  makeOutputRaw(): void {
    this.send({ type: "rawOutput" });
  }

  exit(status = process.exitCode): void {
    this.exited.resolve(Number(status ?? 0));
  }

  async flush(): Promise<void> {
    await Promise.all([this.outputs.stdout.flush(), this.outputs.stderr.flush()]);
  }

  /** Has the client exit. Whatever the command still writes is lost, as after a process's end. */
  dismiss(status: number | EndingSignal): Promise<void> {
    this.close();
    return new Promise((sent) => this.wire.send({ type: "exit", status }, undefined, sent));
  }

  /** Leaves nothing of the client in this process. */
  forget(): void {
    become(this.former);
    setInvoker(ownProcess);
    process.exitCode = undefined;
  }

  private close(): void {
    this.isOver = true;
    this.outputs.stdout.close();
    this.outputs.stderr.close();
  }

  /** To the command, a client that was killed is a terminal that was closed. */
  private abandon(): void {
    if (this.isOver) return;
    this.close();
    this.onSignal("SIGHUP");
    this.exited.resolve("SIGHUP");
  }

  private hear(message: FromClient, bytes: Buffer): unknown {
    if (this.isOver) return undefined;
    switch (message.type) {
      case "input":
        return this.inputs[message.name]?.deliver(bytes);
      case "inputEnded":
        return this.inputs[message.name]?.finish(message.fault);
      case "written":
        return this.outputs[message.name].confirm(message.fault);
      case "resized":
        return this.outputs[message.name].resize(message.screen);
      case "signal":
        this.send({ type: "heard" });
        return this.onSignal(message.signal);
      case "suspended":
        this.isSuspended = true;
        return setImmediate(() => this.sleepWhileSuspended());
      case "continued":
        this.isSuspended = false;
        return process.emit("SIGCONT", "SIGCONT");
      default:
        return undefined;
    }
  }

  /** Holds the whole process still until the client speaks or is gone. After SIGSTOP, it would never learn of the latter. */
  private sleepWhileSuspended(): void {
    const { fd } = (Reflect.get(this.wire.socket, "_handle") ?? {}) as { fd?: number };
    const [byte, never] = [Buffer.alloc(1), new Int32Array(new SharedArrayBuffer(4))];
    while (this.isSuspended && fd !== undefined) {
      try {
        if (readSync(fd, byte) === 0) return;
        this.wire.take(Buffer.from(byte));
      } catch (error) {
        if (systemCode(error) !== "EAGAIN") return;
        Atomics.wait(never, 0, 0, SUSPENDED_POLL_MS);
      }
    }
  }
}
