import {
  type AgentProcess,
  type ApprovalHandler,
  loadLoop,
  type Loop,
  type LoopOptions,
  type TurnListener,
} from "@tool-host/agent";
import { type Failure, onAbort, suggest, toFailure, visible } from "@tool-host/protocol";
import { askAtTerminal } from "../terminal/calls.ts";
import { interruption, isInteractive } from "../terminal/input.ts";
import { notice, paint, table } from "../terminal/output.ts";
import { Display } from "./display.ts";
import { showHowToGoOn } from "./going-on.ts";
import { pipedPrompts, TypedPrompts } from "./prompts.ts";
import { watcherFor } from "./watcher.ts";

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
async function take(line: string, loop: Loop, watcher: TurnListener): Promise<Failure | undefined> {
  const { command, argument } = commandIn(line);
  if (command === undefined) return (await loop.turn(line, watcher)).error;
  if (command === "/on" && argument !== undefined) await loop.moveTo(argument, watcher);
  else if (command === "/plan") {
    loop.talk.plan = argument === undefined ? !loop.talk.plan : argument !== "off";
    notice(`Plan mode is ${loop.talk.plan ? "on" : "off"}.`);
    if (argument !== undefined && !["on", "off"].includes(argument))
      return (await loop.turn(argument, watcher)).error;
  } else if (command in COMMANDS) table(Object.entries(COMMANDS)).forEach(notice);
  else notice(`There is no command ${command}. ${suggest(command, Object.keys(COMMANDS))}`);
  return undefined;
}

const labelOf = ({ place, talk }: Loop) =>
  paint("green", visible(`${place ?? "disconnected"}${talk.plan ? " (plan)" : ""}> `), process.stderr);

/** Takes prompts until the person leaves. */
export async function chat(agent: AgentProcess, options: LoopOptions): Promise<void> {
  const ended = interruption();
  const prompts = isInteractive() ? new TypedPrompts(ended) : pipedPrompts(ended);
  const display = new Display(true);
  const ask: ApprovalHandler = (...question) => prompts.lend(() => askAtTerminal(...question));

  /** Ctrl-C stops the work, and a second one the program. */
  async function attend<T>(work: (watcher: TurnListener) => Promise<T>): Promise<T> {
    const stop = new AbortController();
    const forget = onAbort(ended, () => stop.abort());
    const interrupt = () => (stop.signal.aborted ? process.exit(130) : stop.abort());
    try {
      return await prompts.watch(interrupt, () => work(watcherFor(display, stop, ask)));
    } finally {
      forget();
      display.endLine();
    }
  }

  try {
    const { Loop } = await loadLoop();
    const loop = await attend((watcher) => Loop.open(agent, options, watcher));
    notice(
      `Chatting with ${loop.model.name}. Ctrl-C stops an answer, Ctrl-D leaves, and /help lists commands.`,
    );
    while (!ended.aborted) {
      const line = (await prompts.next(labelOf(loop)))?.trim();
      if (line === undefined || line === "/exit") break;
      if (line === "") continue;
      const failure = await attend((watcher) => take(line, loop, watcher)).catch(toFailure);
      if (failure) display.onNotice(`${failure.message} [${failure.code}]`);
      if (isInteractive()) notice("");
      else if (failure) {
        process.exitCode = 1;
        // The prompts that follow were meant for where that would have led.
        if (commandIn(line).command === "/on") break;
      }
    }
    await loop.close();
    showHowToGoOn(loop);
  } finally {
    process.stdin.destroy();
  }
}
