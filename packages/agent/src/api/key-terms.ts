// The groups and places of a new key, from the names that a person typed.
import { isTwoEnded, toolGroups } from "@tool-host/capabilities";
import { messageOf, notPairedWith, suggest, ToolHostError } from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import { parsePlace } from "../remote/remotes.ts";

/** Whether each of its tools works on this machine, at least in part. */
export const needsLocal = (group: string) => group === "mcp" || isTwoEnded({ group });

export function groupsOf(agent: AgentProcess, named: string[]): string[] {
  const tools = agent.conversation().tools();
  const known = [
    ...new Set([...tools.map(({ group }) => group), ...toolGroups.map(({ name }) => name), "mcp"]),
  ];
  const unknown = named.find((group) => group !== "all" && !known.includes(group));
  if (unknown !== undefined)
    throw new ToolHostError(
      "InvalidInput",
      `There is no group ${unknown}. ${suggest(unknown, [...known, "all"])}`,
    );
  return named.includes("all") ? known : [...new Set(named)];
}

async function placeOf({ directory, state }: AgentProcess, typed: string): Promise<string> {
  if (typed === "local") return typed;
  const { machine: named, workspaceId } = parsePlace(typed);
  const machine = await directory.lookUp(named);
  if (!machine) throw notPairedWith(named, ["local", ...state.paired.map(({ name }) => name)]);
  const doubt = directory.doubtAbout({ machine: machine.id, workspaceId });
  if (doubt !== undefined) state.notify(`Warning: ${doubt}`);
  return workspaceId === undefined ? machine.id : `${machine.id}/${workspaceId}`;
}

/** Without `named`, the machines that are paired now. */
export async function placesOf(agent: AgentProcess, named: string[] | undefined): Promise<string[]> {
  if (!named) {
    await agent.directory
      .all()
      .catch((error: unknown) =>
        agent.state.notify(`Warning: a machine that has only just joined is left out. ${messageOf(error)}`),
      );
    return agent.state.paired.map(({ id }) => id);
  }
  const places = new Set<string>();
  for (const typed of named) places.add(await placeOf(agent, typed));
  return [...places];
}
