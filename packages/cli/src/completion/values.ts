// The values that an argument or a flag may have. They come from this machine's state files alone.
import { builtinTools, effectKinds } from "@tool-host/capabilities";
import { PLUGIN_GROUP } from "@tool-host/capabilities/plugins";
import { subjectOf } from "@tool-host/core";
import { EnrolledAgents, resolveHome } from "@tool-host/platform";
import type { Command } from "commander";
import { loadConfig } from "../roles.ts";

export interface Suggestion {
  value: string;
  /** Always the program's own words. */
  about?: string;
  /** More of the word must follow, so the shell adds no space. */
  isPartial?: boolean;
}

export type Paths = "files" | "folders";

type Source = (typed: string) => Promise<Suggestion[]> | Suggestion[];

const quietly = () => undefined;
const plain = (values: string[]) => values.map((value) => ({ value }));

async function pairedMachines() {
  const { AgentState } = await import("@tool-host/agent");
  return new AgentState(resolveHome(), quietly).machines.read().machines;
}

async function pairings() {
  const { HostState } = await import("@tool-host/host");
  return new HostState(resolveHome()).pairings.read().pairings;
}

const machines = async () => plain((await pairedMachines()).map(({ name }) => name));
const tags = async () => plain((await pairedMachines()).flatMap((machine) => machine.tags ?? []));
const agents = async () => plain((await pairings()).map(({ agent }) => agent.name));
const workspaces = async () =>
  plain((await pairings()).flatMap((pairing) => pairing.workspaces.map(({ id }) => id)));

/** A machine with one workspace goes by its name alone, until a slash is typed. */
async function places(typed: string): Promise<Suggestion[]> {
  return (await pairedMachines()).flatMap(({ name, workspaces }) =>
    plain(workspaces.length > 1 || typed.includes("/") ? workspaces.map((id) => `${name}/${id}`) : [name]),
  );
}

/** The last item of a list with commas, in which `@TAG` may stand too. */
const listOf =
  (items: (typed: string) => Promise<Suggestion[]>) =>
  async (typed: string): Promise<Suggestion[]> => {
    const before = typed.slice(0, typed.lastIndexOf(",") + 1);
    const tagged = (await tags()).map(({ value }) => ({ value: `@${value}` }));
    const values = [...(await items(typed.slice(before.length))), ...tagged].map(({ value }) => value);
    return plain(values.filter((value) => !before.split(",").includes(value)).map((value) => before + value));
  };

async function tools(): Promise<Suggestion[]> {
  const { AgentProcess } = await import("@tool-host/agent");
  const agent = new AgentProcess({ oneCall: true, onNotice: quietly });
  try {
    return agent
      .conversation()
      .tools()
      .map(({ name }) => ({ value: name }));
  } finally {
    await agent.close();
  }
}

/** What an owner's rule may name. */
function ruleSubjects(): Suggestion[] {
  const subjects = builtinTools.map(subjectOf);
  const groups = [...subjects.map(({ group }) => group), PLUGIN_GROUP];
  return plain([...subjects.map(({ name }) => name), ...groups.map((group) => `group:${group}`)]);
}

const settings = async () => (await loadConfig()).list().map(({ key, about }) => ({ value: key, about }));

/**
 * By the placeholder that a command declares, so a new command that uses one completes with no change here.
 * `COMMAND LABEL`, for a command and those below it, goes first; a label is a placeholder or a flag.
 */
const SOURCES: Record<string, Source | Paths> = {
  dir: "folders",
  file: "files",
  local: "files",
  path: "files",
  paths: "files",
  agent: agents,
  machine: machines,
  machines: listOf(machines),
  "machine-or-job": machines,
  place: places,
  "place:path": async (typed) =>
    (await listOf(places)(typed)).map(({ value }) => ({ value: `${value}:`, isPartial: true })),
  tag: tags,
  tags,
  tool: tools,
  "config key": settings,
  "exec place": listOf(places),
  "hub remove agent": () => plain(new EnrolledAgents(resolveHome()).list().map(({ name }) => name)),
  "jobs machine": listOf(machines),
  "revoke machine": async () => [...(await machines()), ...(await agents())],
  "policy --workspace": workspaces,
  "policy tool": ruleSubjects,
  "policy what": () => [
    ...ruleSubjects(),
    ...plain(["path", "command", ...effectKinds.flatMap(({ kind, rules }) => (rules ? kind : []))]),
  ],
  "snapshot --workspace": workspaces,
  "undo --workspace": workspaces,
  "workspace remove id": workspaces,
};

/** `workspace remove` and `workspace`, for the first of these. */
function pathsOf(command: Command): string[] {
  if (!command.parent) return [];
  const above = pathsOf(command.parent);
  return [[...above.slice(0, 1), command.name()].join(" "), ...above];
}

const sourceKeyOf = (command: Command, label: string, placeholder: string) =>
  [...pathsOf(command).map((path) => `${path} ${label}`), placeholder].find((key) =>
    Object.hasOwn(SOURCES, key),
  );

export async function valuesOf(
  command: Command,
  label: string,
  placeholder: string,
  typed: string,
): Promise<Suggestion[] | Paths> {
  const source = SOURCES[sourceKeyOf(command, label, placeholder) ?? ""] ?? [];
  return typeof source === "function" ? source(typed) : source;
}
