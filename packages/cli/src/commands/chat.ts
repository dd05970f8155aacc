import { fstatSync } from "node:fs";
import type { LoopOptions } from "@tool-host/agent";
import { decodeSettings } from "@tool-host/platform";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand, LOCAL_COMMANDS_FLAG, LOCAL_WORKSPACE_FLAG, parseInteger } from "../declare.ts";
import { loadAgentState, loadLoop, withAgent } from "../roles.ts";
import { readStdin } from "../terminal/input.ts";
import { type JsonFlag, localTime, report, table, warn } from "../terminal/output.ts";

type Flags = LoopOptions & JsonFlag & { workspace?: string; allowLocalCommands?: boolean };

const agentOptions = ({ workspace, allowLocalCommands = false }: Flags) => ({
  workspace,
  allowLocalCommands,
});

/** It is not read unasked: a caller's pipe may never end, or hold the rest of a script. */
function warnOfUnreadInput(): void {
  const input = fstatSync(0);
  if (input.isFIFO() || (input.isFile() && input.size > 0))
    warn("the model is not sent standard input. To send it, put the prompt in it too, and use run -");
}

async function readPrompt(argument: string): Promise<string> {
  if (argument !== "-") warnOfUnreadInput();
  const bytes = argument === "-" ? await readStdin() : Buffer.from(argument);
  try {
    const prompt = decodeSettings(bytes).trim();
    if (prompt === "") throw new Error("it is empty");
    return prompt;
  } catch (error) {
    throw new ToolHostError("InvalidInput", `The prompt cannot be used: ${messageOf(error)}.`);
  }
}

const withLoopFlags = (declared: Command) =>
  declared
    .option("--model <provider/model>", "such as ollama/qwen3 (default: the setting model)")
    .option("--on <place>", "start connected to MACHINE or MACHINE/WORKSPACE")
    .option(...LOCAL_WORKSPACE_FLAG)
    .option("--plan", "offer only the tools that change nothing")
    .option("--resume <id>", "go on with a kept conversation; last is the newest")
    .option("--max-turns <count>", "how often the model may answer one prompt", parseInteger(1, 100_000), 100)
    .option(...LOCAL_COMMANDS_FLAG);

async function openHistory() {
  return new (await loadLoop()).History(await loadAgentState());
}

function declareHistory(program: Command): void {
  const history = command(program, "history", "The kept conversations of chat and run", "list");
  dataCommand(history, "list", "Show them, newest first").action(async (flags: JsonFlag) => {
    const conversations = (await openHistory()).list();
    const rows = conversations.map(({ id, updatedAt, model, title }) => [
      id,
      localTime(updatedAt),
      model,
      title,
    ]);
    report(flags, { conversations }, rows.length > 0 ? table(rows) : ["No conversation is kept."]);
  });
  dataCommand(history, "remove <id>", "Delete one", "last").action(async (typed: string, flags: JsonFlag) => {
    const kept = await openHistory();
    const id = kept.find(typed);
    kept.remove(id);
    report(flags, { id }, [`Removed ${id}.`]);
  });
}

export function declareChat(program: Command): void {
  withLoopFlags(
    command(program, "chat", "Talk with a model that has the tools", "--model ollama/qwen3 --on workstation"),
  ).action(async (flags: Flags) => {
    const { chat } = await import("../chat/chat.ts");
    await withAgent((agent) => chat(agent, flags), agentOptions(flags));
  });
  withLoopFlags(
    dataCommand(program, "run", "Have a model do one task", '"Why do the tests fail?" --on workstation'),
  )
    .argument("<prompt>", "the task, or - to read it from standard input")
    .action(async (argument: string, flags: Flags) => {
      const [{ run }, prompt] = await Promise.all([import("../chat/chat.ts"), readPrompt(argument)]);
      await withAgent((agent) => run(agent, prompt, flags), agentOptions(flags));
    });
  declareHistory(program);
}
