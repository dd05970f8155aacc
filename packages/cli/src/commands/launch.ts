import { ToolHostError } from "@tool-host/protocol";
import { Argument, type Command } from "commander";
import { LAUNCHED_CLIENTS } from "../clients/clients.ts";
import { command } from "../declare.ts";

async function run(
  client: keyof typeof LAUNCHED_CLIENTS,
  args: string[],
  { on }: { on: string },
): Promise<void> {
  if (on === "local" || on === "")
    throw new ToolHostError(
      "InvalidInput",
      "launch is for another machine. Name it with --on PLACE, or start the client by itself to work here.",
    );
  const [{ launch }, { launcher }] = await Promise.all([
    import("../launch/launch.ts"),
    LAUNCHED_CLIENTS[client](),
  ]);
  process.exitCode = await launch(client, launcher, on, args);
}

const EXAMPLES = [
  "claude-code --on workstation",
  'claude-code --on workstation -- -p "Fix the failing test."',
  'codex --on workstation -- exec "Fix the failing test."',
  'gemini --on workstation -- -p "Fix the failing test."',
  'opencode --on workstation -- run "Fix the failing test."',
];

export function declareLaunch(program: Command): void {
  command(
    program,
    "launch",
    "Start a coding agent that works on another machine alone",
    EXAMPLES.join("\n  tool-host launch "),
  )
    .addArgument(new Argument("<client>", "the coding agent").choices(Object.keys(LAUNCHED_CLIENTS)))
    .argument("[args...]", "after --: the client's own arguments, such as a prompt or a model")
    .requiredOption("--on <place>", "MACHINE or MACHINE/WORKSPACE")
    .action(run);
}
