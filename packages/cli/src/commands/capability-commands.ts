import { capabilities } from "@tool-host/capabilities";
import type { AgentCommand } from "@tool-host/core";
import { type Failure, messageOf } from "@tool-host/protocol";
import { type Command, InvalidArgumentError } from "commander";
import { dataCommand } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { callOptions, reportResult } from "../terminal/calls.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, notice } from "../terminal/output.ts";

function run(declared: AgentCommand, values: unknown[], flags: JsonFlag): Promise<void> {
  const signal = interruption();
  return withAgent((agent) => {
    const talk = agent.conversation();
    async function call(tool: string, input?: object) {
      const result = await talk.call(tool, input, callOptions(signal));
      reportResult(result, flags);
      return result;
    }
    // As text even with --json, whose one document has been printed.
    const fail = (error: Failure) => reportResult({ ok: false, target: "local", error }, {});
    return declared.run({ agent, signal, notice, call, fail }, ...values);
  });
}

export function declareCapabilityCommands(program: Command): void {
  for (const declared of capabilities.flatMap(({ commands = [] }) => commands)) {
    const example = declared.example.replace(new RegExp(`^${declared.name} ?`), "");
    const command = dataCommand(program, declared.name, declared.description, example);
    for (const { usage, description, parse = String } of declared.arguments)
      command.argument(usage, description, (text) => {
        try {
          return parse(text);
        } catch (error) {
          throw new InvalidArgumentError(messageOf(error));
        }
      });
    command.action(() => run(declared, command.processedArgs, command.opts()));
  }
}
