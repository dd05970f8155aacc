import { isRecord } from "@tool-host/core";
import type { Command } from "commander";
import { dataCommand, LOCAL_WORKSPACE_FLAG } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { callOptions, reportResult } from "../terminal/calls.ts";
import { interruption, readJson } from "../terminal/input.ts";
import { type JsonFlag, notice } from "../terminal/output.ts";

type Flags = JsonFlag & { on?: string; workspace?: string };

async function call(tool: string, json: string, flags: Flags): Promise<void> {
  const input = await readJson(json);
  const options = callOptions(interruption());
  const { result, caveat, couldBeElsewhere, hasFailedSomewhere } = await withAgent(
    async (agent) => {
      const talk = agent.conversation({ route: flags.on });
      const result = await talk.stream(tool, input, undefined, options);
      const isHere = result.target === "local" && !flags.json;
      const called = agent.tools.find(tool);
      const { groupOutcome } = await import("@tool-host/agent");
      return {
        result,
        hasFailedSomewhere: groupOutcome(result)?.ok === false,
        caveat: called && "oneCallNotice" in called ? called.oneCallNotice : undefined,
        couldBeElsewhere: isHere && talk.tools().some(({ name, remote }) => remote && name === tool),
      };
    },
    { workspace: flags.workspace, oneCall: true },
  );
  if (result.ok && caveat !== undefined) notice(caveat);
  reportResult(result, flags);
  if (hasFailedSomewhere) process.exitCode = 1;
  if (result.ok && result.data.leftRunning === true)
    notice('To keep it running, add "detach": true, or use tool-host exec --detach.');
  const chosen = flags.on ?? flags.workspace ?? (isRecord(input) ? input.target : undefined);
  if (couldBeElsewhere && chosen === undefined)
    notice("That was on this machine. For another, add --on PLACE.");
  if (!result.ok && result.error.code === "ToolNotFound" && tool.startsWith("mcp__"))
    notice(
      flags.on === undefined
        ? "Only chat, run and api start MCP servers. To try one: tool-host mcp-server list --check. For one that a host shares, add --on PLACE."
        : `To see what that machine shares: tool-host tools --on ${flags.on}`,
    );
}

export function declareCall(program: Command): void {
  dataCommand(program, "call", "Make one tool call", `ReadFile '{"path": "README.md"}' --on workstation`)
    .argument("<tool>", "such as ReadFile or Exec")
    .argument("[json]", "its arguments, or - to read them from standard input", "{}")
    .option("--on <place>", "MACHINE[/WORKSPACE], or for Exec and Transfer a,b,@TAG (default: this machine)")
    .option(...LOCAL_WORKSPACE_FLAG)
    .action(call);
}
