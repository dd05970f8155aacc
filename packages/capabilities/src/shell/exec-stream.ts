import { defineTool, type Effect, posixLine } from "@tool-host/core";
import { maskSecrets, randomId, throwIfAborted, ToolHostError, unlessAborted } from "@tool-host/protocol";
import {
  commandEnvironment,
  type Invocation,
  machineShell,
  Processes,
  shellInvocation,
} from "@tool-host/system";
import * as z from "zod";
import { requireShortEnough } from "./command-length.ts";
import { detach } from "./detach.ts";
import { detachEffect, running, typingEffect, unsandboxedEffect } from "./effects.ts";
import { exec } from "./exec.ts";
import { streamChild } from "./stream-child.ts";
import { MAX_CELLS, STREAM_TOOL, TERM_NAME } from "./stream-lanes.ts";
import { writeStdin } from "./write-stdin.ts";

const cells = z.int().min(1).max(MAX_CELLS);

const Input = z
  .object({
    command: z.string().regex(/\S/, "it is empty").optional(),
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
function resolve(
  { command, argv }: StreamInput,
  env: Record<string, string>,
): Invocation & { line: string; shell: string } {
  if (command !== undefined) {
    const shell = machineShell();
    return { ...shellInvocation(shell, command), line: command, shell };
  }
  const [program = "", ...args] = argv ?? loginShell(env);
  return { program, args, typed: argv && "words", line: posixLine([program, ...args]), shell: "/bin/sh" };
}

export const execStream = defineTool({
  name: STREAM_TOOL,
  actsAs: exec.name,
  label: exec.label,
  group: "exec",
  readOnly: false,
  // The command may be given as words. A hook that guards Exec finds it under `command` either way.
  hookInput: (args) =>
    Array.isArray(args.argv) ? { ...args, command: posixLine(args.argv.map(String)) } : args,
  description:
    "Runs a command or a login shell for a person, with its raw input and output on the call's pipe.",
  input: Input,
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
    if (input.detach) {
      return {
        summary: running(line, { ...manner, detach: true }),
        effects: [...effects, detachEffect.of({})],
        run(context) {
          const launch = {
            ...invocation,
            folder: lease.root,
            env,
            confinement: unsandboxed ? undefined : context.confinement(),
          };
          return detach(lease, { command: line, launch, waitMs: 0, maxOutputChars: 1_000 }, signal);
        },
      };
    }

    return {
      summary: running(line, { ...manner, streamed: true }),
      effects,
      awaitsProcess: !terminal,
      async run(context) {
        const confinement = unsandboxed ? undefined : context.confinement();
        const confined = confinement !== undefined;
        const typing = typingEffect.of({ terminal: `s-${randomId(8)}`, command: line, confined });
        const summary = {
          code: "stream-input",
          fields: { line },
          en: `Stream input into ${line}`,
          zh: `向 ${line} 传入输入`,
        };
        const permitTyping = (signal: AbortSignal) =>
          context.permit([typing], summary, {
            as: writeStdin.name,
            announced: true,
            signal,
          });
        // A shell is only there to be typed into, and its caller cannot be asked once the terminal is raw.
        if (terminal) await permitTyping(signal);
        throwIfAborted(signal);
        const [processes, launch] = [
          lease.use(Processes),
          { ...invocation, folder: lease.root, env, confinement },
        ];
        const child = await (terminal
          ? processes.startPty(launch, terminal)
          : processes.startPiped(launch, { stdin: true }));
        lease.showRunning(maskSecrets(line), child.exit);
        const { exit, lastOutput } = await streamChild(
          child,
          pipe,
          terminal ? () => Promise.resolve() : permitTyping,
          signal,
        );
        const notes = child.sandbox?.take(exit.code === 0 ? undefined : lastOutput);
        const leftRunning = (await child.leftSomething()) || undefined;
        const data = { exitCode: exit.code, signal: exit.signal, leftRunning, sandbox: notes && { notes } };
        return { text: `Exit code ${exit.code}`, data };
      },
    };
  },
});
