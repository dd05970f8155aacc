import {
  type CallContext,
  type Confinement,
  defineTool,
  type Effect,
  isWithin,
  type LeaseContext,
  MAX_WAIT_MS,
  nameArgument,
  realPath,
} from "@tool-host/core";
import { maskSecrets, type Output, throwIfAborted, ToolHostError, unlessAborted } from "@tool-host/protocol";
import {
  auditJob,
  awaitEnding,
  BRIEF_CHARS,
  commandEnvironment,
  type Job,
  jobAccessOf,
  type Launch,
  machineShell,
  pageOf,
  shellInvocation,
} from "@tool-host/system";
import * as z from "zod";
import { commandCard } from "./cards.ts";
import { detachEffect, running, shellEffect, unsandboxedEffect } from "./effects.ts";
import { withLoginNotes } from "./login-notes.ts";
import { report, UNTIL_QUIET, type WaitLimit } from "./terminal.ts";
import { MAX_TERMINALS, SCREEN, type TerminalRequest, Terminals } from "./terminals.ts";

const YIELD_MS = 30_000;
/** Long enough to show that a command failed to start. */
const BACKGROUND_YIELD_MS = 250;
const TIMEOUT_MS = 600_000;
const OUTPUT_CHARS = 30_000;
const MAX_OUTPUT_CHARS = 1_000_000;

/** Linux passes no argument this long to a shell. */
const COMMAND_KIB = 128;

/** For planning, so that nobody is asked to read a command that could never start. */
export function requireShortEnough(line: string): void {
  const bytes = Buffer.byteLength(line);
  if (bytes < COMMAND_KIB * 1024) return;
  throw new ToolHostError(
    "LimitExceeded",
    `The command is ${bytes} bytes, and must be under ${COMMAND_KIB} KiB. Write it to a file and run that.`,
  );
}

const Input = z.object({
  command: z
    .string()
    .regex(/\S/, "it is empty")
    .describe(`The command line, under ${COMMAND_KIB} KiB. It may have several lines.`),
  workingDir: z.string().optional().describe("The folder to run in. Default: the workspace."),
  timeoutMs: z
    .int()
    .min(1)
    .max(MAX_WAIT_MS)
    .optional()
    .describe(
      `End the command and all that it started after this long. Default: ${TIMEOUT_MS}, or never with runInBackground, interactive or detach.`,
    ),
  yieldTimeMs: z
    .int()
    .min(0)
    .max(MAX_WAIT_MS)
    .optional()
    .describe(`How long to wait for the exit before answering "running". Default: ${YIELD_MS}.`),
  runInBackground: z
    .boolean()
    .optional()
    .describe("Answer at once and keep stdin open, as for a server or a watcher."),
  interactive: z
    .boolean()
    .optional()
    .describe(
      `Run on a ${SCREEN.columns}x${SCREEN.rows} terminal, as for a REPL, a prompt or an editor. Answers when the output pauses.`,
    ),
  maxOutputChars: z
    .int()
    .min(1)
    .max(MAX_OUTPUT_CHARS)
    .optional()
    .describe("Raises or lowers how much output one answer has."),
  shell: nameArgument.max(4096).optional().describe("Another shell than the machine's own, by name or path."),
  detach: z
    .boolean()
    .optional()
    .describe(
      "Start a job that goes on after you disconnect or the host restarts, as for a run of hours. The owner may be asked. RemoteToolHost_Jobs reaches it by its jobId.",
    ),
  unsandboxed: z
    .boolean()
    .optional()
    .describe(
      "In sandbox mode, ask the owner to run it outside the sandbox. Only after the sandbox was in the way.",
    ),
});
type Input = z.infer<typeof Input>;

/**
 * Judges a command once more, and says how it is confined. Nothing may be awaited between this and its start, or it
 * could start just after the owner has ended all that has too much access.
 */
export function confineNow(context: CallContext, effects: Effect[], unsandboxed: boolean | undefined) {
  context.recheck(effects);
  return unsandboxed ? undefined : context.confinement();
}

/** Starts a job, and answers with its id and whatever it has printed by then. */
export async function detach(lease: LeaseContext, how: () => Launch, input: Input, context: CallContext) {
  const { signal, forModel } = context;
  const { command, timeoutMs, yieldTimeMs = BACKGROUND_YIELD_MS, maxOutputChars } = input;
  const { store, ...whose } = jobAccessOf(lease);
  throwIfAborted(signal);
  const leave = await lease.witness?.enter("unsure");
  const start = async () => {
    const { confinement, ...launch } = how();
    const started = await store.start({
      about: { ...whose, root: lease.root, command: maskSecrets(command) },
      launch,
      policy: confinement && { ...confinement.policy, granted: undefined, effectKinds: undefined },
      timeoutMs,
    });
    lease.witness?.followJobs();
    return started;
  };
  let job: Job = await start().finally(leave);
  // An agent that closes cancels its calls, and a job is made to outlive that. So from here on, only the wait is ended.
  job = await awaitEnding(store, job, yieldTimeMs, signal).catch(() => job);
  if (!signal.aborted && yieldTimeMs > 0) await store.flag(job, "seen");
  return pageOf(job, { limit: maxOutputChars, forModel });
}

