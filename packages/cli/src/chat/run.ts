import { type AgentProcess, loadLoop, type LoopOptions } from "@tool-host/agent";
import { onAbort } from "@tool-host/protocol";
import { interruption } from "../terminal/input.ts";
import { askAtKeyboard } from "../terminal/keyboard.ts";
import { type JsonFlag, report, showFailure } from "../terminal/output.ts";
import { Display } from "./display.ts";
import { showHowToGoOn } from "./going-on.ts";
import { watcherFor } from "./watcher.ts";

/** Answers one prompt. */
export async function run(agent: AgentProcess, prompt: string, flags: LoopOptions & JsonFlag): Promise<void> {
  const stop = new AbortController();
  onAbort(interruption(), () => stop.abort());
  const display = new Display(!flags.json);
  const watcher = watcherFor(display, stop, askAtKeyboard);
  const loop = await (await loadLoop()).Loop.open(agent, flags, watcher);
  const turn = await loop.turn(prompt, watcher);
  display.endLine();
  const { error } = turn;
  process.exitCode = error ? 1 : 0;
  await loop.close();
  report(flags, { ok: !error, id: loop.id, model: loop.model.name, ...turn }, []);
  if (error) showFailure(error);
  if (!flags.json) showHowToGoOn(loop);
}
