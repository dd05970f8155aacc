import type { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type CallContext, defineTool, type Effect, posixLine } from "@tool-host/core";
import {
  deferred,
  maskSecrets,
  MAX_PACKET_BYTES,
  type Pipe,
  randomId,
  throwIfAborted,
  ToolHostError,
  unlessAborted,
  within,
} from "@tool-host/protocol";
import {
  auditJob,
  type Child,
  commandEnvironment,
  type Invocation,
  machineShell,
  Processes,
  shellInvocation,
} from "@tool-host/system";
import * as z from "zod";
import { commandCard, terminalCard } from "./cards.ts";
import { detachEffect, running, typingEffect, unsandboxedEffect } from "./effects.ts";
import { confineNow, detach, exec, requireShortEnough } from "./exec.ts";
import {
  badPacket,
  decodeSize,
  INPUT_PACKET_BYTES,
  INPUT_PACKETS,
  Lane,
  MAX_CELLS,
  STREAM_TOOL,
  TERM_NAME,
} from "./stream-lanes.ts";
import { writeStdin } from "./write-stdin.ts";

/** After the exit, output that a process in the background holds open is followed until it pauses for this long. */
const LINGER_MS = 250;
const KEPT_BYTES = 4096;
const CREDIT_BATCH = INPUT_PACKETS / 8;

/** Resolves when the program may be given input. Its question is withdrawn when `signal` aborts. */
type TypingPermit = (signal: AbortSignal) => Promise<void>;

/** One output of a child, sent no faster than the caller takes it. */
class OutputPump {
  readonly done: Promise<true>;
  /** The end of what was sent. */
  tail: Buffer = Buffer.alloc(0);
  private ended = false;
  private sending = false;
  private sent = 0;

  constructor(stream: Readable, lane: number, pipe: Pipe) {
    this.done = this.pump(stream, lane, pipe);
  }

  /** Resolves when the output has ended or paused. Waiting for a slow caller is no pause. */
  async drain(): Promise<void> {
    for (let before = -1; !this.ended && (this.sending || before < this.sent);) {
      before = this.sent;
      if (await within(LINGER_MS, this.done)) return;
      // On a busy machine the timer can come before the event loop has polled the pipe.
      await nextTurn();
      await nextTurn();
    }
  }

  private async pump(stream: Readable, lane: number, pipe: Pipe): Promise<true> {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      this.sending = true;
      const last = chunk.length < KEPT_BYTES ? Buffer.concat([this.tail, chunk]) : chunk;
      this.tail = last.subarray(-KEPT_BYTES);
      for (let at = 0; at < chunk.length; at += MAX_PACKET_BYTES)
        await pipe.send(lane, chunk.subarray(at, at + MAX_PACKET_BYTES));
      this.sending = false;
      this.sent++;
    }
    return (this.ended = true);
  }
}

/** How long a question waits to hear that the caller has no input. */
const EARLY_END_MS = 150;

type Receiving = ReturnType<Pipe["receive"]>;

/** Gives the child what the caller sends, until the pipe closes. Rejects on a bad packet or a refusal. */
async function feed(child: Child, pipe: Pipe, first: Receiving, permit: () => Promise<void>): Promise<void> {
  let [credit, taken, ended] = [0, 0, false];
  let permitted: Promise<void> | undefined;
  const grant = (packets: number) => {
    credit += packets;
    pipe.send(Lane.credit, Buffer.of(packets)).catch(() => undefined); // It fails only when the call is over.
  };
  // A program that has closed its input earns no more credit, so the caller stops sending.
  const written = (error: unknown) => {
    if (!error && ++taken % CREDIT_BATCH === 0) grant(CREDIT_BATCH);
  };

  grant(INPUT_PACKETS);
  for (let packet = await first; packet; packet = await pipe.receive()) {
    const { lane, bytes } = packet;
    if (lane === Lane.stdin && !ended && credit-- > 0 && bytes.length <= INPUT_PACKET_BYTES) {
      await (permitted ??= permit());
      child.stdin?.write(bytes, written);
    } else if (lane === Lane.endOfInput && !ended && bytes.length === 0) {
      ended = true;
      child.stdin?.end();
    } else if (lane === Lane.resize && child.resize) {
      child.resize(decodeSize(bytes));
    } else {
      throw badPacket(lane);
    }
  }
}

/** Joins a child to a pipe until it has exited and its output is sent. Any other way out ends its whole tree. */
async function streamChild(
  child: Child,
  pipe: Pipe,
  first: Receiving,
  permit: TypingPermit,
  signal: AbortSignal,
) {
  const [over, failure] = [new AbortController(), deferred<never>()];
  feed(child, pipe, first, () => permit(over.signal)).catch(failure.reject);
  const outputs = [new OutputPump(child.stdout, Lane.stdout, pipe)];
  if (child.stderr) outputs.push(new OutputPump(child.stderr, Lane.stderr, pipe));
  for (const { done } of outputs) done.catch(failure.reject);
  const finished = child.exit.then(async (exit) => {
    await Promise.all(outputs.map((output) => output.drain()));
    return { exit, lastOutput: outputs.map(({ tail }) => tail.toString()).join("\n") };
  });
  try {
    return await unlessAborted(Promise.race([failure.promise, finished]), signal);
  } catch (error) {
    over.abort();
    // Before its input is closed, or the program would take what it has read so far for the whole.
    await child.end();
    throw error;
  } finally {
    over.abort();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
  }
}

const cells = z.int().min(1).max(MAX_CELLS);

