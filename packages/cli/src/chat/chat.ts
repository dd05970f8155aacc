import {
  type AgentProcess,
  type ApprovalHandler,
  loadLoop,
  type Loop,
  type LoopOptions,
  type TurnListener,
} from "@tool-host/agent";
import { type Failure, onAbort, suggest, toFailure, visible } from "@tool-host/protocol";
import { askAtKeyboard, askAtTerminal } from "../terminal/calls.ts";
import { interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, notice, paint, report, showFailure, table } from "../terminal/output.ts";
import { Display } from "./display.ts";
import { pipedPrompts, TypedPrompts } from "./prompts.ts";

const COMMANDS = {
  "/on": "PLACE or local: send calls there",
  "/plan": "switch plan mode; with on, off or a prompt, set it",
  "/help": "show this",
  "/exit": "leave, as Ctrl-D does",
};

/** A prompt may well begin with a path, so only a command that exists may have many words after it. */
function commandIn(line: string): { command?: string; argument?: string } {
  const [, command = "", argument] = /^(\/[a-z]+)(?:\s+(.+))?$/s.exec(line) ?? [];
  return command in COMMANDS || (command !== "" && !/\s/.test(argument ?? "")) ? { command, argument } : {};
}

/** Does what a line asks: one of the commands, or else a turn of the model. */
async function take(line: string, loop: Loop, listener: TurnListener): Promise<Failure | undefined> {
  const { command, argument } = commandIn(line);
  if (command === undefined) return (await loop.turn(line, listener)).error;
  if (command === "/on" && argument !== undefined) await loop.moveTo(argument, listener);
  else if (command === "/plan") {
    loop.talk.plan = argument === undefined ? !loop.talk.plan : argument !== "off";
    notice(`Plan mode is ${loop.talk.plan ? "on" : "off"}.`);
    if (argument !== undefined && !["on", "off"].includes(argument))
      return (await loop.turn(argument, listener)).error;
  } else if (command in COMMANDS) table(Object.entries(COMMANDS)).forEach(notice);
  else notice(`There is no command ${command}. ${suggest(command, Object.keys(COMMANDS))}`);
  return undefined;
}

/** The person's side of one turn. Questions are put one at a time, and Ctrl-C at one ends the turn. */
function listenerFor(display: Display, stop: AbortController, ask: ApprovalHandler): TurnListener {
  let queue = Promise.resolve(false);
  const onApproval: ApprovalHandler = (request, context) =>
    (queue = queue.then(async () => {
      if (context.signal.aborted || stop.signal.aborted) return false;
      try {
        return await display.during(async () => ask(request, context));
      } catch {
        // eslint-disable-next-line @typescript-eslint/no-unnecessary-condition -- It may have aborted since.
        if (!context.signal.aborted) stop.abort();
        return false;
      }
    }));
  const { onText, onNotice, onCall, onResult, onProgress } = display;
  return { signal: stop.signal, onText, onNotice, onCall, onResult, onProgress, onApproval };
}

const labelOf = ({ place, talk }: Loop) =>
  paint("green", visible(`${place ?? "disconnected"}${talk.plan ? " (plan)" : ""}> `), process.stderr);

/** Needs no quotes in any shell. */
const PLAIN_WORD = /^\w[\w./-]*$/;

/** Shows the command that goes on as the conversation ended: `--resume` alone restores neither route nor plan mode. */
function showResumeCommand({ id, place, talk }: Loop): void {
  if (id === undefined) return;
  const on = place === "local" ? undefined : [place, talk.route].find((name) => PLAIN_WORD.test(name ?? ""));
  notice(`To go on: tool-host chat --resume ${id}${on ? ` --on ${on}` : ""}${talk.plan ? " --plan" : ""}`);
}

/** Takes prompts until the person leaves. */
export async function chat(agent: AgentProcess, options: LoopOptions): Promise<void> {
  const ended = interruption();
  const prompts = isInteractive() ? new TypedPrompts(ended) : pipedPrompts(ended);
  const display = new Display(true);
  const ask: ApprovalHandler = (...question) => prompts.lend(() => askAtTerminal(...question));

  /** Ctrl-C stops the work, and a second one the program. */
  async function attend<T>(work: (listener: TurnListener) => Promise<T>): Promise<T> {
    const stop = new AbortController();
    const forget = onAbort(ended, () => stop.abort());
    const interrupt = () => (stop.signal.aborted ? process.exit(130) : stop.abort());
    try {
      return await prompts.watch(interrupt, () => work(listenerFor(display, stop, ask)));
    } finally {
      forget();
      display.endLine();
    }
  }

  try {
    const { Loop } = await loadLoop();
    const loop = await attend((listener) => Loop.open(agent, options, listener));
    notice(
      `Chatting with ${loop.model.name}. Ctrl-C stops an answer, Ctrl-D leaves, and /help lists commands.`,
    );
    while (!ended.aborted) {
      const line = (await prompts.next(labelOf(loop)))?.trim();
      if (line === undefined || line === "/exit") break;
      if (line === "") continue;
      const failure = await attend((listener) => take(line, loop, listener)).catch(toFailure);
      if (failure) display.onNotice(`${failure.message} [${failure.code}]`);
      if (isInteractive()) notice("");
      else if (failure) {
        process.exitCode = 1;
        // The prompts that follow were meant for where that would have led.
        if (commandIn(line).command === "/on") break;
      }
    }
    await loop.close();
    showResumeCommand(loop);
  } finally {
    process.stdin.destroy();
  }
}

/** Answers one prompt. */
export async function run(agent: AgentProcess, prompt: string, flags: LoopOptions & JsonFlag): Promise<void> {
  const stop = new AbortController();
  onAbort(interruption(), () => stop.abort());
  const display = new Display(!flags.json);
  const listener = listenerFor(display, stop, askAtKeyboard);
  const loop = await (await loadLoop()).Loop.open(agent, flags, listener);
  const turn = await loop.turn(prompt, listener);
  display.endLine();
  const { error } = turn;
  process.exitCode = error ? 1 : 0;
  await loop.close();
  report(flags, { ok: !error, id: loop.id, model: loop.model.name, ...turn });
  if (error) showFailure(error);
  if (!flags.json) showResumeCommand(loop);
}
