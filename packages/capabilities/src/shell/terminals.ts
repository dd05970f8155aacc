import { randomUUID } from "node:crypto";
import { join } from "node:path";
import {
  type CommandEnding,
  type Confinement,
  isAmong,
  type LeaseContext,
  type ProgramFilter,
  type Resource,
} from "@tool-host/core";
import {
  type Allowance,
  maskSecrets,
  throwIfAborted,
  ToolHostError,
  unlessAborted,
  visible,
} from "@tool-host/protocol";
import {
  type Child,
  commandEnvironment,
  Emulator,
  Overwrites,
  PipeScreen,
  Processes,
  shellInvocation,
} from "@tool-host/system";
import { Capture, Transcript } from "./capture.ts";
import { OutputStore, SpillFile } from "./output-store.ts";
import { Terminal } from "./terminal.ts";

export const MAX_TERMINALS = 32;
export const SCREEN = { columns: 120, rows: 40 };
/** The heap that a terminal takes apart from its command line and output. */
const TERMINAL_WEIGHT = 16 * 1024;
/** Old output files go when this part of the room for them is taken, which leaves enough for one of the largest. */
const CROWDED = 0.9;

export interface TerminalRequest {
  command: string;
  shell: string;
  folder: string;
  /** What the command reads from. */
  input: "nothing" | "pipe" | "pty";
  timeoutMs: number | undefined;
  maxOutputChars: number;
  textChars: number;
  /** Called at the last moment. It throws if the command may no longer start. */
  confine(): Confinement | undefined;
}

/** Whether there is still a reason to come back to a terminal whose command has ended. */
function isWorthKeeping({ capture }: Terminal): boolean {
  return !capture.ended || capture.store.unread > 0 || (capture.store.spill?.length ?? 0) > 0;
}

/** The terminals of one lease. */
export class Terminals implements Resource {
  private readonly processes: Processes;
  /** Oldest first. */
  private readonly terminals = new Map<string, Terminal>();
  private starting = 0;
  private isClosed = false;

  constructor(private readonly lease: LeaseContext) {
    this.processes = lease.use(Processes);
  }

  get(id: string): Terminal {
    const terminal = this.terminals.get(id);
    if (terminal) return terminal;
    const running = this.running().map((each) => each.id);
    throw new ToolHostError(
      "TerminalNotFound",
      `There is no terminal ${visible(id.slice(0, 64))}: it ended long ago, or with an earlier lease. ` +
        (running.length > 0 ? `Running now: ${running.join(", ")}.` : "Start the command again with Exec."),
    );
  }

  /** One that has been forgotten went with its lease. */
  endingOf(id: string): Promise<CommandEnding> {
    return this.terminals.get(id)?.ending() ?? Promise.resolve({ status: "killed" });
  }

  async start(request: TerminalRequest, signal: AbortSignal): Promise<Terminal> {
    const running = this.running();
    if (running.length + this.starting >= MAX_TERMINALS) {
      throw new ToolHostError(
        "LimitExceeded",
        `${MAX_TERMINALS} commands are running, which is the most for one lease. ` +
          `Wait for one, or end one with WriteStdin's kill (${running.map(({ id }) => id).join(", ")}).`,
      );
    }
    this.forgetOld();
    this.makeRoomToSpill();
    const { terminals, memory } = this.lease.allowances ?? {};
    const [count, weight, output] = [terminals?.part(1), memory?.part(), memory?.part()];
    this.starting++;
    try {
      weight?.take(TERMINAL_WEIGHT + 2 * request.command.length);
      const terminal = await this.open(request, output, signal);
      void terminal.child.exit.then(() => count?.release());
      terminal.weight = weight;
      this.terminals.set(terminal.id, terminal);
      if (this.isClosed) this.forget(terminal);
      return terminal;
    } catch (error) {
      for (const part of [count, weight, output]) part?.release();
      throw error;
    } finally {
      this.starting--;
    }
  }

  async endPrograms(which: ProgramFilter, why: string): Promise<void> {
    const meant = this.running().filter(({ child }) => isAmong(which, child.sandbox !== undefined));
    await Promise.all(meant.map((terminal) => terminal.stop("killed", why)));
  }

  /** The processes themselves end with the lease's `Processes`. */
  close(): Promise<void> {
    this.isClosed = true;
    for (const terminal of this.terminals.values()) {
      terminal.abandon();
      this.forget(terminal);
    }
    return Promise.resolve();
  }

  private async open(request: TerminalRequest, memory: Allowance | undefined, signal: AbortSignal) {
    const { lease, processes } = this;
    const onPty = request.input === "pty";
    // Random, so that an id from before a restart names no other terminal.
    const id = `t-${randomUUID().slice(-12)}`;
    const spill = lease.oneCall
      ? undefined
      : new SpillFile(join(lease.spillFolder, `${id}.txt`), undefined, lease.allowances?.spill.part());
    const store = new OutputStore(request.maxOutputChars, spill, memory);
    const transcript = new Transcript((text) => store.append(text));
    const settle = (text: string) => transcript.settle(text);
    const reply = (text: string) => {
      // A program that asks without ever reading the answers must not fill memory with them.
      if (child.stdin?.writable && !child.stdin.writableNeedDrain) child.stdin.write(text);
    };
    const screen = onPty ? await Emulator.open(SCREEN, settle, reply) : new PipeScreen(settle);

    const env = await unlessAborted(commandEnvironment(lease.config, { terminal: onPty }), signal);
    const { shell, command, folder } = request;
    const confinement = request.confine();
    const launch = { ...shellInvocation(shell, command, onPty), folder, env, confinement };
    throwIfAborted(signal);
    const child: Child = await (onPty
      ? processes.startPty(launch, SCREEN)
      : processes.startPiped(launch, { stdin: request.input === "pipe", merge: true }));
    lease.showRunning(maskSecrets(request.command), child.exit, confinement !== undefined);

    const capture = new Capture(screen, new Overwrites(onPty), transcript, store);
    capture.follow(child.stderr ? [child.stdout, child.stderr] : [child.stdout], env);
    return new Terminal(id, command, child, capture, request.timeoutMs, request.textChars);
  }

  private running(): Terminal[] {
    return [...this.terminals.values()].filter((terminal) => terminal.status === "running");
  }

  /** Counted apart, so that a run of short commands does not push out a build's unread output or its file. */
  private forgetOld(): void {
    const ended = [...this.terminals.values()].filter((terminal) => terminal.status !== "running");
    for (const kind of [ended.filter(isWorthKeeping), ended.filter((each) => !isWorthKeeping(each))]) {
      for (const terminal of kind.slice(0, -MAX_TERMINALS)) this.forget(terminal);
    }
  }

  /** Otherwise a few long outputs would leave a lease without output files for the rest of its life. */
  private makeRoomToSpill(): void {
    const room = this.lease.allowances?.spill;
    for (const terminal of this.terminals.values()) {
      if (!room || room.used <= CROWDED * room.most) return;
      const { ended, store } = terminal.capture;
      if (terminal.status !== "running" && ended && store.unread === 0 && store.spill?.length)
        this.forget(terminal);
    }
  }

  private forget(terminal: Terminal): void {
    terminal.capture.store.remove();
    terminal.weight?.release();
    this.terminals.delete(terminal.id);
  }
}