function waitLimitOf({ yieldTimeMs, runInBackground, interactive }: Input): WaitLimit {
  if (yieldTimeMs !== undefined) return { ms: yieldTimeMs };
  if (runInBackground) return { ms: BACKGROUND_YIELD_MS };
  return interactive ? UNTIL_QUIET : { ms: YIELD_MS };
}

export const exec = defineTool({
  name: "Exec",
  title: { en: "Command", zh: "命令" },
  // The call may end before its command does. Entries of earlier versions do not say how it stood then.
  history: ({ outcome, exitCode, status, detached }) =>
    outcome === "ok" && exitCode === undefined
      ? { outcome: String(status ?? (detached ? "running" : "unknown")) }
      : undefined,
  group: "exec",
  bulkArguments: ["command"],
  readOnly: false,
  runsCommands: true,
  audit: (data) => ({
    ...auditJob(data),
    status: data.status === "exited" ? undefined : String(data.status),
  }),
  ending: ({ status, sessionId }, lease) =>
    status === "running" && typeof sessionId === "string"
      ? lease.peek(Terminals)?.endingOf(sessionId)
      : undefined,
  handle: "sessionId",
  fansOut: {},
  detaches: ({ detach }) => Boolean(detach),
  description:
    "Runs a command line in a new shell (bash; PowerShell on Windows) and gives its exit code and its output, stdout " +
    "and stderr together. No folder or variable carries over to the next call. There is no stdin, pager or editor " +
    `unless you ask for interactive. A command still running after ${YIELD_MS / 1000} s goes on, and WriteStdin ` +
    `follows it by its sessionId (${MAX_TERMINALS} at most). Past ${BRIEF_CHARS} characters you get the start, the ` +
    "end and errors between, and a file for ReadFile or GrepFiles has all. Everything that a command starts " +
    "ends when you disconnect, unless you detach it.",
  input: Input,
  plan(input, lease) {
    const { command, interactive, runInBackground } = input;
    requireShortEnough(command);
    if (input.detach && interactive)
      throw new ToolHostError(
        "InvalidInput",
        "A job has no terminal and no input. Leave out interactive or detach.",
      );
    const shell = input.shell ?? machineShell();
    const inSandbox = !input.unsandboxed;
    const folder = input.workingDir ? lease.locate(input.workingDir, { inSandbox }) : undefined;
    if (input.detach && folder && isWithin(lease.temporaryFolder, folder.real))
      throw new ToolHostError(
        "InvalidInput",
        `A job gets a temporary folder of its own, so it cannot run in ${folder.shown}. Keep its files in the workspace.`,
      );
    const cwd = folder?.real ?? lease.root;
    const effects: Effect[] = [{ kind: "command", line: command, shell, folder: cwd }];
    if (folder) effects.push({ kind: "read", path: folder });
    if (input.shell) effects.push(shellEffect.of({ program: shell }));
    if (input.detach) effects.push(detachEffect.of({}));
    if (input.unsandboxed) effects.push(unsandboxedEffect.of({}));
    const manner = {
      unsandboxed: input.unsandboxed,
      shell: input.shell,
      onTerminal: interactive,
      detach: input.detach,
    };

    return {
      summary: running(command, { ...manner, folder: folder?.shown }),
      card: commandCard.of({ line: command, ...manner, folder: folder?.real, takesInput: runInBackground }),
      effects,
      awaitsProcess: !input.detach && (lease.oneCall || !(interactive || runInBackground)),
      async run(context) {
        // A question can wait for minutes, and its answer is about the folder that was judged.
        if (folder && realPath(folder.real) !== folder.real)
          throw new ToolHostError(
            "LinkRefused",
            `${folder.shown} has become a link, so nothing ran. Call again.`,
          );
        let confinement: Confinement | undefined;
        const confine = () => (confinement = confineNow(context, effects, input.unsandboxed));
        const explained = (answer: Output) =>
          withLoginNotes(answer, command, lease, confinement !== undefined);
        if (input.detach) {
          const env = await unlessAborted(commandEnvironment(lease.config), context.signal);
          const launch = () => ({
            ...shellInvocation(shell, command),
            folder: cwd,
            env,
            confinement: confine(),
          });
          return explained(await detach(lease, launch, input, context));
        }
        const { oneCall } = lease;
        const openEnded = !oneCall && (interactive === true || runInBackground === true);
        const request: TerminalRequest = {
          command,
          shell,
          folder: cwd,
          input: interactive ? "pty" : openEnded ? "pipe" : "nothing",
          timeoutMs: input.timeoutMs ?? (openEnded ? undefined : TIMEOUT_MS),
          maxOutputChars: input.maxOutputChars ?? OUTPUT_CHARS,
          // With one call there is no file to read the rest from.
          textChars: input.maxOutputChars ?? (oneCall ? OUTPUT_CHARS : BRIEF_CHARS),
          confine,
        };
        const terminal = await lease.use(Terminals).start(request, context.signal);
        if (oneCall) terminal.closeInput();
        try {
          const reading = await terminal.read(oneCall ? { ms: Infinity } : waitLimitOf(input), context);
          return await explained(report(terminal, reading, oneCall));
        } catch (error) {
          // The caller never learns this terminal's id, so nothing of it may go on.
          await terminal.stop("killed");
          throw error;
        }
      },
    };
  },
});