const Input = z
  .object({
    command: z
      .string()
      .refine((line) => line.trim() !== "", "it is empty")
      .optional(),
    argv: z.array(z.string()).min(1).optional(),
    /** Asks for the owner's login shell, on a terminal of this kind. */
    terminal: z.object({ term: z.string().regex(TERM_NAME), columns: cells, rows: cells }).optional(),
    unsandboxed: z.boolean().optional(),
    /** Starts a job, and leaves the pipe unused. */
    detach: z.boolean().optional(),
  })
  .refine(
    ({ detach: _, unsandboxed: __, ...input }) => Object.keys(input).length === 1,
    "give one of command, argv and terminal",
  )
  .refine((input) => !(input.detach && input.terminal), "a job has no terminal");

export type StreamInput = z.infer<typeof Input>;

function loginShell(env: Record<string, string>): string[] {
  return process.platform === "win32" ? [machineShell(), "-NoLogo"] : [env.SHELL ?? machineShell(), "-l"];
}

/** What is started, and the same as a line for policy to judge. */
function resolve({ command, argv }: StreamInput, env: Record<string, string>) {
  if (command !== undefined) {
    const shell = machineShell();
    return { ...shellInvocation(shell, command), line: command, shell };
  }
  const [program = "", ...args] = argv ?? loginShell(env);
  const invocation: Invocation = { program, args, typed: argv && "words" };
  return { ...invocation, line: posixLine([program, ...args]), shell: "/bin/sh" };
}

export const execStream = defineTool({
  name: STREAM_TOOL,
  actsAs: exec.name,
  audit: auditJob,
  group: "exec",
  readOnly: false,
  // The command may be given as words. A hook that guards Exec finds it under `command` either way.
  hookInput: (args) =>
    Array.isArray(args.argv) ? { ...args, command: posixLine(args.argv.map(String)) } : args,
  description:
    "Runs a command or a login shell for a person, with its raw input and output on the call's pipe.",
  input: Input,
  attempt(input, lease) {
    const [{ line, shell }, { unsandboxed, detach }] = [resolve(input, {}), input];
    const card = commandCard.of({ line, unsandboxed, detach, onTerminal: !!input.terminal });
    return { effects: [{ kind: "command", line, shell, folder: lease.root }], card };
  },
  async plan(input, lease, { pipe, signal }) {
    if (!pipe)
      throw new ToolHostError("InvalidInput", `${STREAM_TOOL} needs a pipe. Call ${exec.name} instead.`);
    const { terminal, unsandboxed } = input;
    const env = await unlessAborted(commandEnvironment(lease.config, { terminal: !!terminal }), signal);
    if (terminal) env.TERM = terminal.term;
    const { line, shell, ...invocation } = resolve(input, env);
    requireShortEnough(line);
    const effects: Effect[] = [{ kind: "command", line, shell, folder: lease.root }];
    if (unsandboxed) effects.push(unsandboxedEffect.of({}));
    const manner = { unsandboxed, onTerminal: !!terminal };
    const launchIn = (context: CallContext) => {
      const confinement = confineNow(context, effects, unsandboxed);
      return { ...invocation, folder: lease.root, env, confinement };
    };
    if (input.detach) {
      return {
        summary: running(line, { ...manner, detach: true }),
        card: commandCard.of({ line, ...manner, detach: true }),
        effects: [...effects, detachEffect.of({})],
        run: (context) =>
          detach(
            lease,
            () => launchIn(context),
            { command: line, yieldTimeMs: 0, maxOutputChars: 1_000 },
            context,
          ),
      };
    }

    // A caller with no input ends it ahead of the start. `feed` takes none after that, so the card need not warn of it.
    const first = pipe.receive();
    first.catch(() => undefined);
    const inspect = async () => ({
      streamed: !!terminal || (await within(EARLY_END_MS, first))?.lane !== Lane.endOfInput,
    });
    return {
      summary: running(line, { ...manner, streamed: true }),
      card: commandCard.of({ line, ...manner, streamed: true }, inspect),
      effects,
      awaitsProcess: !terminal,
      async run(context) {
        const confined = !unsandboxed && context.confinement() !== undefined;
        const typing = typingEffect.of({ terminal: `s-${randomId(8)}`, command: line, confined });
        const summary = `Stream input into ${line}`;
        const card = terminalCard.of({ use: "type", command: line });
        const permitTyping = (signal: AbortSignal) =>
          context.permit([typing], summary, { as: writeStdin.name, card, announced: true, signal });
        // A shell is only there to be typed into, and its caller cannot be asked once the terminal is raw.
        if (terminal) await permitTyping(signal);
        throwIfAborted(signal);
        const [processes, launch] = [lease.use(Processes), launchIn(context)];
        // Typing is judged by where the command runs, so it must not move out from under that.
        if (confined && !launch.confinement)
          throw new ToolHostError(
            "PolicyDenied",
            "The owner has changed the mode, so nothing ran. Call again.",
          );
        const child = await (terminal
          ? processes.startPty(launch, terminal)
          : processes.startPiped(launch, { stdin: true }));
        lease.showRunning(maskSecrets(line), child.exit, child.sandbox !== undefined);
        const permit = terminal ? () => Promise.resolve() : permitTyping;
        const { exit, lastOutput } = await streamChild(child, pipe, first, permit, signal);
        const notes = child.sandbox?.take(exit.code === 0 ? undefined : lastOutput, "add --unsandboxed");
        const leftRunning = (await child.leftSomething()) || undefined;
        const data = { exitCode: exit.code, signal: exit.signal, leftRunning, sandbox: notes && { notes } };
        return { text: `Exit code ${exit.code}`, data };
      },
    };
  },
});
