import type { ToolInfo } from "@tool-host/agent";
import { isTwoEnded, toolGroups } from "@tool-host/capabilities";
import type { Command } from "commander";
import { dataCommand } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, report, table } from "../terminal/output.ts";

const NEEDS: Record<string, string> = {
  read: "leave to read files",
  write: "leave to change files",
  exec: "leave to run commands",
  lsp: "a language server, and leave to start it",
  remote: "a paired machine",
  shared: "whatever its owner's policy asks",
  ...Object.fromEntries(toolGroups.map(({ name, needs }) => [name, needs])),
};

function placing({ group, remote, plugin }: ToolInfo): { runs: string; needs: string } {
  const ofPlugin = `the plugin ${plugin ?? ""}${remote ? ", and on a host its owner's approval" : ""}`;
  const oneEnd = group === "shared" ? "that machine" : remote ? "either machine" : "this machine";
  return {
    runs: isTwoEnded({ group }) ? "both machines" : oneEnd,
    needs: plugin === undefined ? (NEEDS[group] ?? "nothing") : ofPlugin,
  };
}

async function list(flags: JsonFlag & { on?: string }): Promise<void> {
  const offered = await withAgent(
    async (agent) => {
      const talk = agent.conversation();
      if (flags.on !== undefined) await talk.routing.resolve(flags.on, interruption());
      return talk.tools();
    },
    { oneCall: true },
  );
  const tools = offered.map((tool) => ({ ...tool, ...placing(tool) }));
  const rows = tools.map(({ name, deferred, group, runs, readOnly, needs }) => [
    deferred ? `${name} (deferred)` : name,
    group,
    runs,
    readOnly ? "yes" : "no",
    needs,
  ]);
  report(flags, { tools }, table([["TOOL", "GROUP", "RUNS ON", "IN PLAN MODE", "NEEDS"], ...rows]));
}

export function declareTools(program: Command): void {
  dataCommand(program, "tools", "Show each tool, where it can run and what it needs")
    .option("--on <place>", "also those that only MACHINE or MACHINE/WORKSPACE has")
    .action(list);
}
